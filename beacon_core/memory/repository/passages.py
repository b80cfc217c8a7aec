"""An instruction file as sentences and lines of code, each with the words that introduce it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from attrs import evolve, frozen

from beacon_core.text.markdown import CODE_SPAN, PREAMBLE
from beacon_core.text.regex import lazy

MASK = "\ue000"
SPAN = lazy(CODE_SPAN.replace(".+?", ".{1,1000}?"), re.DOTALL)
_COMMENT = lazy(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_BREAK = lazy(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<!vs\.)[*_]*\s+|(?<=[。！？])|\n(?=\|)")
REACH = 400
"""Characters on either side of a word that may bear on it."""
_LONGEST_LINE = 4000
"""Longer ones are data, and are cut."""


@frozen(kw_only=True)
class Passage:
    line: int
    """Of its start, from 1."""
    text: str
    lead: str = ""
    """What introduces its list, table or block, and for code the comment above it."""
    headings: tuple[str, ...] = ()
    language: str | None = None
    """None for prose; empty for a block of code that names none."""
    group: int = 0
    """The same for the lines of one block, and for the openings of the items of one list or the rows of one table."""

    @cached_property
    def prose(self) -> str:
        """The text with each character of code replaced by `MASK`."""
        return masked(self.text) if self.language is None else MASK * len(self.text)

    def line_at(self, position: int) -> int:
        return self.line + self.text.count("\n", 0, position)


def masked(text: str) -> str:
    return SPAN.sub(lambda span: MASK * len(span[0]), text)


def passages(text: str) -> Iterator[Passage]:
    """Yield the sentences and lines of code of a Markdown text, but not its frontmatter or HTML comments."""
    from markdown_it import MarkdownIt

    body = "\n".join(line[:_LONGEST_LINE] for line in text.split("\n"))
    for unread in (PREAMBLE, _COMMENT):
        body = unread.sub(lambda found: "\n" * found[0].count("\n"), body)
    # Without HTML, since these files often wrap their Markdown in tags.
    tokens = MarkdownIt("commonmark", {"html": False}).disable("inline").parse(body)
    headings: dict[str, str] = {}
    lists: list[tuple[int, str]] = []
    last = ""
    for position, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        group, lead = lists[-1] if lists else (0, "")
        around = Passage(line=line, text="", lead=lead, headings=tuple(headings.values()))
        if token.type.endswith("list_open"):
            lists.append((line, f"{lead} {last[-REACH:]}" if lists else _introduction(last)))
        elif token.type.endswith("list_close"):
            lists.pop()
            last = ""
        elif token.type in ("fence", "code_block"):
            around = evolve(
                around, line=line + (token.type == "fence"), lead=f"{lead} {_introduction(last)}", group=line
            )
            yield from _code(token.content, evolve(around, language=token.info.strip().partition(" ")[0].lower()))
            last = ""
        elif token.type == "inline" and (opening := tokens[position - 1]).type == "heading_open":
            headings = {tag: each for tag, each in headings.items() if tag < opening.tag}
            yield evolve(around, text=token.content, headings=tuple(headings.values()))
            headings[opening.tag], last = token.content, ""
        elif token.type == "inline":
            opens_item = tokens[position - 2].type == "list_item_open"
            found = list(_sentences(token.content, evolve(around, group=group * opens_item), last))
            yield from found
            last = found[-1].text if found else ""


def _introduction(sentence: str) -> str:
    """Return the sentence if it introduces what follows: it is left open, or is set in bold like a heading."""
    return "" if sentence.endswith((".", "!", "。", "|")) else sentence[-REACH:]


def _sentences(text: str, around: Passage, last: str) -> Iterator[Passage]:
    """Yield a paragraph's sentences. Each row of a table is one, introduced by the table's first row."""
    if text.startswith("|"):
        rows = text.split("\n")
        lead = f"{around.lead} {_introduction(last)} {rows[0]}"
        for number, row in enumerate(rows):
            yield evolve(around, line=around.line + number, text=row, lead=lead, group=around.line)
        return
    line = around.line
    for start, end in pairwise([0, *(found.end() for found in _BREAK.finditer(masked(text))), len(text)]):
        if sentence := text[start:end].rstrip():
            yield evolve(around, line=line, text=sentence, group=around.group if start == 0 else 0)
        line += text.count("\n", start, end)


def _code(text: str, around: Passage) -> Iterator[Passage]:
    comment = ""
    for number, line in enumerate(text.split("\n")):
        if not line.strip():
            comment = ""
            continue
        above = comment
        if line.lstrip().startswith(("#", "//")):
            comment, above = line, ""
        yield evolve(around, line=around.line + number, text=line, lead=f"{around.lead} {above}")
