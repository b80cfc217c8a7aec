"""The paths, commands and identifiers that a Markdown text names. Nothing here looks at other files."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Literal
from urllib.parse import unquote

from attrs import evolve, frozen

from beacon_core.memory.repository.intent import Intent, intent_of, is_legible
from beacon_core.memory.repository.invocations import PROGRAMS, Invocation, invocation
from beacon_core.memory.repository.passages import SPAN, Passage
from beacon_core.text.regex import lazy
from beacon_core.text.shell import Step, steps
from beacon_core.text.shell.step import unquoted

_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "shell-session", "fish", "powershell", "pwsh")
_PLAIN = ("", "text", "txt", "plaintext", "tree")
_LINK = lazy(r"\]\(<?([^\s()<>]+)>?(?: +\"[^\"\n]*\")?\)")
_BARE_PATH = lazy(r"(?<![^\s(*])(@?)((?:[\w.-]+/)*[\w.-]+\.\w+)(?=[*).,;:]*(?:\s|$))", re.ASCII)
_PATH = lazy(r"(?=.*[/.])[^\s`'\"]+")
_POSITION = lazy(r"(?:#|::|:(?=[\w])|\?).*")
_BRANCH = lazy(r"^([\s│|]*(?:[├└][─-]+|[|+`\\]--+)?\s*)(\S+)(.*)")
_IS_TREE = lazy(r"[├└]─|[|`]-- |^\s*[\w.-]+/\s*(?:#.*)?$")
_INTERPRETER = lazy(r"python[\d.]*|node|ruby|perl|php|tsx|ts-node|(?:ba|z)?sh|pwsh|source|\.")
_LAUNCHER = lazy(r"(?:uv|poetry|pipenv|pdm) run|(?:pnpm|bundle) exec")
_MAKES_FOLDERS = lazy(r"\b(?:mkdir|clone|worktree|init|new|create|unzip|tar|cmake|git checkout)\b")
_IDENTIFIER = lazy(r"((?:[A-Za-z_]\w*(?:\.|::|#|->))*)([A-Za-z_]\w*)(\([^()]*\))?", re.ASCII)
_COMPOUND = lazy(r"[a-z][A-Z]|[a-z\d]_[a-z]")
_QUOTED = lazy(r"(?=([`\"'])([^`\"'\n]{1,200})\1)")
_RUN = lazy(r"(?<![\w~:./-])[\w./@+$,()\[\]-]+")
_ANY_PATH = lazy(r"(?![/ ])(?:.*/.*|.*\.[A-Za-z]\w*|[A-Z]\w*file)")
# "just" and "task" are everyday words, except where a command would start.
_UNMARKED_COMMAND = lazy(
    rf"(?:\b(?!just|task)|^|(?<=\b[Rr]un ))(?=((?:cd \S+ && \w+|{'|'.join(PROGRAMS)})(?: +[\w./@:=&-]+){{1,20}}))",
    re.ASCII,
)
_MOST_NEAR = 12
_MOST_EDGES = 60

Form = Literal["span", "word", "link", "entry", "branch", "run", "argument"]
"""In backticks; bare in prose; linked or imported; opening an item or a row; in a drawn tree; run or entered by a
command; given to a command."""


@frozen(kw_only=True)
class Citation:
    line: int
    intent: Intent
    subject: str = ""
    """As written."""
    near: tuple[str, ...]
    """Folders that the text around it names, the closest first."""
    folder: str = ""
    """Where a `cd` on its own line has gone."""


@frozen(kw_only=True)
class CitedPath(Citation):
    form: Form
    group: int = 0
    """Shared by the entries of one listing."""
    written: str = ""
    """Where the text spells it otherwise, as the last name of a branch."""


@frozen(kw_only=True)
class CitedName(Citation):
    """A function, a type or a field, in backticks."""

    word: str
    """Without what qualifies it, or its arguments."""
    is_call: bool
    beside: tuple[str, ...]
    """The other things in backticks in its sentence, in what introduces that, and in its heading."""


@frozen(kw_only=True)
class CitedCommand(Citation):
    step: Step
    in_block: bool

    @property
    def invocation(self) -> Invocation | None:
        """What it asks of a task runner, if it runs one."""
        program, *arguments = launched(self.step)
        if program not in PROGRAMS:
            return None
        asked = invocation(program, arguments)
        return evolve(asked, folder=posixpath.join(self.folder, asked.folder))


def citations(passages: Sequence[Passage]) -> Iterator[Citation]:
    recent: list[str] = []
    legible = is_legible(passages)
    for (language, _), group in groupby(passages, lambda each: (each.language, each.group)):
        members = list(group)
        if language is None:
            for passage in members:
                found = _in_prose(passage, _near(passage, recent))
                yield from found if legible else map(_in_doubt, found)
                recent = [*_folders(passage.text), *recent][:_MOST_NEAR]
        elif language in (*_SHELLS, *_PLAIN) and any(_IS_TREE.search(each.text) for each in members):
            yield from _in_tree(members, _near(members[0], recent))
        elif language in _SHELLS:
            yield from _in_block(members, _near(members[0], recent))


def guesses(passage: Passage) -> Iterator[Citation]:
    """Yield whatever else may be a path or a command. A guess counts only if it exists, so none is ever absent."""
    at = Citation(line=passage.line, intent=Intent(), near=_near(passage, ()))
    for command in _UNMARKED_COMMAND.finditer(passage.prose if passage.language is None else passage.text):
        yield from _in_line(command[1], at, in_block=False)
    spellings = [each[2] for each in _QUOTED.finditer(passage.text) if " " in each[2]]
    for name in (*spellings, *_unquoted_names(passage.text)):
        if len(name) < 256 and _ANY_PATH.fullmatch(name):
            yield CitedPath(line=at.line, intent=at.intent, near=at.near, subject=name, form="word")


def _unquoted_names(text: str) -> Iterator[str]:
    """Yield each way of cutting a run of characters that may give a path."""
    for run in _RUN.findall(text):
        # Brackets, commas and CJK letters may be in a path or around it, so each is tried as an edge.
        edges = [i for i, letter in enumerate(run) if letter in ",()[]" or unicodedata.east_asian_width(letter) == "W"]
        ends = [*(each for each in edges if run[each - 1] != "/"), len(run)] if re.search(r"/|\.\w|file", run) else []
        for start in [0, *(each + 1 for each in edges)][: 4 * _MOST_EDGES]:
            yield from [run[start:end].rstrip(".") for end in ends if end > start][:_MOST_EDGES]


def launched(step: Step) -> tuple[str, ...]:
    """Return a step's words without quotes, and without a launcher such as `uv run`."""
    words = tuple(map(unquoted, step.words))
    return words[2:] if words[2:] and _LAUNCHER.fullmatch(" ".join(words[:2])) and words[0] != "pdm" else words


def _in_doubt(cited: Citation) -> Citation:
    is_listed = isinstance(cited, CitedPath) and cited.form == "entry"
    return cited if is_listed else evolve(cited, intent=evolve(cited.intent, is_made=True))


def _near(passage: Passage, recent: Sequence[str]) -> tuple[str, ...]:
    texts = (passage.text, passage.lead, *reversed(passage.headings))
    return tuple(dict.fromkeys([*(folder for text in texts for folder in _folders(text)), *recent]))[: 2 * _MOST_NEAR]


def _folders(text: str) -> list[str]:
    """Return whatever in a text may name a folder."""
    spans = (each[0].strip("` ") for each in SPAN.finditer(text))
    found = (*spans, *re.findall(r"(?<![\w./-])[\w.-][\w./-]*/(?![\w.])", text))
    return [each.removeprefix("cd ").rstrip("/") for each in found if re.fullmatch(r"(?:cd )?[\w.][\w./-]*", each)]


def _in_prose(passage: Passage, near: tuple[str, ...]) -> Iterator[Citation]:
    def path(found: re.Match[str], name: str, form: Form) -> CitedPath:
        written = name if "://" in name else _POSITION.sub("", name)
        return CitedPath(
            line=passage.line_at(found.start()),
            intent=intent_of(passage, *found.span()),
            near=near,
            subject=unquote(written) if form == "link" else written,
            written=written,
            form=form,
            group=passage.group if form == "entry" else 0,
        )

    prose = passage.prose
    for span in SPAN.finditer(passage.text):
        text = " ".join(span[0].strip("`").split())
        if prose.startswith("](", span.end()):
            continue
        if _PATH.fullmatch(text):
            opens = passage.group and not passage.text[: span.start()].strip("|*_ ")
            yield path(span, text, "entry" if opens else "run" if re.fullmatch(r"\./.*\.sh", text) else "span")
        at = Citation(line=passage.line_at(span.start()), intent=intent_of(passage, *span.span()), near=near)
        yield from _as_identifier(text, passage, at)
        for each in _in_line(text, at, in_block=False):
            if " " in text or isinstance(each, CitedCommand):
                yield each
    for link in _LINK.finditer(prose):
        if ":" not in link[1].partition("#")[0]:
            yield path(link, link[1], "link")
    for word in _BARE_PATH.finditer(_LINK.sub(lambda link: " " * len(link[0]), prose)):
        is_import = word[1] and word[2].endswith(".md")
        if is_import or ("/" in word[2] and not word[1]):
            yield path(word, word[2], "link" if is_import else "word")


def _as_identifier(text: str, passage: Passage, at: Citation) -> Iterator[CitedName]:
    """Yield the text of a code span if it names a function, a type or a field."""
    if not (name := _IDENTIFIER.fullmatch(text)) or not _COMPOUND.search(name[2]):
        return
    around = " ".join((*passage.headings[-1:], passage.lead, passage.text))
    spans = (each[0].strip("` ") for each in SPAN.finditer(around))
    yield CitedName(
        line=at.line,
        intent=at.intent,
        near=at.near,
        subject=name[1] + name[2],
        word=name[2],
        is_call=name[3] == "()" or bool(name[3] and name[2][0].islower()),  # `List(Item)` is a type.
        beside=tuple(_POSITION.sub("", each) for each in spans if each != text),
    )


def _in_tree(lines: Sequence[Passage], near: tuple[str, ...]) -> Iterator[CitedPath]:
    parents: list[tuple[int, str]] = []
    for passage in lines:
        if not (found := _BRANCH.match(passage.text)) or found[2].startswith(("#", "│", "|")):
            continue
        depth = len(found[1])
        parents = [each for each in parents if each[0] < depth]
        name = posixpath.join(parents[-1][1] if parents else "", found[2])
        parents.append((depth, name))
        if _PATH.fullmatch(found[2]):
            said = intent_of(passage, 0, len(passage.text))
            yield CitedPath(
                line=passage.line,
                intent=said,
                near=near,
                subject=name,
                written=found[2],
                form="branch",
                group=passage.group,
            )


def _in_block(lines: Sequence[Passage], near: tuple[str, ...]) -> Iterator[Citation]:
    prompted = any(each.text.lstrip().startswith("$ ") for each in lines)
    makes_folders = any(_MAKES_FOLDERS.search(each.text.partition("#")[0]) for each in lines)
    waiting = iter(lines)
    for passage in waiting:
        text = passage.text.strip()
        while text.endswith("\\") and (following := next(waiting, None)):
            text = f"{text[:-1]} {following.text.strip()}"
        if "<<" in text:  # What follows is a document.
            return
        if prompted and not text.startswith("$ "):  # It is output.
            continue
        at = Citation(line=passage.line, intent=intent_of(passage, 0, len(passage.text)), near=near)
        for each in _in_line(text.removeprefix("$ "), at, in_block=True):
            if isinstance(each, CitedCommand) and each.step.program == "cd":
                near = (*each.step.words[1:2], *near)[: 2 * _MOST_NEAR]
            if isinstance(each, CitedCommand) or not makes_folders:
                yield each


def _in_line(text: str, at: Citation, in_block: bool) -> Iterator[Citation]:
    folder, near = "", at.near
    # A placeholder would be read as two redirections.
    for step in steps(re.sub(r"<[\w][\w ./|:-]*>", "…", text)):
        if not step.words or step.nested:
            continue
        yield CitedCommand(
            line=at.line, intent=at.intent, near=near, subject=step.text, step=step, folder=folder, in_block=in_block
        )
        for name, form in _paths_of(step):
            subject = _POSITION.sub("", name)
            yield CitedPath(line=at.line, intent=at.intent, near=near, subject=subject, folder=folder, form=form)
        if step.program == "cd" and step.words[1:]:
            folder = posixpath.join(folder, unquoted(step.words[1]))
            near = (folder, *near)


def _paths_of(step: Step) -> Iterator[tuple[str, Form]]:
    words = launched(step)
    if words[0] == "cd" and words[1:] and step.then == "&&":
        yield f"{words[1].rstrip('/')}/", "run"
    elif words[0].startswith("./") or re.fullmatch(r".+/.+\.(?:sh|py|ps1)", words[0]):
        yield words[0], "run"
    elif _INTERPRETER.fullmatch(words[0]) and words[1:] and "/" in words[1]:
        yield words[1], "run"
    elif words[0] not in ("mkdir", "cp", "mv", "rm", "touch", "git", "echo"):
        for before, word in pairwise(words):
            if _PATH.fullmatch(word) and not word.startswith("-") and (before == "-r" or not before.startswith("-")):
                yield word, "argument"
