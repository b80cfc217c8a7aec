"""Patterns, suggestions and impact as public JSON. Keys may be added, never changed or removed."""

from collections.abc import Iterable

from attrs import asdict

from beacon_core.memory.drafts import MOST_CITED
from beacon_core.memory.patterns import pin_advice
from beacon_core.memory.patterns.impact import Impact
from beacon_core.memory.views import lesson_json
from beacon_core.model.codec import present
from beacon_core.model.pattern import Finding, Occurrence
from beacon_core.model.trace import event_id
from beacon_core.traces.views import Json, project_json


def pattern_json(finding: Finding) -> Json:
    pattern = finding.pattern
    return {
        "id": finding.id,
        "kind": pattern.kind,
        "label": pattern.label,
        "sessions": finding.sessions,
        "occurrences": len(pattern.occurrences),
        "calls": finding.calls,
        "first_seen": finding.first_seen,
        "last_seen": finding.last_seen,
        "score": finding.score,
        "miner": finding.miner,
        "project": project_json(finding.project),
        **present(suggestion_id=finding.suggestion_id, stated_at=finding.stated_at),
        **present(draft=pattern.draft and lesson_json(pattern.draft)),
        "evidence": _evidence_json(pattern.occurrences),
    }


def suggestion_json(finding: Finding) -> Json:
    pattern = finding.pattern
    assert pattern.draft is not None
    return {
        "id": finding.suggestion_id,
        **lesson_json(pattern.draft),
        "score": finding.score,
        **present(signature=next(iter(pattern.signatures), ""), stated_at=finding.stated_at),
        "sessions": finding.sessions,
        "harnesses": list(finding.harnesses),
        "project": project_json(finding.project),
        "pattern_id": finding.id,
        "scope": "machine" if pin_advice.MACHINE_TAG in pattern.draft.tags else "project",
        "evidence": _evidence_json(pattern.occurrences)[:MOST_CITED],
    }


def impact_json(impact: Impact, pinned: bool) -> Json:
    return {
        "memory_id": impact.memory.id,
        "title": impact.memory.lesson.title,
        "approved_at": impact.memory.created_at,
        **present(pattern_id=impact.finding and impact.finding.id),
        **present(before=impact.before and asdict(impact.before), after=impact.after and asdict(impact.after)),
        "recalled": impact.recalled,
        "recurs": impact.recurs,
        "enough_data": impact.enough_data,
        "pinned": pinned,
        **present(advice=pin_advice.advice(impact, pinned)),
    }


def _evidence_json(occurrences: Iterable[Occurrence]) -> list[Json]:
    numbers: dict[str, set[int]] = {}
    for each in occurrences:
        numbers.setdefault(each.trace_id, set()).update(each.events)
    return [
        {"trace_id": trace_id, "event_ids": [event_id(trace_id, number) for number in sorted(found)]}
        for trace_id, found in numbers.items()
    ]
