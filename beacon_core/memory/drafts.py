"""Starting a candidate from a trace or a pattern."""

from itertools import takewhile

from beacon_core.errors import BeaconError
from beacon_core.learning.evidence import evidence_from
from beacon_core.memory.lessons import Wording
from beacon_core.model.memory import Evidence, Lesson, record_id
from beacon_core.model.pattern import Finding
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace
from beacon_core.traces.index import Index

MOST_CITED = 5


def authored(wording: Wording, trace: Trace | None) -> Lesson:
    kind = wording.kind or ""
    return wording.over(Lesson(kind=kind, title="", body="", tags=("beacon", kind, trace.harness) if trace else ()))


def cited(index: Index, trace: Trace, ranges: list[range]) -> Evidence:
    """Return the evidence of these event numbers, or of the whole trace."""
    if not ranges:
        return evidence_from(trace, index.events(trace.id))
    first, last = min(each[0] for each in ranges), max(each[-1] for each in ranges)
    if first < 1 or last > trace.event_count:
        raise BeaconError(f"{trace.id} has events 1 to {trace.event_count}; correct --events")
    events = takewhile(lambda event: event.number <= last, index.events(trace.id, first))
    return evidence_from(trace, (event for event in events if any(event.number in each for each in ranges)))


def suggested_id(project_id: str, name: str) -> str:
    """Return the id of a suggestion's candidate, whatever its wording, so that taking it twice makes one.

    `name` is its pattern's name, or its signature.
    """
    return record_id("candidate", project_id, "suggested", name)


def evidence_of(index: Index, finding: Finding) -> list[Evidence]:
    """Return the evidence of a pattern's clearest occurrences, one from each of a few traces."""
    numbers: dict[str, tuple[int, ...]] = {}
    for occurrence in finding.pattern.occurrences:
        numbers.setdefault(occurrence.trace_id, occurrence.events)
    return [
        cited(index, trace, [range(number, number + 1) for number in numbers[trace.id]])
        for trace in index.traces(list(numbers)[:MOST_CITED])
    ]


def project_for(origin: Trace | Finding, chosen: Project | None) -> Project:
    if not (chosen or origin.project).id:
        raise BeaconError(f"the repository of {origin.id} is unknown; name it with --project PATH")
    return chosen or origin.project
