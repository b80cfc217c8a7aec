"""Finding traces, and one trace's events with what was made of them."""

from collections.abc import Mapping, Sequence
from itertools import islice

from attrs import frozen

from beacon_core.browse import evaluations, lessons, prefixes, recurring, shown
from beacon_core.browse.visit import Visit
from beacon_core.learning import runs, symptoms
from beacon_core.learning.corrections import find_corrections
from beacon_core.learning.endings import Ending, ending, ending_in, ending_json
from beacon_core.model.codec import present
from beacon_core.model.event import Event
from beacon_core.model.trace import Trace
from beacon_core.traces import search
from beacon_core.traces.index import Index, Selection
from beacon_core.traces.views import Json, event_json, trace_json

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
    scores, words, partial = search.best_traces(index, query, selection)
    ids = list(scores)[page]
    snippets = {
        trace_id: [search.snippet_json(each) | ending_json(ending_in(index, trace_id, each.event)) for each in hits]
        for trace_id, hits in search.best_events(index, words, ids, _SNIPPETS).items()
    }
    return {
        "traces": [trace_json(trace) | present(snippets=snippets.get(trace.id)) for trace in index.traces(ids)],
        "total_matched": len(scores),
        "harnesses": sorted(index.harness_counts()),
    } | present(partial=partial, found_by=partial and words)


def timeline(index: Index, trace_id: str, wanted: Filter, only_matches: bool, page: slice) -> Json:
    trace = _find(index, trace_id)
    events = list(index.events(trace.id))
    endings = {
        each.number: ending(each, islice(events, each.number, None))
        for each in events
        if runs.true_status(each) == "failed"
    }
    marks = _marks(events, endings)
    searched: Json = {}
    if wanted != Filter():
        fitting = (
            each
            for each in events
            if wanted.event_type in ("", each.type) and wanted.mark in ("", marks.get(each.number))
        )
        matches, every_word = search.numbers_holding(fitting, wanted.query)
        searched = {"matches": matches, "every_word": every_word}
        if only_matches:
            events = [events[number - 1] for number in matches]
    return searched | {
        "trace": trace_json(trace) | present(child_trace_ids=index.children(trace.id)),
        "events": [_event_json(trace, each, marks, endings) for each in events[page]],
        "total_matched": len(events),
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


def _event_json(trace: Trace, event: Event, marks: Mapping[int, str], endings: Mapping[int, Ending | None]) -> Json:
    mark = marks.get(event.number)
    found = event_json(trace.id, event) | present(mark=mark) | ending_json(endings.get(event.number))
    if mark == "failure" and event.status == "ok":
        found["masked_error"] = symptoms.symptom(event.output).line
    if mark == "fix":
        found["ends"] = [number for number, each in endings.items() if each and each.passed.number == event.number]
    return found


def _marks(events: Sequence[Event], endings: Mapping[int, Ending | None]) -> dict[int, str]:
    """Return by number each event's mark. `endings` has every failure."""
    marks = {each.events[-1].number: "correction" for each in find_corrections(events)}
    # What was changed before a job's last failure did not mend it.
    latest = {each.passed.number: each for each in endings.values() if each}
    marks |= {change.number: "change" for each in latest.values() for change in each.changes}
    return marks | dict.fromkeys(latest, "fix") | dict.fromkeys(endings, "failure")
