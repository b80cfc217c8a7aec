"""Filling a part with what is unread, and naming the part so that its answer can mark just that as read."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.learning.digest.conversation import Line

_MOST_ITEMS = 24
"""Each adds 16 characters to an id that a model must copy."""
_FULL_ENOUGH = 0.7
"""Once a part is this full, a session that does not fit whole starts the next one."""
_ENTRY = re.compile(r"-([0-9a-f]{12})([0-9]{1,9})(?:x([0-9]{1,9}))?(?=[-_])")
FIRST_READING = "0"


class Position(NamedTuple):
    """How much of an item has been read: whole events, or for a pattern its sessions; then part of one more line."""

    whole: int = 0
    characters: int = 0


@frozen(kw_only=True)
class Block:
    """The unread text of one session, note or pattern."""

    heading: str
    lines: Sequence[Line] = ()
    """Those after the heading. A part may end between any two."""
    end: Position

    @property
    def size(self) -> int:
        return sum(map(_size, (self.heading, *map(str, self.lines)))) + 1 if self.heading else 0


@frozen(kw_only=True)
class Item:
    """A session, note or pattern that has something unread."""

    key: str
    start: Position
    render: Callable[[], Block]
    """An empty heading means that there is nothing to show."""


@frozen
class PartId:
    """Says what a part holds, so that printing a part need store nothing."""

    project: str
    reading: str
    """`FIRST_READING`, or what names a second reading of some selection."""
    positions: Mapping[str, Position]
    """By item key, how far the part reaches."""

    def is_of(self, project_ids: Iterable[str]) -> bool:
        return self.project in map(project_key, project_ids)

    def __str__(self) -> str:
        text = f"part_{self.project}_{self.reading}"
        for key, position in self.positions.items():
            text += f"-{key}{position.whole}" + (f"x{position.characters}" if position.characters else "")
        return f"{text}_{key_of(text, 2)}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raise `BeaconError` for an id that was not copied exactly; its last characters are a checksum."""
        positions = {key: Position(int(whole), int(more or 0)) for key, whole, more in _ENTRY.findall(text)}
        start = re.match(r"part_([0-9a-f]+)_([0-9a-f]+)", text := text.strip())
        if start and str(part := cls(start[1], start[2], positions)) == text:
            return part
        raise BeaconError("`part` is not an id that `memory digest` printed, so nothing was stored; copy it again")


def key_of(name: str, size: int = 6) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[: 2 * size]


def project_key(project_id: str) -> str:
    return key_of(project_id, 4)


def fill(items: Iterable[Item], room: int) -> tuple[str, dict[str, Position]]:
    """Return as much of the items as fits in `room` bytes, in order, and how far that reaches in each."""
    texts: list[str] = []
    reached: dict[str, Position] = {}
    left = room
    for item in items:
        block = item.render()
        if block.size > left and texts and (not block.lines or left < (1 - _FULL_ENOUGH) * room):
            break
        text, position = _start_of(block, item.start, left, is_alone=not texts)
        if position > item.start:
            reached[item.key] = position
        if text:
            texts.append(text)
            left -= _size(text) + 1
        if position < block.end or (texts and len(reached) >= _MOST_ITEMS):
            break
    # Items with nothing to show come along only to be marked, and can wait for a later part.
    return "\n\n".join(texts), dict(list(reached.items())[-_MOST_ITEMS:]) if texts else {}


def _start_of(block: Block, start: Position, room: int, *, is_alone: bool) -> tuple[str, Position]:
    """Return the lines that fit. A line is split only if it is too long for a part of its own."""
    if not block.lines:
        return _within(block.heading, room - 1), block.end
    shown, position = [block.heading], start
    room -= _size(block.heading) + 1
    for line in block.lines:
        read = start.characters if line.number == start.whole + 1 else 0
        rest = line._replace(speaker=f"{line.speaker} (continued)", text=line.text[read:]) if read else line
        if _size(str(rest)) > room:
            if is_alone and len(shown) == 1:
                # Half the room, since indenting can double a text of very short lines.
                piece = _within(rest.text, room // 2)
                shown.append(str(rest._replace(text=piece)))
                position = Position(line.number - 1, read + len(piece))
            return ("\n".join(shown), position) if len(shown) > 1 else ("", start)
        shown.append(str(rest))
        room -= _size(shown[-1])
        position = Position(line.number)
    return "\n".join(shown), block.end


def _within(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _size(line: str) -> int:
    return len(line.encode()) + 1
