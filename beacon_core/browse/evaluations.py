"""Evaluations, each with what came of it."""

from collections.abc import Collection, Sequence

from beacon_core.browse import shown
from beacon_core.browse.visit import Visit
from beacon_core.evaluation import rubric
from beacon_core.model.codec import present
from beacon_core.model.evaluation import Evaluation
from beacon_core.traces.views import Json


def listed(visit: Visit, project_id: str, query: str, passed: bool | None, page: slice) -> Json:
    words = query.casefold().split()
    stored = visit.store.all(Evaluation, visit.ids(project_id))
    found = [
        each
        for each in stored
        if passed in (None, not rubric.shortfall(each.verdict.answers)) and all(word in _text(each) for word in words)
    ]
    return {
        "evaluations": with_outcomes(visit, found[page]),
        "total_matched": len(found),
        "total": len(stored),
        "gates": dict(shown.GATES),
    }


def of_traces(visit: Visit, trace_ids: Collection[str]) -> list[Evaluation]:
    """Return these traces' evaluations, newest first, whichever project they were filed under."""
    return [each for each in visit.store.all(Evaluation) if each.trace_id in trace_ids]


def with_outcomes(visit: Visit, evaluations: Sequence[Evaluation]) -> list[Json]:
    """Return evaluations as JSON, each with its trace's one scored candidate, if it has that."""
    lengths = {each.id: each.event_count for each in visit.index.traces([each.trace_id for each in evaluations])}
    candidates = visit.store.scored_candidates() if evaluations else []
    scored = {each.evidence[0].trace_id: each for each in candidates if each.source_evaluation_id and each.evidence}
    found = []
    for each in evaluations:
        candidate = scored.get(each.trace_id)
        outcome = present(
            candidate=candidate and shown.mention_json(candidate, visit.redact), event_count=lengths.get(each.trace_id)
        )
        found.append(shown.evaluation_json(each, visit.redact) | {"indexed": each.trace_id in lengths} | outcome)
    return found


def _text(evaluation: Evaluation) -> str:
    names = (evaluation.id, evaluation.trace_id, evaluation.trace_title, evaluation.evaluator, evaluation.verdict.model)
    answers = evaluation.verdict.answers
    return " ".join((*names, rubric.shortfall(answers), *(each.reason for each in answers))).casefold()
