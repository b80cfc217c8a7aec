"""Choosing the traces that an evaluator is to score."""

from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from beacon_core.memory.beacon import Beacon
from beacon_core.memory.storage.store import Store
from beacon_core.model.trace import Trace
from beacon_core.text.cleaning import count
from beacon_core.traces import search
from beacon_core.traces.index import Index, Selection


@frozen(kw_only=True)
class TraceChoice:
    trace_ids: tuple[str, ...] = ()
    """Ids or their prefixes. With any, the filters do not apply."""
    harness: str = ""
    since: str = ""
    until: str = ""
    query: str = ""
    project: Path | None = None
    """The folder whose project is selected; by default the working directory."""
    all_projects: bool = False
    page: int = 1
    page_size: int = 25


def traces_to_score(beacon: Beacon, index: Index, store: Store, choice: TraceChoice) -> list[Trace]:
    """Return the traces that are named, or else a page of the project's newest that match."""
    if choice.trace_ids:
        return list({trace.id: trace for trace in map(index.find, choice.trace_ids)}.values())
    if choice.all_projects:
        return _with_a_repository(beacon, _page(beacon, index, choice, None))
    project = beacon.project_at(choice.project)
    traces = _page(beacon, index, choice, beacon.scope(project, store, index).ids)
    if not traces:
        beacon.warn(f"no trace of {project.path} is selected; --project PATH or --all-projects looks elsewhere")
    return traces


def _page(beacon: Beacon, index: Index, choice: TraceChoice, project_ids: frozenset[str] | None) -> list[Trace]:
    harness = choice.harness and beacon.harness_name(choice.harness)
    selection = Selection(harness=harness, since=choice.since, until=choice.until, project_ids=project_ids)
    matched = search.ranked(index, choice.query, selection)
    ids = [each for each in index.ids(selection) if each in matched]
    start = max(choice.page - 1, 0) * choice.page_size
    return index.traces(ids[start : start + choice.page_size])


def _with_a_repository(beacon: Beacon, traces: Sequence[Trace]) -> list[Trace]:
    """Return the traces whose project is known, and warn of the rest."""
    if unplaced := [trace for trace in traces if not trace.project.id]:
        beacon.warn(
            f"left out {count(len(unplaced), 'trace')} of no known repository, such as {unplaced[0].id}; "
            "score those with --trace ID --project PATH"
        )
    return [trace for trace in traces if trace.project.id]
