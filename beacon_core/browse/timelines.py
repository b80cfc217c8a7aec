"""Finding traces, and one trace's events with what was made of them."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen

from beacon_core.browse import evaluations, lessons, prefixes, recurring, shown
from beacon_core.browse.visit import Visit
from beacon_core.interfaces import Miner
from beacon_core.learning import observations, runs, symptoms
from beacon_core.learning.corrections import find_corrections
from beacon_core.learning.patterns import History, find
from beacon_core.memory.beacon import Beacon
from beacon_core.model.codec import present
from beacon_core.model.event import Event
from beacon_core.model.trace import Trace
from beacon_core.traces import search
from beacon_core.traces.index import Index, Selection
from beacon_core.traces.views import Json, event_json, trace_json
from beacon_core.traces.workers import Workers

_SNIPPETS = 3


@frozen(kw_only=True)
class Filter:
    """Which events of a trace match. Blank fields match all."""

    query: str = ""
    event_type: str = ""
    mark: str = ""


def listed(visit: Visit, query: str, project_id: str, harness: str, page: slice) -> Json:
    index = visit.index
    selection = Selection(harness=harness and visit.beacon.harness_name(harness), project_ids=visit.ids(project_id))
    ids = list(search.ranked(index, query, selection))
    hits = search.best_events(index, query, ids[page], _SNIPPETS)
    return {
        "traces": [
            trace_json(trace) | present(snippets=[_snippet_json(hit) for hit in hits.get(trace.id, ())])
            for trace in index.traces(ids[page])
        ],
        "total_matched": len(ids),
        "harnesses": sorted(index.harness_counts()),
    }


def timeline(beacon: Beacon, index: Index, trace_id: str, wanted: Filter, only_matches: bool, page: slice) -> Json:
    trace = _find(index, trace_id)
    marks = _marks(beacon, index, trace)
    numbers: Sequence[int] = range(1, trace.event_count + 1)
    searched: Json = {}
    if wanted != Filter():
        matches, every_word = search.numbers_holding(_filtered(index, trace, wanted, marks), wanted.query)
        numbers = matches if only_matches else numbers
        searched = {"matches": matches, "every_word": every_word}
    return searched | {
        "trace": trace_json(trace) | present(child_trace_ids=index.children(trace.id)),
        "events": [_event_json(trace, each, marks) for each in search.events_at(index, trace.id, numbers[page])],
        "total_matched": len(numbers),
    }


def context(visit: Visit, trace_id: str) -> Json:
    trace = _find(visit.index, trace_id)
    view = trace_json(trace)
    relatives = [*filter(None, map(view.get, ("parent_trace_id", "forked_from"))), *visit.index.children(trace.id)]
    return {
        "evaluations": evaluations.with_outcomes(visit, evaluations.of_traces(visit, [trace.id])),
        "gates": dict(shown.GATES),
        "lessons": lessons.citing(visit, trace.id),
        "patterns": recurring.in_trace(visit, trace.project.id, trace.id),
        "relatives": {each.id: each.title for each in visit.index.traces(relatives)},
    }


def _find(index: Index, trace_id: str) -> Trace:
    with prefixes.among(trace_id, lambda: index.ids(Selection())):
        return index.find(trace_id)


def _snippet_json(hit: search.EventHit) -> Json:
    return {"number": hit.event.number, "type": hit.event.type, "text": hit.snippet}


def _filtered(index: Index, trace: Trace, wanted: Filter, marks: Mapping[int, str]) -> Iterator[Event]:
    for event in index.events(trace.id):
        if wanted.event_type in ("", event.type) and (not wanted.mark or wanted.mark == _mark(event, marks)):
            yield event


def _event_json(trace: Trace, event: Event, marks: Mapping[int, str]) -> Json:
    mark = _mark(event, marks)
    found = event_json(trace.id, event) | present(mark=mark)
    if mark == "failure" and event.status == "ok":
        found["masked_error"] = symptoms.symptom(event.output).line
    return found


def _mark(event: Event, marks: Mapping[int, str]) -> str:
    return "failure" if runs.true_status(event) == "failed" else marks.get(event.number, "")


def _marks(beacon: Beacon, index: Index, trace: Trace) -> dict[int, str]:
    """From what the trace shows by itself."""
    miners = beacon.registry.all(Miner)
    observed = observations.Observations(index, Workers(beacon.environment, beacon.registry), [trace])
    history = History.of(trace.project, [trace], {trace.id: observed.of(trace)})
    marks = {each.events[-1].number: "correction" for each in find_corrections(list(index.events(trace.id)))}
    for pattern in (each.pattern for each in find(history, miners, beacon.warn)):
        for _, *followed in (each.events for each in pattern.occurrences):
            marks |= dict.fromkeys(followed[:-1], "change") | dict.fromkeys(followed[-1:], "fix")
    return marks
