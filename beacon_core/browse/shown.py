"""Stored records as JSON that may be shown today: a pattern added since they were stored hides more."""

from collections.abc import Callable, Sequence

from attrs import evolve

from beacon_core.evaluation import rubric
from beacon_core.memory import lessons, showing, views
from beacon_core.model.codec import present
from beacon_core.model.evaluation import Evaluation
from beacon_core.model.memory import Candidate, Memory, Review
from beacon_core.traces import projects
from beacon_core.traces.views import Json

Redact = Callable[[str], str]
GATES = {"task_success": rubric.LEAST_SUCCESS, "score": rubric.LEAST_MEAN}


def memory_json(memory: Memory, redact: Redact) -> Json:
    return views.memory_json(showing.shown_memory(memory, redact))


def candidate_json(candidate: Candidate, redact: Redact, history: Sequence[Review] = ()) -> Json:
    shown = evolve(
        showing.shown_memory(candidate, redact),
        review_reason=redact(candidate.review_reason),
        writer=redact(candidate.writer),
        marks=tuple(evolve(each, text=redact(each.text)) for each in candidate.marks),
    )
    return views.candidate_json(shown, showing.shown_history(history, redact))


def evaluation_json(evaluation: Evaluation, redact: Redact) -> Json:
    answers = tuple(evolve(each, reason=redact(each.reason)) for each in evaluation.verdict.answers)
    shown = evolve(
        evaluation,
        project=projects.redacted(evaluation.project, redact),
        trace_title=redact(evaluation.trace_title),
        cwd=redact(evaluation.cwd),
        evaluator=redact(evaluation.evaluator),
        verdict=evolve(evaluation.verdict, answers=answers, model=redact(evaluation.verdict.model)),
    )
    return views.evaluation_json(shown)


def state_of(record: Candidate | Memory) -> str:
    if isinstance(record, Candidate):
        return record.state
    return "superseded" if record.superseded_by else "approved"


def mention_json(record: Candidate | Memory, redact: Redact) -> Json:
    """Enough for a link to a lesson."""
    return {"id": record.id, "title": redact(record.lesson.title), "state": state_of(record)}


def wording_json(record: Candidate | Memory, redact: Redact) -> Json:
    """Return a link to a lesson, with its text as it stands today."""
    scored = present(source_evaluation_id=isinstance(record, Candidate) and record.source_evaluation_id)
    return views.lesson_json(lessons.redacted(record.lesson, redact)) | mention_json(record, redact) | scored
