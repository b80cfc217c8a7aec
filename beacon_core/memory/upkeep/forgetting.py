"""Erasing a trace or a lesson from everywhere that Beacon put it by itself, and naming what is left."""

import os
from collections.abc import Collection
from pathlib import Path

from attrs import frozen

from beacon_core.errors import NotFoundError, describe
from beacon_core.memory import review
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.evaluating import scored
from beacon_core.memory.storage import original
from beacon_core.memory.upkeep import restoring
from beacon_core.model.evaluation import Evaluation
from beacon_core.model.memory import Candidate
from beacon_core.system import database
from beacon_core.traces import upkeep

_BACKUPS_NAME = "backups.txt"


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
    return Forgotten(
        trace_ids=trace_ids,
        record_ids=record_ids,
        citing_ids=list(dict.fromkeys(citing)),
        held_by_original=held,
        copies=[*copies(beacon, beacon.index_path), *copies(beacon, beacon.store_path)],
    )


def forget_scores(beacon: Beacon, trace_ids: Collection[str]) -> list[str]:
    with beacon.store() as store:
        if not any(each.trace_id in trace_ids for each in store.all(Evaluation)):
            return []
    with beacon.store(write=True) as store:
        record_ids = scored.forget(store, trace_ids)
        store.erase()
    return record_ids


def forget_lesson(beacon: Beacon, candidate_id: str) -> list[str]:
    """Erase a lesson from `memory.db`. Return a sentence for each place outside its repository that still holds it."""
    with beacon.store(write=True) as store:
        candidate = review.forget(store, candidate_id)
        restoring.save_forgotten(store)
        held = original.holds(store, candidate.id)
    holders = [path for path in copies(beacon, beacon.store_path) if _may_hold(path, candidate.id)]
    left = [f"{path} still holds it; delete that too. `beacon restore` will not bring it back." for path in holders]
    if held:
        left.append(
            f"The original Beacon's own tables in {beacon.store_path} still hold it, and are never changed here."
        )
    return left


def note_backup(beacon: Beacon, folder: Path) -> None:
    """Remember where a backup is, so that it can be named when something in it is forgotten."""
    try:
        path = beacon.store_path.with_name(_BACKUPS_NAME)
        path.touch(0o600)
        with path.open("ab") as listing:
            listing.write(os.fsencode(folder) + b"\n")
    except OSError as error:
        beacon.warn(f"`forget` will not be able to name this backup: {describe(error)}")


def copies(beacon: Beacon, path: Path) -> list[Path]:
    """Return each backup and set-aside copy of one of the two databases."""
    listing = path.with_name(_BACKUPS_NAME)
    noted = [Path(os.fsdecode(line)) for line in listing.read_bytes().splitlines()] if listing.exists() else []
    backups = dict.fromkeys(folder / path.name for folder in (*sorted(beacon.backups_folder.glob("*")), *noted))
    return [*database.copies_beside(path), *filter(os.path.exists, backups)]


def _may_hold(path: Path, record_id: str) -> bool:
    """Whether a file's bytes hold the id. It is not opened as a database, since a copy may be damaged."""
    try:
        return record_id.encode() in path.read_bytes()
    except OSError:
        return True
