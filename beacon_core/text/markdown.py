"""Telling Markdown's prose from its code, where neither a marker nor an import counts."""

from typing import TYPE_CHECKING

from beacon_core.text.regex import lazy

if TYPE_CHECKING:
    from markdown_it.token import Token

CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
PREAMBLE = lazy(r"(?sm)\A\ufeff?(?:---[ \t]*\r?\n.*?^---[ \t]*\r?\n)?")
"""A byte-order mark and frontmatter, which must stay first in a file. It matches even where there is neither."""
_NOT_PROSE = lazy(rf"(?s){CODE_SPAN}|<!--.*?-->")
_BRACKETED_LINK = lazy(r"<((?:\w+://|www\.|[^\s<>@]+@)[^\s<>]+)>")
_IMPORT = lazy(r"(?:^|\s)@(\S+)")


def code_lines(text: str) -> set[int]:
    """Return the lines, from 0, that are in a fenced or indented block of code."""
    blocks = (each.map for each in _blocks(text) if each.type in ("fence", "code_block") and each.map)
    return {line for first, end in blocks for line in range(first, end)}


def imports(text: str) -> list[str]:
    """Return each `@path` that every harness with imports would follow. Some also follow looser forms."""
    paragraphs = (each.content for each in _blocks(text) if each.type == "inline") if "@" in text else ()
    return [path for paragraph in paragraphs for path in _IMPORT.findall(_NOT_PROSE.sub("_", paragraph))]


def with_bare_links(text: str) -> str:
    """Return it without the angle brackets that `markdownlint --fix` puts round an address."""
    return _BRACKETED_LINK.sub(r"\1", text)


def _blocks(text: str) -> list["Token"]:
    from markdown_it import MarkdownIt

    body = PREAMBLE.sub(lambda preamble: "\n" * preamble[0].count("\n"), text)
    # Without carriage returns, so that its lines are the ones that end in a line feed.
    return MarkdownIt().disable("inline").parse(body.replace("\r", ""))
