"""Choosing the fewest instruction files that reach some harnesses, without hiding a file from any harness."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from attrs import frozen

from beacon_core import InstructionFile
from beacon_core.toolkit.repository import Additions, Layout, pin_path
from beacon_core.toolkit.text import markdown

_PROSE_SUFFIXES = ("", ".md", ".mdc", ".markdown", ".txt")
REFERRAL = "Read `{}` first: it holds this repository's instructions.\n"
# How a tool marks a whole file as its own. A comment that begins a section speaks only for that section.
_GENERATED = re.compile(
    r"(?is)\s*<!--(?!(?:(?!-->).)*\b(?:begin|start)\b)(?:(?!-->).)*(?:generated|do not edit)"
    r"|\s*(?:[^\n]*\n){0,4}[^\w\n]*this file (?:is|was|has been) (?:auto-?|automatically )?generated"
)


@frozen(kw_only=True)
class Target:
    """A file to hold the block."""

    path: Path
    header: str = ""
    personal: bool = False
    refers: bool = False
    """It is new and hides another file from some harnesses, so its header sends them to that file."""


Choice = tuple[Target, ...]


def choose(layout: Layout, harnesses: Sequence[str], holders: Collection[Path]) -> Choice:
    """Files that hold a block already are kept, as they may be there for a teammate's harness."""
    start = tuple(Target(path=path) for path in holders)
    options = list(dict.fromkeys(_options(layout, harnesses)))

    def hides(choice: Choice) -> bool:
        return layout.hides_a_file(additions(tuple(each for each in choice if not each.refers)))

    def reaches(choice: Choice, name: str) -> bool:
        added = additions(choice)
        return not layout.loaded(name, added).isdisjoint(added.files)

    def completions(choice: Choice, wanted: Sequence[str]) -> Iterator[Choice]:
        """Each way to reach the first harness that is left, and then the others."""
        if not (left := [name for name in wanted if not reaches(choice, name)]):
            yield choice
            return
        reaching = [(*choice, option) for option in options if reaches((*choice, option), left[0])]
        for each in [each for each in reaching if not hides(each)] or [choice]:
            yield from completions(each, left[1:])

    return min(completions(start, harnesses), key=lambda choice: _cost(layout, choice, harnesses))


def additions(choice: Choice) -> Additions:
    return Additions(frozenset(each.path for each in choice))


def obstacle(layout: Layout, path: Path) -> str:
    """Why the real `path` may not be written, if it may not."""
    text = layout.text(path)
    if not layout.user and (not path.is_relative_to(layout.root) or ".git" in path.relative_to(layout.root).parts):
        return "is outside the repository's files"
    if (
        path in layout.unreadable
        or path.suffix.lower() not in _PROSE_SUFFIXES
        or (text is None and os.path.lexists(path))
    ):
        return "is not a Markdown file that can be read"
    if text is not None and not os.access(path, os.W_OK):
        return "is read-only"
    # Where git cannot make links, it checks one out as a file that holds the target's name.
    if text and "\n" not in text and os.path.isfile(path.parent / text):  # noqa: PTH113 (Path.is_file can raise)
        return "stands for a link"
    return ""


def is_generated(text: str) -> bool:
    """Whether a file says that a tool builds it, and so would overwrite a pin."""
    return bool(_GENERATED.match(markdown.PREAMBLE.sub("", text, count=1)))


def _options(layout: Layout, wanted: Sequence[str]) -> Iterator[Target]:
    declared = [each for own in layout.declared.values() for each in own]
    for each in declared:
        path = layout.real(pin_path(each))
        text = layout.text(path)
        if not each.takes_pins or obstacle(layout, path) or is_generated(text or ""):
            continue
        if each.scope == "personal" and text is None:
            continue
        yield Target(path=path, header=each.header, personal=each.scope == "personal")
        if text and each.scope == "project":
            header = REFERRAL.format(layout.name(path))
            referrals = (Target(path=name, header=header, refers=True) for name in _free_names(layout, each, declared))
            yield from (target for target in referrals if not _hides_from(layout, target, wanted))


def _free_names(layout: Layout, hidden: InstructionFile, declared: list[InstructionFile]) -> list[Path]:
    """The committed names beside a file that would hide it, and that nothing has yet."""
    committed = {each.path for each in declared if each.scope == "project" and not each.suffix}
    names = (name for name in hidden.hidden_by if name in committed and not os.path.lexists(name))
    return [layout.real(name) for name in names if name.parent == hidden.path.parent]


def _hides_from(layout: Layout, target: Target, harnesses: Sequence[str]) -> bool:
    return any(layout.loaded(name) - layout.loaded(name, additions((target,))) for name in harnesses)


def _cost(layout: Layout, choice: Choice, wanted: Sequence[str]) -> tuple[int, ...]:
    """What counts most comes first. Of equal choices, the one that the plugins declare first wins."""
    added = additions(choice)
    copies = {name: len(layout.loaded(name, added) & added.files) for name in layout.declared}
    new = [path for path in added.files if layout.text(path) is None]
    return (
        sum(not copies[name] for name in wanted),
        sum(each.personal for each in choice),
        sum(each.refers for each in choice),
        len(added.files),
        len(new),
        sum(not path.parent.is_dir() for path in new),
        sum(not number for number in copies.values()),
        sum(copies.values()),
    )
