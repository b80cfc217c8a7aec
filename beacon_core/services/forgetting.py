"""Erasing a trace from everywhere that Beacon put it by itself, and naming what is left."""

from collections.abc import Collection
from pathlib import Path

from attrs import frozen

from beacon_core.errors import NotFoundError
from beacon_core.memory import original, scored
from beacon_core.model.evaluation import Evaluation
from beacon_core.model.memory import Candidate
from beacon_core.services.app import Beacon
from beacon_core.system import database
from beacon_core.traces import upkeep


@frozen
class Target:
    trace_id: str
    title: str


@frozen(kw_only=True)
class Forgotten:
    trace_ids: list[str]
    record_ids: list[str]
    """Of its evaluations, and of candidates that held only scores."""
    citing_ids: list[str]
    """Of the lessons that keep its title and excerpts as their evidence."""
    held_by_original: bool
    copies: list[Path]
    """Backups and set-aside files, which may hold it too."""


def find(beacon: Beacon, wanted: str) -> Target:
    """A trace in the index, or one that only its evaluations still name."""
    try:
        with beacon.index() as index:
            trace = index.find(wanted)
        return Target(trace.id, trace.title)
    except NotFoundError:
        with beacon.store() as store:
            evaluations = [e for e in store.all(Evaluation) if wanted and wanted in (e.trace_id, e.session_id)]
        if not evaluations:
            raise
        return Target(evaluations[0].trace_id, evaluations[0].trace_title)


def forget(beacon: Beacon, trace_id: str) -> Forgotten:
    with beacon.index(write=True) as index:
        # Memory first: if that fails, the trace is still there to be named again.
        record_ids = forget_scores(beacon, upkeep.family(index, trace_id))
        trace_ids = upkeep.forget(index, trace_id)
    with beacon.store() as store:
        citing = [each.memory_id or each.id for each in store.all(Candidate) if scored.cites(each, trace_ids)]
        held = any(original.holds(store, each, table) for each in record_ids for table in ("evaluations", "candidates"))
    copies = [*database.copies_beside(beacon.index_path), *beacon.copies_of_memory()]
    return Forgotten(
        trace_ids=trace_ids,
        record_ids=record_ids,
        citing_ids=list(dict.fromkeys(citing)),
        held_by_original=held,
        copies=copies,
    )


def forget_scores(beacon: Beacon, trace_ids: Collection[str]) -> list[str]:
    with beacon.store() as store:
        if not any(each.trace_id in trace_ids for each in store.all(Evaluation)):
            return []
    with beacon.store(write=True) as store:
        record_ids = scored.forget(store, trace_ids)
        store.erase()
    return record_ids
