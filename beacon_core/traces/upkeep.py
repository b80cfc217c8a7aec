"""Dropping traces from the index, which happens only when a person asks."""

import sqlite3
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

from attrs import frozen

from beacon_core.model.times import timestamp
from beacon_core.system import database
from beacon_core.traces import writing
from beacon_core.traces.index import Index


@frozen(kw_only=True)
class Pruning:
    """Which traces to drop."""

    ids: list[str]
    compact: bool = False
    """The file is over its limit, if only because of free space."""
    least_size: int = 0
    """Set when the limit cannot be met: the bytes that would be left without any trace whose source has gone."""


def family(index: Index, trace_id: str) -> list[str]:
    """A trace's id, and its subagents' at any depth."""
    ids = [trace_id]
    for each in ids:
        ids += [child for child in index.children(each) if child not in ids]
    return ids


def forget(index: Index, trace_id: str) -> list[str]:
    """Erase a trace and its subagents', and keep them out of later syncs."""
    with writing.changing(index):
        ids = family(index, trace_id)
        # A subagent stays out with its parent, and comes back with it.
        parents = [trace_id, *(each for each in ids[1:] if index.children(each))]
        for each in ids:
            writing.delete_trace(index, each, "forgotten")
        writing.keep_out(index, parents)
    writing.erase(index)
    return ids


def plan_pruning(index: Index, days: int, size: int) -> Pruning:
    """Choose traces whose source has gone: those older than `days`, then the oldest until the index fits `size`.

    Zero means no limit. If dropping all of them would not be enough, none is dropped for the sake of size.
    """
    kept = index.kept()
    cutoff = timestamp((datetime.now(UTC) - timedelta(days=days)).isoformat()) if days else ""
    expired = sum("" < each.ended_at < cutoff for each in kept)
    ids = [each.id for each in kept]
    if not size or index.size() <= size:
        return Pruning(ids=ids[:expired])
    with closing(_without(index, ids)) as smallest:
        if smallest.size() > size:
            return Pruning(ids=ids[:expired], compact=True, least_size=smallest.size())
    return Pruning(ids=ids[: _fewest_to_drop(index, ids, expired, size)], compact=True)


def prune(index: Index, pruning: Pruning) -> None:
    if pruning.ids:
        writing.drop_traces(index, pruning.ids)
    if pruning.ids or pruning.compact:
        writing.erase(index)


def _fewest_to_drop(index: Index, ids: list[str], at_least: int, size: int) -> int:
    """Return how many of `ids` must go, by bisection on copies: a trace's share of the search table is unknown."""
    too_few, enough, dropped = at_least - 1, len(ids), 0
    with ExitStack() as copies:
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            trial = _without(index, ids[dropped:middle])
            if trial.size() <= size:
                enough = middle
                trial.close()
            else:
                # Later trials start from this one, which has less left to drop.
                copies.close()
                index, too_few, dropped = copies.enter_context(closing(trial)), middle, middle
    return enough


def _without(index: Index, ids: list[str]) -> Index:
    """A pruned copy, in a file that SQLite deletes when it is closed."""
    trial = Index(sqlite3.connect("", isolation_level=None), index.path)
    try:
        database.copy(index.connection, trial.connection, index.path)
        prune(trial, Pruning(ids=ids, compact=True))
    except BaseException:
        trial.close()
        raise
    return trial
