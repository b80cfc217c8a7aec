"""What the miners note in each trace, worked out once and kept in the index."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from beacon_core.errors import describe
from beacon_core.interfaces import Miner
from beacon_core.model.codec import encode
from beacon_core.model.event import Event
from beacon_core.model.trace import Trace
from beacon_core.registry import Registry
from beacon_core.traces import writing
from beacon_core.traces.index import Index

# Imported where it is used: a sync that finds nothing new only compares stamps.
if TYPE_CHECKING:
    from beacon_core.learning.notes import Notes
    from beacon_core.model.pattern import Observation

VERSION = "3"
"""Change it whenever `Notes` would be made or stored differently."""
_PART = 4000
"""Events that a miner is given at once, to bound memory."""
_MOST = 20_000
"""Observations that one miner may keep of one trace."""


def of_trace(registry: Registry, trace: Trace, events: Iterable[Event]) -> tuple[str, bytes]:
    """The stamp and the record to keep. A sync calls it while it has the events at hand."""
    miners = registry.all(Miner)
    return stamp(miners), observe(miners, trace, events).packed()


def refresh(index: Index, registry: Registry) -> None:
    """Observe the traces that some miner has not seen in its present version, from their kept events."""
    miners = registry.all(Miner)
    current = stamp(miners)
    rows = index.query("SELECT id FROM traces LEFT JOIN findings ON trace = id WHERE stamp IS NOT ?", current)
    for start in range(0, len(rows), 50):
        with writing.changing(index):
            traces = index.traces([row[0] for row in rows[start : start + 50]])
            for trace_id, notes in load(index, miners, traces).items():
                writing.put_findings(index, trace_id, current, notes.packed())


def load(index: Index, miners: Mapping[str, Miner], traces: Sequence[Trace]) -> dict[str, "Notes"]:
    """By trace id. What the index lacks, as when it cannot be written, is worked out."""
    from beacon_core.learning.notes import Notes

    rows = index.query(
        "SELECT trace, stamp, record FROM json_each(?) JOIN findings ON trace = value",
        encode([trace.id for trace in traces]),
    )
    stored = {name: Notes.unpacked(record) for name, made_by, record in rows if made_by.startswith(f"{VERSION} ")}
    found = {}
    for trace in traces:
        notes = stored.get(trace.id)
        missing = {name: each for name, each in miners.items() if not notes or not notes.holds(name, each.version)}
        if notes is None or missing:
            fresh = observe(missing, trace, index.events(trace.id))
            notes = fresh.added_to(notes) if notes else fresh
        found[trace.id] = notes
    return found


def observe(miners: Mapping[str, Miner], trace: Trace, events: Iterable[Event]) -> "Notes":
    from beacon_core.learning.notes import MinerNotes, Notes, recalled_memories

    found: dict[str, list[Observation]] = {name: [] for name in miners}
    errors: dict[str, str] = {}
    recalled: set[str] = set()
    for part in _parts(events):
        recalled.update(recalled_memories(part))
        for name in miners.keys() - errors.keys():
            try:
                found[name] += islice(miners[name].observe(trace, part), _MOST - len(found[name]))
            except (Exception, SystemExit) as error:
                errors[name] = describe(error)
    return Notes(
        miners={name: MinerNotes.of(miner, found[name], errors.get(name, "")) for name, miner in miners.items()},
        recalled=sorted(recalled),
    )


def _parts(events: Iterable[Event]) -> Iterator[tuple[Event, ...]]:
    kept = (event for event in events if not event.rewound)
    while part := tuple(islice(kept, _PART)):
        yield part


def stamp(miners: Mapping[str, Miner]) -> str:
    """The index drops a trace's notes when its events change, so only the versions need comparing."""
    return f"{VERSION} " + " ".join(f"{name}={miners[name].version}" for name in sorted(miners))
