"""Dropping traces from the index, which happens only when a person asks."""

from datetime import UTC, datetime, timedelta

from beacon_core.model.times import timestamp
from beacon_core.traces import writing
from beacon_core.traces.index import Index


def forget(index: Index, trace_id: str) -> list[str]:
    """Erase a trace and its subagents', and keep them out of later syncs."""
    ids = [trace_id]
    for each in ids:
        ids += [child for child in index.children(each) if child not in ids]
    # A subagent stays out with its parent, and comes back with it.
    parents = [trace_id, *(each for each in ids[1:] if index.children(each))]
    writing.drop_traces(index, ids, keep_out=parents)
    writing.erase(index)
    return ids


def prune(index: Index, days: int, megabytes: int) -> int:
    """Drop traces whose source has gone: those older than `days`, then the oldest until the index fits."""
    kept = index.kept()
    cutoff = timestamp((datetime.now(UTC) - timedelta(days=days)).isoformat()) if days else ""
    excess = index.path.stat().st_size - (megabytes << 20) if megabytes else 0
    dropped = []
    for trace_id, ended_at in kept:
        if ended_at < cutoff or excess > 0:
            dropped.append(trace_id)
            excess -= index.query("SELECT total(length(data)) FROM chunks WHERE trace = ?", trace_id)[0][0]
    if dropped:
        writing.drop_traces(index, dropped)
        writing.erase(index)
    return len(dropped)
