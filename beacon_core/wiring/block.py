"""The marked block of pins in an instruction file. This is a stored format.

Each pin has a checksum of its own, and the block has none, so that git can merge two people's pins.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve, frozen

from beacon_core.model.memory import Reference
from beacon_core.model.pin import Pin
from beacon_core.text import markdown
from beacon_core.text.regex import lazy

_BEGIN = "<!-- beacon:pins:begin (written by `beacon memory pin`; do not edit){} -->"
_INTRODUCTION = "Lessons from earlier sessions, approved by a person. `beacon memory show ID` prints one whole."
_END = "<!-- beacon:pins:end -->"
_MARKER = lazy(r"\s*<!--\s*beacon:pins:(begin|end)\b")
_WHOLE_MARKER = lazy(r"<!-- beacon:pins:(?:end|begin \([^()]*\)(?P<new> new-file)?(?P<links>(?: new-link=\S+)*)) -->")
_ENTRY = lazy(
    r"[-*+] (?P<text>.+) \((?P<id>[\w-]+)\) <!-- (?P<digest>\w+) (?P<checksum>\w+)(?P<cites>(?:; \w+ [^;]+)*) -->"
)


@frozen(kw_only=True)
class Contents:
    pins: tuple[Pin, ...] = ()
    new_file: bool = False
    """Beacon created the file, so it goes with the last pin unless people have written in it."""
    new_links: tuple[str, ...] = ()
    """The names of the links to the file that Beacon made."""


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
    """A block with faults still has the pins that are sound."""
    if "beacon:pins:" not in text:
        return None
    lines, code = text.removeprefix("\ufeff").split("\n"), markdown.code_lines(text)
    markers = [number for number, line in enumerate(lines, 1) if number - 1 not in code and _MARKER.match(line)]
    if not markers:
        return None
    first, last = markers[0], markers[-1]
    opening, closing = (_WHOLE_MARKER.fullmatch(lines[number - 1].strip()) for number in (first, last))
    if not (len(markers) == 2 and opening and closing and opening[0] != _END == closing[0]):
        reason = "the block needs one whole begin marker and then one end marker; restore them, or delete the block"
        return Block(lines=range(first, last + 1), faults=(Fault(first, reason),))
    found = [_pin(number, item) for number, item in _items(lines, first, last) if item != _INTRODUCTION]
    contents = Contents(
        pins=tuple(each for each in found if isinstance(each, Pin)),
        new_file=bool(opening["new"]),
        new_links=tuple(each.removeprefix("new-link=") for each in opening["links"].split()),
    )
    faults = tuple(each for each in found if isinstance(each, Fault))
    return Block(lines=range(first, last + 1), contents=contents, faults=faults)


def render(contents: Contents, newline: str = "\n") -> str:
    """Sorted by id, so that pins added on two branches tend to land on different lines."""
    made = " new-file" * contents.new_file + "".join(f" new-link={name}" for name in contents.new_links)
    entries = (entry(pin) for pin in sorted(contents.pins, key=lambda pin: pin.memory_id))
    return newline.join((_BEGIN.format(made), "", _INTRODUCTION, "", *entries, "", _END))


def entry(pin: Pin) -> str:
    cites = "".join(f"; {each}" for each in pin.cites)
    return f"- {pin.text} ({pin.memory_id}) <!-- {pin.digest} {_checksum(pin)}{cites} -->"


def size(pins: Iterable[Pin]) -> int:
    """In bytes, of a block that holds these."""
    contents = Contents(pins=tuple(pins))
    return _bytes(render(contents)) if contents.pins else 0


def with_block(text: str, contents: Contents, limit: int | None = None) -> str:
    """`text` has a sound block or none. `limit` is how many bytes of it are read by a harness that cuts it."""
    if block := find(text):
        start, end, newline = _span(text, block)
        same = set(block.contents.pins) == set(contents.pins) and evolve(contents, pins=block.contents.pins)
        updated = text if same == block.contents else text[:start] + render(contents, newline) + text[end:]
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
    """From the first marker to the end of the last, and the line end that the block has."""
    lines = text.split("\n")
    start = sum(len(line) + 1 for line in lines[: block.lines[0] - 1]) or int(text.startswith("\ufeff"))
    end = len("\n".join(lines[: block.lines[-1]]).removesuffix("\r"))
    return start, end, "\r\n" if lines[block.lines[0] - 1].endswith("\r") else "\n"


def _items(lines: Sequence[str], first: int, last: int) -> Iterator[tuple[int, str]]:
    """Each paragraph or list item between the markers on one line, since a formatter may have wrapped it."""
    start, words = 0, list[str]()
    for number, line in enumerate([*lines[first : last - 1], ""], first + 1):
        complete = words[-1:] == ["-->"] or " ".join(words) == _INTRODUCTION
        if words and (complete or not line.strip() or re.match("[-*+] ", line)):
            yield start, " ".join(words)
            words = []
        start = start if words else number
        words += line.split()


def _pin(number: int, item: str) -> Pin | Fault:
    if re.match("<{7}|={7}|>{7}|[|]{7}", item):
        return Fault(number, "the block has a merge conflict; delete git's marker lines, and keep both sides' pins")
    if found := _ENTRY.fullmatch(item):
        cites = tuple(_reference(each) for each in found["cites"].split("; ")[1:])
        pin = Pin(memory_id=found["id"], text=found["text"], digest=found["digest"], cites=cites)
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
