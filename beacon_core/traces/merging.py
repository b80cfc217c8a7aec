"""Putting a new reading of a session together with stored events, so that none is lost or renumbered."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import Any

from attrs import asdict, evolve, frozen

from beacon_core.model.trace import TraceInfo
from beacon_core.text.cleaning import ELLIPSIS
from beacon_core.text.redaction import MARKER
from beacon_core.traces import chunks
from beacon_core.traces.assemble.builder import Assembled
from beacon_core.traces.assemble.summary import MESSAGES
from beacon_core.traces.chunks import Row

_REPLIES = ("agent_message", "agent_reasoning")
_NOT_TYPED = ("task", "session")
_FINISHED = ("ok", "failed")
_MOST_TRIED = 64
_AT_ONCE = timedelta(milliseconds=500)


@frozen(kw_only=True)
class Merged:
    blobs: list[bytes]
    missing: int = 0
    """How many stored events the new reading lacks."""
    kept_until: int = 0
    """The events after this number are just as the new reading gave them."""


def merge(stored: list[bytes], count: int, new: list[bytes]) -> Merged:
    """Return the first `count` stored events in their places and up to date, then those that only `new` has."""
    if not count:
        return Merged(blobs=new)
    shared = _shared_chunks(stored[: count // chunks.SIZE], new)
    start = shared * chunks.SIZE
    rows = list(islice(chunks.rows(stored[shared:]), count - start))
    read = list(chunks.rows(new[shared:]))
    places = _Aligner(rows, read).places()
    missing = len(rows) - sum(place is not None for place in places)
    positions: dict[int, int] = {}
    for position, (row, place) in enumerate(zip(read, places, strict=True)):
        if place is None:
            positions[len(rows)] = position
            rows.append(row)
        else:
            positions[place] = position
            rows[place] = _updated(rows[place], row, source_lost_events=bool(missing))
    if rows == read:
        return Merged(blobs=new)
    kept_until = start + len(rows) - _unaltered_tail(rows, read, positions)
    return Merged(blobs=[*stored[:shared], *chunks.pack_all(rows)], missing=missing, kept_until=kept_until)


def of_all_sources(readings: list[Assembled]) -> Assembled:
    """One session as a first sync would store it: its richest source, then those that continue it."""
    rivals = [each for each in readings if not each.trace.info.continues]
    later = sorted((each for each in readings if each.trace.info.continues), key=lambda each: each.trace.started_at)
    whole = max(reversed(rivals), key=lambda each: each.trace.richness) if rivals else later.pop(0)
    for each in later:
        merged = merge(whole.blobs, whole.trace.event_count, each.blobs)
        whole = each.with_events(filled(whole.trace.info, each.trace.info), merged.blobs)
    return whole


def filled(info: TraceInfo, other: TraceInfo) -> TraceInfo:
    """`info`, with what it leaves empty taken from `other`."""
    facts: dict[str, Any] = {name: value for name, value in asdict(other).items() if not getattr(info, name)}
    facts["priority"] = max(info.priority, other.priority)
    return evolve(info, **facts)


def renumbered(stored: list[bytes], new: list[bytes]) -> Iterator[int]:
    """The numbers that would name another event, or none, if `new` took the place of `stored`."""
    shared = _shared_chunks(stored, new)
    others = chunks.rows(new[shared:])
    for number, row in enumerate(chunks.rows(stored[shared:]), shared * chunks.SIZE + 1):
        other = next(others, None)
        if row != chunks.LOST and (other is None or not (_is_same_event(row, other) or _was_timed_again(row, other))):
            yield number


def holds_every_message(stored: list[bytes], new: list[bytes], after: int) -> bool:
    """Whether `new` has the prompts and replies that `stored` has after event number `after`."""
    shared = _shared_chunks(stored, new)
    wanted = islice(chunks.rows(stored[shared:]), max(after - shared * chunks.SIZE, 0), None)
    held = Counter(row["text"] for row in chunks.rows(new[shared:]) if row["type"] in MESSAGES)
    return Counter(row["text"] for row in wanted if row["type"] in MESSAGES) <= held


def _shared_chunks(one: list[bytes], other: list[bytes]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


class _Aligner:
    """Finds each event of a new reading among the stored ones. Events have no ids that every harness keeps."""

    def __init__(self, stored: list[Row], read: list[Row]) -> None:
        self._stored = stored
        self._read = read
        self._taken: set[int] = set()
        self._alike: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for place, row in enumerate(stored):
            self._alike[row["type"], _subject(row)].append(place)
            if moment := row.get("timestamp"):
                self._alike[row["type"], moment].append(place)

    def places(self) -> list[int | None]:
        """For each event read, its position among the stored ones, or None if it is new."""
        places: list[int | None] = []
        expected: int | None = 0
        for position in range(len(self._read)):
            place = self._find(position, expected)
            places.append(place)
            expected = None if place is None else place + 1
            if place is not None:
                self._taken.add(place)
        return places

    def _find(self, position: int, expected: int | None) -> int | None:
        row = self._read[position]
        if expected is not None and self._fits(position, expected):
            return expected
        found = [place for place in self._candidates(row) if self._fits(position, place)]
        if timed := [place for place in found if "timestamp" in row and "timestamp" in self._stored[place]]:
            return timed[0]
        if expected is not None and self._is_free(expected) and _was_timed_again(self._stored[expected], row):
            return expected
        # With no time to go by, one `pytest` is like another, so a neighbour must agree as well.
        followed = (place for place in found if self._fits(position + 1, place + 1))
        further_on = (place for place in found if expected is not None and place > expected)
        return next(followed, next(further_on, None))

    def _candidates(self, row: Row) -> Iterator[int]:
        for clue in (row.get("timestamp"), _subject(row)):
            if clue is not None and (waiting := self._alike.get((row["type"], clue))):
                while waiting and waiting[0] in self._taken:
                    waiting.popleft()
                yield from islice(waiting, _MOST_TRIED)

    def _fits(self, position: int, place: int) -> bool:
        there = position < len(self._read) and self._is_free(place)
        return there and _is_same_event(self._stored[place], self._read[position])

    def _is_free(self, place: int) -> bool:
        return place < len(self._stored) and place not in self._taken


def _is_same_event(stored: Row, read: Row) -> bool:
    # A mended reader may find that what it took for a person's prompt was a program's.
    if stored["type"] != read["type"] and not (stored["type"] == "user_message" and read["type"] in _NOT_TYPED):
        return False
    if "timestamp" in stored and "timestamp" in read:
        if stored["timestamp"] != read["timestamp"]:
            return False
    elif {stored.get("status"), read.get("status")} == set(_FINISHED):
        return False
    one, other = _subject(stored), _subject(read)
    if one == other or not one:  # A call may be stored before its arguments have arrived.
        return True
    # A reply may be stored while it is being written, and other redactors hide and cut in other places.
    if stored["type"] in _REPLIES or MARKER in one or MARKER in other:
        shorter, longer = sorted((_start(one), _start(other)), key=len)
        return longer.startswith(shorter) and (stored["type"] in _REPLIES or _ends_alike(one, other))
    return False


def _was_timed_again(one: Row, other: Row) -> bool:
    """Whether two rows are one event that a harness recorded twice, with different times."""
    if (one["type"], _subject(one)) != (other["type"], _subject(other)) or not (
        "timestamp" in one and "timestamp" in other
    ):
        return False
    first, second = sorted((one, other), key=lambda row: row["timestamp"])
    if "text" not in first:
        return "status" not in first and "status" in second  # When the call began, and when it ended.
    return datetime.fromisoformat(second["timestamp"]) - datetime.fromisoformat(first["timestamp"]) < _AT_ONCE


def _subject(row: Row) -> str:
    return str(row.get("text") or row.get("command") or row.get("path") or row.get("tool", ""))


def _start(text: str) -> str:
    return text.partition(MARKER)[0].partition(ELLIPSIS)[0].rstrip()


def _ends_alike(one: str, other: str) -> bool:
    ends = (text.rpartition(MARKER)[2].rpartition(ELLIPSIS)[2].lstrip() for text in (one, other))
    shorter, longer = sorted(ends, key=len)
    return longer.endswith(shorter)


def _updated(stored: Row, read: Row, *, source_lost_events: bool) -> Row:
    """The event as it reads now, with whatever its source has lost of it."""
    lost_result = "status" not in read or (stored.get("status") in _FINISHED and read["status"] not in _FINISHED)
    if lost_result and "status" in stored:
        return stored | ({"rewound": True} if "rewound" in read else {})
    row = dict(read)
    if "output" in stored:  # Some harnesses clear old output to save room.
        row.setdefault("output", stored["output"])
    if "timestamp" in stored:
        row["timestamp"] = max(stored["timestamp"], read.get("timestamp", ""))
    if "text" in read and stored.get("text", "").startswith(read["text"]):
        row["text"] = stored["text"]
    if source_lost_events and "rewound" in stored:
        row["rewound"] = True
    return stored if row == stored else row  # Its keys keep their order, and so its chunk keeps its bytes.


def _unaltered_tail(rows: list[Row], read: list[Row], positions: dict[int, int]) -> int:
    """How many of the last `rows` are as they were read, and in that order."""
    following = len(read)
    for length, place in enumerate(reversed(range(len(rows)))):
        position = positions.get(place)
        if position is None or position > following or rows[place] != read[position]:
            return length
        following = position
    return len(rows)
