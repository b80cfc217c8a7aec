"""Patterns, each with how far it has got: suggested, approved, pinned, or still recurring in spite of that."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, partial

from attrs import frozen

from beacon_core.browse import instruction_files, prefixes, shown
from beacon_core.browse.visit import Visit
from beacon_core.learning.endings import ending_in, ending_json
from beacon_core.memory.patterns import overview, pattern_views, recurring
from beacon_core.memory.patterns.impact import Impact
from beacon_core.memory.patterns.links import Links
from beacon_core.memory.patterns.pin_advice import machine_sign
from beacon_core.memory.patterns.recurring import ProjectPatterns
from beacon_core.model.codec import present
from beacon_core.model.memory import Candidate, Memory
from beacon_core.model.pattern import Finding, Occurrence
from beacon_core.model.project import Project
from beacon_core.traces import windows
from beacon_core.traces.projects import Scope
from beacon_core.traces.views import Json, event_json, trace_json

PATTERN_STATES = (
    "no_lesson", "suggested", "handled", "in_review", "approved", "rejected", "superseded",
    "pinned", "stated", "recurring",
)  # fmt: skip
Pins = Mapping[str, str]
"""By memory id: `user` or `project`."""


@frozen
class _Standing:
    """A pattern, and what has been done about it."""

    finding: Finding
    lesson: Candidate | Memory | None
    impact: Impact | None
    pinned: Pins
    waiting: bool

    @property
    def states(self) -> list[str]:
        further = {
            "pinned": self.lesson and self.lesson.id in self.pinned,
            "stated": self.finding.stated_at,
            "recurring": self.impact and self.impact.recurs,
        }
        first = overview.state(self.finding, self.lesson).replace(" ", "_") or "no_lesson"
        if first == "suggested" and not self.waiting:
            first = "handled"  # Its draft was forgotten, or a lesson says much the same.
        return [first, *(name for name, holds in further.items() if holds)]


def patterns_in(visit: Visit, ids: frozenset[str] | None) -> ProjectPatterns:
    read = partial(instruction_files.statements, visit)
    return recurring.find_patterns(visit.beacon, visit.index, visit.store, ids, read=read)


def listed(visit: Visit, project_id: str, query: str, state: str, kind: str, page: slice) -> Json:
    in_project, words = patterns_in(visit, visit.ids(project_id)), query.casefold().split()
    standings = _standings(visit, in_project, in_project.findings)
    repeated = [each for each in standings if each.finding.sessions > 1]
    # One session's pattern matters only for the lesson that it has or suggests.
    standings = [each for each in standings if each.finding.sessions > 1 or each.lesson or each.finding.pattern.draft]
    found = [
        each
        for each in (standings if state or words else repeated)
        if state in ("", *each.states) and kind in ("", each.finding.pattern.kind) and _holds(each, words)
    ]
    counts = Counter(name for each in standings for name in each.states)
    return {
        "patterns": [_pattern_json(visit, each) for each in found[page]],
        "total_matched": len(found),
        "total": len(repeated),
        "counts": {name: counts[name] for name in PATTERN_STATES},
        "kinds": sorted({each.pattern.kind for each in in_project.findings if each.sessions > 1}),
        "sessions": in_project.sessions,
    }


def one(visit: Visit, wanted: str, page: slice) -> Json:
    noun = "suggestion" if wanted.startswith("suggestion_") else "pattern"
    with prefixes.among(wanted, lambda: _ids(visit, noun)):
        mined = recurring.find(visit.beacon, visit.index, visit.store, wanted, noun)
    in_project = patterns_in(visit, visit.ids(mined.project.id) or frozenset([""]))
    # In its project's list, it also says where an instruction file states it.
    finding = next((each for each in in_project.findings if each.id == mined.id), mined)
    [standing] = _standings(visit, in_project, [finding])
    root = visit.root(finding.project)
    successor = standing.lesson and _successor(visit, standing.lesson)
    return present(
        root=root and visit.redact(str(root)), successor=successor and shown.wording_json(successor, visit.redact)
    ) | {
        "pattern": _pattern_json(visit, standing),
        "occurrences": _occurrences_json(visit, finding.pattern.occurrences[page]),
    }


def in_trace(visit: Visit, project_id: str, trace_id: str) -> list[Json]:
    """What this session has in common with others, or what it suggests by itself."""
    found = []
    for finding in _findings(visit, visit.scopes[project_id].ids if project_id in visit.scopes else [project_id]):
        numbers = sorted({each.events[0] for each in finding.pattern.occurrences if each.trace_id == trace_id})
        if numbers and (finding.sessions > 1 or finding.pattern.draft):
            found.append(_mention_json(finding) | {"events": numbers})
    return found


def pattern_of(visit: Visit, scope: Scope, record: Candidate | Memory) -> Json | None:
    finding = Links(_findings(visit, scope.ids)).pattern_of(record)
    return _mention_json(finding) if finding else None


def pins_of(visit: Visit, project: Project) -> Pins:
    return visit.beacon.details("pinned", visit.root(project))


def impact_json(visit: Visit, impact: Impact, pinned: Pins) -> Json:
    """`user` if its pin is, or would be, in the person's own files."""
    memory, pin = impact.memory, pinned.get(impact.memory.id)
    user = pin == "user" if pin else bool(machine_sign(memory, str(visit.beacon.environment.home)))
    return pattern_views.impact_json(impact, bool(pin)) | {"title": visit.redact(memory.lesson.title), "user": user}


def _successor(visit: Visit, record: Candidate | Memory) -> Candidate | Memory | None:
    """Return the lesson that has taken the place of a superseded one, if it still exists."""
    seen: set[str] = set()
    while (name := record.superseded_by) and name not in seen:
        seen.add(name)
        if not (found := visit.store.get(Memory, name) or visit.store.get(Candidate, name)):
            return None
        record = (isinstance(found, Candidate) and visit.store.get(Memory, found.memory_id)) or found
    return record if seen and not record.superseded_by else None


def _findings(visit: Visit, ids: Collection[str] | None) -> list[Finding]:
    return [each for mined in recurring.mine(visit.beacon, visit.index, visit.store, ids) for each in mined.findings]


def _ids(visit: Visit, noun: str) -> list[str]:
    return [each.id if noun == "pattern" else each.suggestion_id for each in _findings(visit, None)]


def _standings(visit: Visit, in_project: ProjectPatterns, findings: Iterable[Finding]) -> list[_Standing]:
    pinned_in = cache(partial(pins_of, visit))
    impacts_in = cache(partial(recurring.impacts, visit.beacon, visit.index, visit.store))
    waiting = {each.id for each in in_project.open}
    standings = []
    for finding in findings:
        lesson = in_project.lessons.get(finding.id)
        if isinstance(lesson, Memory):
            impact, pinned = impacts_in(visit.scope(finding.project.id)).of(lesson), pinned_in(finding.project)
        else:
            impact, pinned = None, {}
        standings.append(_Standing(finding, lesson, impact, pinned, finding.id in waiting))
    return standings


def _holds(standing: _Standing, words: Sequence[str]) -> bool:
    if not words:
        return True
    pattern = standing.finding.pattern
    lessons = filter(None, (pattern.draft, standing.lesson.lesson if standing.lesson else None))
    texts = (*(f"{each.title} {each.body}" for each in lessons), *(each.text for each in pattern.occurrences))
    text = " ".join((standing.finding.id, pattern.label, *texts)).casefold()
    return all(word in text for word in words)


def _mention_json(finding: Finding) -> Json:
    return {"id": finding.id, "label": finding.pattern.label, "sessions": finding.sessions}


def _pattern_json(visit: Visit, standing: _Standing) -> Json:
    finding, lesson, impact = standing.finding, standing.lesson, standing.impact
    return (
        pattern_views.pattern_json(finding)
        | {"states": standing.states, "starts": list(finding.starts), "period": list(finding.period)}
        | present(
            state=overview.state(finding, lesson),
            stated_at=visit.redact(finding.stated_at),
            lesson=lesson and shown.wording_json(lesson, visit.redact),
            impact=impact and impact_json(visit, impact, standing.pinned),
        )
    )


def _occurrences_json(visit: Visit, occurrences: Sequence[Occurrence]) -> list[Json]:
    traces = {each.id: trace_json(each) for each in visit.index.traces([each.trace_id for each in occurrences])}
    found = []
    for each in occurrences:
        if trace := traces.get(each.trace_id):  # It may have been forgotten since it was mined.
            events = windows.events_at(visit.index, each.trace_id, each.events)
            ended = ending_json(ending_in(visit.index, each.trace_id, events[0])) if events else {}
            views = [event_json(each.trace_id, event) for event in events]
            found.append({"trace": trace, "text": each.text, "events": views} | ended)
    return found
