"""The marked block of pins in an instruction file. This is a stored format.

A pin is its lesson's id and then its words, unchanged. It is a paragraph, since Claude Code 2.1.358 follows an `@path`
even in the code of a list item. The block has no checksum, so that git can merge two people's pins: it is checked
against the lessons' shared files. The list items of Beacon 0.2.0, which have checksums, stay until they are upgraded.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from attrs import evolve, frozen

from beacon_core import Reference
from beacon_core.builtin.pins.records import Pin, ScopedPin
from beacon_core.toolkit.repository import marker_lines
from beacon_core.toolkit.text import lazy, markdown

_BEGIN = "<!-- beacon:pins:begin (do not edit){} -->"
_END = "<!-- beacon:pins:end -->"
_SHARED_INTRODUCTION = (
    "Approved lessons. Each is whole in the file under `.agents/memory/` that holds its id. "
    "Before a task, or on an error, look for more there or with `beacon memory recall TEXT`."
)
_USER_INTRODUCTION = (
    "Approved lessons. `beacon memory show ID` prints one whole. "
    "Before a task, or on an error, look for more with `beacon memory recall TEXT`."
)
_INTRODUCTIONS = (
    _SHARED_INTRODUCTION,
    _USER_INTRODUCTION,
    "Lessons from earlier sessions, approved by a person. `beacon memory show ID` prints one whole.",
)
_WHOLE_MARKER = lazy(r"<!-- beacon:pins:(?:end|begin \([^()]*\)(?P<new> new-file)?(?P<links>(?: new-link=\S+)*)) -->")
_PIN_START = lazy(r"\((memory_\w+)\)(?:\s|$)")
_POINTER = lazy(r"[-*+] (Before working on `.+`, read `.+`\.)")
_CONFLICT = lazy(r"(?:<{7}|={7}|>{7}|\|{7})(?: |$)")
_OLD_PIN = lazy(
    r"[-*+] (?P<text>.+) \((?P<id>[\w-]+)\) <!-- (?P<digest>\w+) (?P<checksum>\w+)(?P<cites>(?:; \w+ [^;]+)*) -->"
)


@frozen(kw_only=True)
class Contents:
    pins: tuple[Pin, ...] = ()
    pointers: tuple[str, ...] = ()
    """A sentence for each part of the code that has lessons of its own."""
    user: bool = False
    """It is in the person's own file, so its lessons have no shared files."""
    new_file: bool = False
    """Beacon created the file, so it goes with the last pin unless people have written in it."""
    new_links: tuple[str, ...] = ()
    """The names of the links to the file that Beacon 0.2.0 made."""


@frozen
class Fault:
    line: int
    reason: str
    memory_id: str = ""


@frozen(kw_only=True)
class Block:
    lines: range
    """Counted from 1, with the markers."""
    contents: Contents = Contents()
    faults: tuple[Fault, ...] = ()


def find(text: str) -> Block | None:
    """Return the text's block of pins, if it has one. A block with faults still has the pins that are sound."""
    if not (markers := marker_lines(text)):
        return None
    lines = text.removeprefix("\ufeff").split("\n")
    first, last = markers[0], markers[-1]
    opening, closing = (_WHOLE_MARKER.fullmatch(lines[number - 1].strip()) for number in (first, last))
    if not (len(markers) == 2 and opening and closing and opening[0] != _END == closing[0]):
        reason = "the block needs one whole begin marker and then one end marker; restore them, or delete the block"
        return Block(lines=range(first, last + 1), faults=(Fault(first, reason),))
    return _read([line.removesuffix("\r") for line in lines], first, last, opening)


def render(contents: Contents, newline: str = "\n") -> str:
    """Sorted by id, so that pins added on two branches tend to land on different lines."""
    made = " new-file" if contents.new_file else ""
    made += "".join(f" new-link={name}" for name in contents.new_links)
    pins = sorted(contents.pins, key=lambda pin: pin.memory_id)
    items = [*(f"- {each}" for each in contents.pointers), *(_old_entry(pin) for pin in pins if pin.digest)]
    paragraphs = (
        _BEGIN.format(made),
        _USER_INTRODUCTION if contents.user else _SHARED_INTRODUCTION,
        "\n".join(items),
        *(f"({pin.label}) {pin.text}" for pin in pins if not pin.digest),
        _END,
    )
    return "\n\n".join(filter(None, paragraphs)).replace("\n", newline)


def pointers(scoped: Iterable[ScopedPin]) -> tuple[str, ...]:
    """Return one sentence for each set of paths, naming the shared files of its lessons."""
    areas = defaultdict(list)
    for each in scoped:
        areas[" or ".join(f"`{glob}`" for glob in sorted(each.paths))].append(f"`{each.file}`")
    return tuple(f"Before working on {area}, read {', '.join(sorted(areas[area]))}." for area in sorted(areas))


def can_hold(pin: Pin) -> bool:
    """Whether the pin would be read back as it is, and leave the rest of the block alone."""
    found = find(render(Contents(pins=(pin,))))
    return bool(found and not found.faults and [each.text for each in found.contents.pins] == [pin.text])


def size(pins: Iterable[Pin]) -> int:
    """Return the bytes of a block that holds these pins."""
    contents = Contents(pins=tuple(pins))
    return _bytes(render(contents)) if contents.pins else 0


def with_block(text: str, contents: Contents, limit: int | None = None) -> str:
    """`text` has a sound block or none. `limit` is how many bytes of it are read by a harness that cuts it."""
    if block := find(text):
        start, end, newline = _span(text, block)
        same = render(evolve(block.contents, user=contents.user)) == render(contents)
        updated = text if same else text[:start] + render(contents, newline) + text[end:]
        if not is_cut(updated, limit):
            return updated
        text = without_block(text)
    newline = "\r\n" if text.partition("\n")[0].endswith("\r") and "\n" in text else "\n"
    rendered = render(contents, newline)
    appended = _appended(text, rendered, newline)
    # At the end it is out of people's way, but needs room for them to write more, and not to be in an open fence.
    if (limit is None or _bytes(appended) <= limit // 2) and find(appended):
        return appended
    return markdown.PREAMBLE.sub(lambda preamble: preamble[0] + rendered + newline * 2, text, count=1)


def without_block(text: str) -> str:
    """The reverse of `with_block`, so the blank line beside the block goes too."""
    if not (block := find(text)):
        return text
    start, end, newline = _span(text, block)
    before, after = text[:start], text[end:]
    if not after:
        return before.removesuffix(newline * 2)
    after = after.removeprefix(newline)
    if before.endswith(f"\n{newline}"):
        return before.removesuffix(newline) + after
    return before + after.removeprefix(newline)


def is_cut(text: str, limit: int | None) -> bool:
    """Whether some of the block lies beyond `limit` bytes."""
    block = find(text)
    return bool(block and limit is not None and _bytes(text[: _span(text, block)[1]]) > limit)


def _appended(text: str, rendered: str, newline: str) -> str:
    if text.endswith("\n"):
        return text + newline + rendered + newline
    return text + newline * 2 + rendered if text else rendered + newline


def _span(text: str, block: Block) -> tuple[int, int, str]:
    """Return the offsets of the block's start and end, and the line end that it uses."""
    lines = text.split("\n")
    start = sum(len(line) + 1 for line in lines[: block.lines[0] - 1]) or int(text.startswith("\ufeff"))
    end = len("\n".join(lines[: block.lines[-1]]).removesuffix("\r"))
    return start, end, "\r\n" if lines[block.lines[0] - 1].endswith("\r") else "\n"


def _read(lines: Sequence[str], first: int, last: int, opening: re.Match[str]) -> Block:
    """Read what is between the markers on the lines `first` and `last`, which count from 1."""
    inside = range(first + 1, last)
    if conflict := next((number for number in inside if _CONFLICT.match(lines[number - 1])), 0):
        reason = "the block has a merge conflict; delete git's marker lines, then run `beacon memory check --fix`"
        return Block(lines=range(first, last + 1), faults=(Fault(conflict, reason),))
    # A formatter may have wrapped a pin of 0.2.0 just before its id, which a comment then follows.
    starts = [n for n in inside if _PIN_START.match(lines[n - 1]) and not _is_old_id(lines[n - 1 : n + 1])]
    items = list(_items(lines, first, min(starts, default=last)))
    found = [_old_pin(n, item) for n, item in items if item not in _INTRODUCTIONS and not _POINTER.fullmatch(item)]
    for start, end in pairwise((*starts, last)):
        _, name, text = _PIN_START.split("\n".join(lines[start - 1 : end - 1]), maxsplit=1)
        found.append(Pin(memory_id=name, text=text.rstrip()))
    contents = Contents(
        pins=tuple(each for each in found if isinstance(each, Pin)),
        pointers=tuple(pointer[1] for _, item in items if (pointer := _POINTER.fullmatch(item))),
        user=any(item == _USER_INTRODUCTION for _, item in items),
        new_file=bool(opening["new"]),
        new_links=tuple(each.removeprefix("new-link=") for each in opening["links"].split()),
    )
    faults = tuple(each for each in found if isinstance(each, Fault))
    return Block(lines=range(first, last + 1), contents=contents, faults=faults)


def _is_old_id(lines: Sequence[str]) -> bool:
    return bool(re.match(r"\(\w+\)\s+<!--(?! beacon)", " ".join(lines)))


def _items(lines: Sequence[str], first: int, last: int) -> Iterator[tuple[int, str]]:
    """Each paragraph or list item between the markers on one line, since a formatter may have wrapped it."""
    start, words = 0, list[str]()
    for number, line in enumerate([*lines[first : last - 1], ""], first + 1):
        complete = words[-1:] == ["-->"] or " ".join(words) in _INTRODUCTIONS
        if words and (complete or not line.strip() or re.match("[-*+] ", line)):
            yield start, " ".join(words)
            words = []
        start = start if words else number
        words += line.split()


def _old_entry(pin: Pin) -> str:
    cites = "".join(f"; {each}" for each in pin.cites)
    return f"- {pin.text} ({pin.memory_id}) <!-- {pin.digest} {_checksum(pin)}{cites} -->"


def _old_pin(number: int, item: str) -> Pin | Fault:
    if found := _OLD_PIN.fullmatch(item):
        cites = tuple(_reference(each) for each in found["cites"].split("; ")[1:])
        for text in (found["text"], markdown.with_bare_links(found["text"])):
            pin = Pin(memory_id=found["id"], text=text, digest=found["digest"], cites=cites)
            if _checksum(pin) == found["checksum"]:
                return pin
    named = re.search(r"\((memory_\w+)\)", item)
    reason = "the block was edited by hand; undo that or delete the line, and keep your own words outside the block"
    return Fault(number, reason, named[1] if named else "")


def _reference(text: str) -> Reference:
    kind, _, rest = text.partition(" ")
    name, _, folder = rest.partition(" ")
    return Reference(kind=kind, name=name, folder=folder)


def _checksum(pin: Pin) -> str:
    """Blind to what Markdown formatters change: white space, escapes and the sign of emphasis."""
    text = "\0".join((pin.memory_id, pin.text, pin.digest, *map(str, pin.cites)))
    text = re.sub(r"[\s\\]", "", text).replace("*", "_")
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:6]


def _bytes(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))
