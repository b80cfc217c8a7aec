"""Memory records as public JSON. Keys may be added, never changed or removed."""

from collections.abc import Sequence
from pathlib import Path

from attrs import asdict

from beacon_core.evaluation import rubric
from beacon_core.learning.symptoms import SAID
from beacon_core.model.check import Change, Problem
from beacon_core.model.codec import present
from beacon_core.model.evaluation import Evaluation
from beacon_core.model.memory import Candidate, Evidence, Lesson, Memory, Review
from beacon_core.model.trace import event_id
from beacon_core.text.cleaning import plain
from beacon_core.traces.views import Json, project_json

SCHEMA_VERSION = "beacon.learning.v1"


def lesson_json(lesson: Lesson) -> Json:
    return {"kind": lesson.kind, "title": lesson.title, "body": lesson.body} | present(
        applicability=lesson.applicability,
        tags=list(lesson.tags),
        short=lesson.short,
        paths=list(lesson.paths),
        keep=list(lesson.keep),
    )


def evidence_json(evidence: Evidence) -> Json:
    excerpts = [
        {"number": each.number, "type": each.type, "text": each.text}
        | present(status=each.status, exit_code=each.exit_code, output=each.output)
        for each in evidence.excerpts
    ]
    quotes = [
        {"event": event_id(evidence.trace_id, each.number), "quote": each.text, "speaker": each.speaker}
        for each in evidence.quotes
    ]
    return {"trace_id": evidence.trace_id} | present(
        event_ids=list(evidence.event_ids), summary=evidence.summary, excerpts=excerpts, quotes=quotes
    )


def candidate_json(candidate: Candidate, history: Sequence[Review] = ()) -> Json:
    return (
        _record_json(candidate, history)
        | {"state": candidate.state}
        | present(
            memory_id=candidate.memory_id,
            source_evaluation_id=candidate.source_evaluation_id,
            approved_at=candidate.approved_at,
            rejected_at=candidate.rejected_at,
            superseded_at=candidate.superseded_at,
            review_reason=candidate.review_reason,
            writer=candidate.writer,
            marks=[asdict(each) for each in candidate.marks],
        )
        | ({"worth": candidate.worth, "sessions": candidate.sessions} if candidate.writer else {})
    )


def memory_json(memory: Memory, history: Sequence[Review] = ()) -> Json:
    return _record_json(memory, history) | {"candidate_id": memory.candidate_id}


def evaluation_json(evaluation: Evaluation) -> Json:
    verdict, project = evaluation.verdict, evaluation.project
    prompts = {question.id: question.prompt for question in evaluation.questions}
    questions = [
        {"id": each.id, "prompt": prompts.get(each.id, ""), "probability": each.probability}
        | present(confidence=each.confidence, reason=each.reason)
        for each in verdict.answers
    ]
    trace = {"id": evaluation.trace_id, "harness": {"name": evaluation.harness}} | present(
        title=evaluation.trace_title,
        session={"id": evaluation.session_id, "working_directory": evaluation.cwd},
        repository={"path": project.path, "branch": project.branch},
        event_ids=list(evaluation.event_ids),
    )
    return {
        "schema_version": SCHEMA_VERSION,
        "id": evaluation.id,
        "status": evaluation.status,
        "created_at": evaluation.created_at,
        "updated_at": evaluation.updated_at,
        "project": project_json(project),
        "rubric_version": evaluation.rubric_version,
        "rubric_hash": evaluation.rubric_hash,
        "evaluator": evaluation.evaluator,
        "evaluator_model": verdict.model,
        "trace": trace,
        "questions": questions,
        "score": rubric.score(verdict.answers),
        "cost_estimate_usd": evaluation.cost_usd,
    } | present(usage=present(**asdict(verdict.usage)), not_promoted_reason=rubric.shortfall(verdict.answers))


def _record_json(record: Candidate | Memory, history: Sequence[Review]) -> Json:
    reviews = [
        {"action": each.action, "at": each.at}
        | present(reason=each.reason, replacement=each.replacement, lesson=each.lesson and lesson_json(each.lesson))
        for each in history
    ]
    return {
        "schema_version": SCHEMA_VERSION,
        "id": record.id,
        **lesson_json(record.lesson),
        "project": project_json(record.project),
        "evidence": [evidence_json(each) for each in record.evidence],
        "created_at": record.created_at,
        "updated_at": record.updated_at,
    } | present(
        cites=list(map(str, record.references)),
        signature=not record.signature.startswith(SAID) and record.signature,
        superseded_by=record.superseded_by,
        history=reviews,
    )


def problem_json(problem: Problem) -> Json:
    return present(memory_id=problem.memory_id, path=problem.path and str(problem.path)) | {"problem": problem.problem}


def changes_json(changes: Sequence[Change]) -> Json:
    files = [{"path": str(path), "action": action} for each in changes for path, action in each.files.items()]
    return {"changes": files, "diff": plain("\n".join(each.diff for each in changes))}


def changed_lines(changes: Sequence[Change], root: Path | None) -> list[str]:
    """Say what was done to each file, naming it from `root` if it is there."""
    done = {"create": "Created", "update": "Updated", "delete": "Deleted", "unlink": "Unlinked"}
    return [
        f"{done.get(action, action)} {path.relative_to(root).as_posix() if root and root in path.parents else path}"
        for each in changes
        for path, action in each.files.items()
    ]
