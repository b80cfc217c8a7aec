"""Choosing the traces that an evaluator is to score."""

from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from beacon_core.memory.store import Store
from beacon_core.model.trace import Trace
from beacon_core.services.app import Beacon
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
    """The folder whose project takes the results, in place of each trace's own."""
    this_project: bool = False
    """Only traces of `project`, or of the working directory's."""
    page: int = 1
    page_size: int = 25


def traces_to_score(beacon: Beacon, index: Index, store: Store, choice: TraceChoice) -> list[Trace]:
    """Those that are named, or else a page of the newest that match."""
    if choice.trace_ids:
        return list({trace.id: trace for trace in map(index.find, choice.trace_ids)}.values())
    own = None
    if choice.project or choice.this_project:
        own = beacon.scope(beacon.project_at(choice.project), store, index).ids
    traces = _page(beacon, index, choice, own if choice.this_project else None)
    if not choice.project:
        return _with_a_repository(beacon, traces)
    if own and (foreign := sum(trace.project.id not in own for trace in traces)):
        beacon.warn(f"--project takes in {count(foreign, 'trace')} from elsewhere; --this-project leaves them out")
    return traces


def _page(beacon: Beacon, index: Index, choice: TraceChoice, project_ids: frozenset[str] | None) -> list[Trace]:
    harness = choice.harness and beacon.harness_name(choice.harness)
    selection = Selection(harness=harness, since=choice.since, until=choice.until, project_ids=project_ids)
    matched = search.ranked(index, choice.query, selection)
    ids = [each for each in index.ids(selection) if each in matched]
    start = max(choice.page - 1, 0) * choice.page_size
    return index.traces(ids[start : start + choice.page_size])


def _with_a_repository(beacon: Beacon, traces: Sequence[Trace]) -> list[Trace]:
    """A lesson from any other trace would belong to no project."""
    if unplaced := [trace for trace in traces if not trace.project.id]:
        beacon.warn(
            f"left out {count(len(unplaced), 'trace')} of no known repository, such as {unplaced[0].id}; "
            "score those with --trace ID --project PATH"
        )
    return [trace for trace in traces if trace.project.id]
