"""Memories and candidates: a page of them, or one with all that bears on it."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache

from beacon_core.browse import evaluations, prefixes, recurring, shown
from beacon_core.browse.visit import Visit
from beacon_core.errors import NotFoundError
from beacon_core.learning.endings import ending_in, ending_json
from beacon_core.memory import lessons, review
from beacon_core.memory.patterns import pattern_views
from beacon_core.memory.patterns import recurring as patterns
from beacon_core.memory.repository import references
from beacon_core.model.codec import present
from beacon_core.model.evaluation import Evaluation
from beacon_core.model.memory import STATES, Candidate, Evidence, Memory
from beacon_core.model.trace import event_id
from beacon_core.traces.views import Json
from beacon_core.traces.windows import events_at

Record = Candidate | Memory


def overview(visit: Visit, project_id: str) -> Json:
    ids, store = visit.ids(project_id), visit.store
    found = recurring.patterns_in(visit, ids)
    return {
        "memories": [_memory_json(visit, each) for each in store.live_memories(ids)],
        "candidates": [shown.candidate_json(each, visit.redact) for each in store.all(Candidate, ids)],
        "evaluations": [shown.evaluation_json(each, visit.redact) for each in store.all(Evaluation, ids)],
        "suggestions": [pattern_views.suggestion_json(each) for each in found.open],
        "sessions": found.sessions,
    }


def listed(visit: Visit, project_id: str, query: str, state: str, kind: str, page: slice) -> Json:
    """Return one page of a project's lessons. Only that page is redacted and turned into JSON."""
    memories, candidates = _current(visit, visit.ids(project_id))
    stale = _stale(visit, memories)
    counts = Counter[str](each.state for each in candidates)
    chosen = {"": memories, "approved": memories, "stale": stale}.get(state, [])
    others = [each for each in candidates if state in ("", each.state)]
    found: list[Record] = [*lessons.containing(chosen, query, kind), *lessons.containing(others, query, kind)]
    return {
        "lessons": [_row(visit, each) for each in found[page]],
        "total_matched": len(found),
        "counts": {name: counts[name] for name in STATES} | {"approved": len(memories), "stale": len(stale)},
    }


def citing(visit: Visit, trace_id: str) -> list[Json]:
    memories, candidates = _current(visit, None)
    records: list[Record] = [*memories, *candidates]
    found = {each.id: each for each in records for cited in each.evidence if cited.trace_id == trace_id}
    return [shown.mention_json(each, visit.redact) for each in found.values()]


def one(visit: Visit, record_id: str) -> Json:
    store = visit.store
    with prefixes.among(record_id, lambda: _ids(visit)):
        candidate = review.candidate_of(store, record_id)
    scope = visit.beacon.scope(candidate.project, store, visit.index)
    history, memory = store.history(candidate.id), store.get(Memory, candidate.memory_id)
    cited = {each.trace_id for each in candidate.evidence}
    scored = evaluations.of_traces(visit, cited)
    evaluation = store.get(Evaluation, candidate.source_evaluation_id) or next(iter(scored), None)
    successors = {candidate.superseded_by, *(step.replacement for step in history)} - {""}
    found: Json = {
        "candidate": shown.candidate_json(candidate, visit.redact, history),
        "gates": dict(shown.GATES),
        "indexed_trace_ids": sorted(visit.indexed(cited)),
        "gone_lesson_ids": sorted(each for each in successors if not _exists(visit, each)),
        "evaluations": evaluations.with_outcomes(visit, scored),
        "endings": _endings(visit, (memory or candidate).evidence),
    } | present(evaluation=evaluation and shown.evaluation_json(evaluation, visit.redact))
    impacts = patterns.impacts(visit.beacon, visit.index, store, scope)
    if memory:
        impact = impacts.of(memory)
        found["memory"] = _memory_json(visit, memory)
        found["impact"] = recurring.impact_json(visit, impact, recurring.pins_of(visit, scope.project))
        found["sessions"] = [{"started_at": at, "hit": name in impact.hits} for name, at in impacts.starts.items()]
    return found | present(pattern=recurring.pattern_of(visit, scope, memory or candidate))


def _endings(visit: Visit, evidence: Iterable[Evidence]) -> Json:
    """Return by event id how each failure among the excerpts and quotes ended."""
    found = {}
    for cited in evidence:
        numbers = {each.number for each in cited.excerpts} | {each.number for each in cited.quotes}
        for event in events_at(visit.index, cited.trace_id, sorted(numbers)):
            if ended := ending_json(ending_in(visit.index, cited.trace_id, event)):
                found[event_id(cited.trace_id, event.number)] = ended["ending"]
    return found


def _current(visit: Visit, ids: Collection[str] | None) -> tuple[list[Memory], list[Candidate]]:
    """Each lesson once: an approved one as its memory, which has its latest wording, and the rest by state.

    Within a state, the drafts that most sessions support come first.
    """
    candidates = visit.store.unapproved_candidates(ids)
    return visit.store.live_memories(ids), sorted(
        candidates, key=lambda each: (STATES.index(each.state), -each.sessions)
    )


def _stale(visit: Visit, memories: Iterable[Memory]) -> list[Memory]:
    """Many lessons cite the same file or target, and it is looked for once."""
    exists = cache(references.exists)
    return [
        memory
        for memory in memories
        if memory.references
        and (root := visit.root(memory.project))
        and not all(exists(each, root) for each in memory.references)
    ]


def _row(visit: Visit, record: Record) -> Json:
    if isinstance(record, Candidate):
        return shown.candidate_json(record, visit.redact)
    return _memory_json(visit, record) | {"state": "approved"}


def _memory_json(visit: Visit, memory: Memory) -> Json:
    stale = references.stale_reason(memory.references, visit.root(memory.project)) if memory.references else ""
    return shown.memory_json(memory, visit.redact) | present(stale=visit.redact(stale))


def _ids(visit: Visit) -> list[str]:
    return [*visit.store.candidate_ids(), *visit.store.memory_ids()]


def _exists(visit: Visit, record_id: str) -> bool:
    try:
        review.candidate_of(visit.store, record_id)
    except NotFoundError:
        return False
    return True
