"""What the miners note in each trace, worked out when its project is first asked about and kept in the index.

A long trace is observed in parts, so that memory is bounded and one that grows costs only its last part.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from attrs import evolve

from beacon_core.errors import describe
from beacon_core.interfaces import Miner
from beacon_core.learning.notes import MOST, MinerNotes, Notes, recalled_memories
from beacon_core.model.codec import json_array
from beacon_core.model.event import Event
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace
from beacon_core.registry import Registry
from beacon_core.traces import chunks, writing
from beacon_core.traces.index import Index
from beacon_core.traces.workers import Workers

VERSION = "4"
"""Change it whenever `Notes` would be made or stored differently."""
_PART_CHUNKS = 16
_BYTES_PER_EVENT = 2500
"""Observing an event takes about as long as reading this much of a transcript."""


class _Key(NamedTuple):
    trace: str
    last_chunk: int


class _Kept(NamedTuple):
    stamp: str
    record: bytes


class _Part(NamedTuple):
    trace: Trace
    first_chunk: int
    last_chunk: int

    @property
    def key(self) -> _Key:
        return _Key(self.trace.id, self.last_chunk)

    @property
    def size(self) -> int:
        events = min(self.trace.event_count - self.first_chunk * chunks.SIZE, _PART_CHUNKS * chunks.SIZE)
        return events * _BYTES_PER_EVENT


class _Task(NamedTuple):
    part: _Part
    blobs: list[bytes]
    earlier: _Kept | None


class Observations:
    """Those of some traces. What the index lacks is worked out at once, and kept there if it can be written."""

    def __init__(self, index: Index, workers: Workers, traces: Sequence[Trace]) -> None:
        self._index = index
        self._workers = workers
        rows = index.query(
            "SELECT trace, last_chunk, stamp, record FROM json_each(?) JOIN observations ON trace = value",
            json_array(trace.id for trace in traces),
        )
        self._kept = {_Key(*row[:2]): _Kept(*row[2:]) for row in rows}
        current = stamp(workers.registry.all(Miner))
        held = {key for key, each in self._kept.items() if each.stamp == current}
        self._observe([part for trace in traces for part in _parts(trace) if part.key not in held])

    def of(self, trace: Trace) -> Notes:
        return Notes.joined([self._notes(part) for part in _parts(trace)])

    def _notes(self, part: _Part) -> Notes:
        if notes := Notes.unpacked(self._kept[part.key].record):
            return notes
        del self._kept[part.key]  # It is damaged.
        self._observe([part])
        return self._notes(part)

    def _observe(self, parts: Sequence[_Part]) -> None:
        if not parts:
            return
        index, total = self._index, sum(part.size for part in parts)
        tasks = (
            _Task(part, index.blobs(part.trace.id, part.first_chunk, part.last_chunk), self._kept.get(part.key))
            for part in parts
        )
        with index.decoding():
            for batch in self._workers.run(_complete, tasks, lambda task: task.part.size, total):
                self._kept |= {task.part.key: kept for task, kept in batch}
        writing.if_writable(index, lambda writable: self._keep(writable, parts))

    def _keep(self, index: Index, parts: Sequence[_Part]) -> None:
        # A trace may have been forgotten or redacted since it was read, and its words must not come back.
        now = {each.id: (each.digest, each.info) for each in index.traces([part.trace.id for part in parts])}
        for part in parts:
            if now.get(part.trace.id) == (part.trace.digest, part.trace.info):
                index.put_row("observations", **part.key._asdict(), **self._kept[part.key]._asdict())


def observe(miners: Mapping[str, Miner], trace: Trace, events: Iterable[Event]) -> Notes:
    """Run each miner once over these events, less the rewound ones."""
    kept = tuple(event for event in events if not event.rewound)
    notes = {}
    for name, miner in miners.items():
        try:
            notes[name] = MinerNotes.of(miner, list(islice(miner.observe(trace, kept), MOST)) if kept else [], "")
        except (Exception, SystemExit) as error:
            notes[name] = MinerNotes.of(miner, [], describe(error))
    return Notes(miners=notes, recalled=sorted(set(recalled_memories(kept))))


def stamp(miners: Mapping[str, Miner]) -> str:
    """Name the miners' versions. Nothing else needs comparing, as the index drops the notes of events that change."""
    return f"{VERSION} " + " ".join(f"{name}={miners[name].version}" for name in sorted(miners))


def _parts(trace: Trace) -> Iterator[_Part]:
    last = _last_chunk(trace)
    for first in range(0, last + 1, _PART_CHUNKS):
        yield _Part(trace, first, min(first + _PART_CHUNKS - 1, last))


def _last_chunk(trace: Trace) -> int:
    return max(trace.event_count - 1, 0) // chunks.SIZE


def _complete(registry: Registry, task: _Task) -> _Kept:
    """Run the miners that have not seen this part in their present version."""
    miners, part, earlier = registry.all(Miner), task.part, None
    if task.earlier and task.earlier.stamp.startswith(f"{VERSION} "):
        earlier = Notes.unpacked(task.earlier.record)
    missing = {name: each for name, each in miners.items() if not (earlier and earlier.holds(name, each.version))}
    notes = observe(missing, _as_miners_see_it(part), chunks.join(task.blobs, part.first_chunk))
    notes = notes.added_to(earlier) if earlier else notes
    held = {name: each for name, each in miners.items() if notes.holds(name, each.version)}
    return _Kept(stamp(held), notes.packed())


def _as_miners_see_it(part: _Part) -> Trace:
    """Return its trace without what can change while the part's notes are kept."""
    trace = part.trace
    if part.last_chunk < _last_chunk(trace):
        return Trace(id=trace.id, info=trace.info, title=trace.title)
    return evolve(trace, project=Project(), tree="")
