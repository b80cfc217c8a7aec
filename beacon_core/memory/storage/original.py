"""Taking in the records of the original Beacon, whose tables in the same file are only ever read."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from attrs import evolve

from beacon_core.memory import lessons
from beacon_core.memory.storage.store import Store
from beacon_core.model.evaluation import Answer, Evaluation, Question, Usage, Verdict
from beacon_core.model.event import require_text
from beacon_core.model.memory import STATES, Candidate, Evidence, Lesson, Memory, Review
from beacon_core.model.project import Project
from beacon_core.model.times import timestamp
from beacon_core.reading.jsonl import Record, parse_json
from beacon_core.traces import projects
from beacon_core.traces.projects.disk import Disk

Redact = Callable[[str], str]


def holds(store: Store, record_id: str, table: str = "candidates") -> bool:
    return store.has_table(table) and bool(store.query(f"SELECT 1 FROM {table} WHERE id = ?", record_id))


def adopt(store: Store, redact: Redact, disk: Disk, warn: Callable[[str], None]) -> None:
    """Copy in the original's new and changed records under their own ids. Of two changes, the later wins."""
    for table, record_id, updated_at, text in store.unadopted():
        try:
            fields = parse_json(text)
            if table == "evaluations":
                _take(store, _evaluation(fields, redact), disk, redact)
            elif table == "memories":
                _take(store, Memory(**_shared(fields, redact), **_texts(fields, "candidate_id")), disk, redact)
            elif _take(store, candidate := _candidate(fields, redact), disk, redact):
                _log(store, candidate)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            warn(
                f"{record_id} in the original Beacon's `{table}` table is unreadable ({type(error).__name__}) "
                f"and was left out; correct that row in {store.path}"
            )
        else:
            store.put_row("beacon_adopted", id=record_id, seen=updated_at)


def _take(store: Store, record: Any, disk: Disk, redact: Redact) -> bool:
    """Store a record unless ours is newer, and return whether it was stored."""
    ours = store.get(type(record), record.id)
    if ours and timestamp(ours.updated_at) > timestamp(record.updated_at):
        return False
    store.put(record)
    project: Project = record.project
    store.note_project(project)
    # The original keys a worktree that has no remote by its own path.
    if project.path and not project.remote_url and (found := disk.project_at(Path(project.path))).checkout:
        store.note_project(projects.redacted(evolve(found, id=project.id), redact))
    return True


def _log(store: Store, candidate: Candidate) -> None:
    """Add the steps that a candidate's times show to its history."""
    memory = store.get(Memory, candidate.memory_id)
    steps = [
        Review(action="created", at=candidate.created_at, lesson=candidate.lesson),
        Review(action="approved", at=candidate.approved_at, lesson=memory.lesson if memory else None),
        Review(action="rejected", at=candidate.rejected_at),
        Review(action="superseded", at=candidate.superseded_at, replacement=candidate.superseded_by),
    ]
    logged = {(each.action, each.at) for each in store.history(candidate.id)}
    for step in steps:
        if step.at and (step.action, step.at) not in logged:
            # The original keeps only the last reason.
            store.log(
                candidate.id, evolve(step, reason=candidate.review_reason if step.action == candidate.state else "")
            )


def _texts(fields: Record, *names: str) -> dict[str, Any]:
    found = {name: fields.get(name) or "" for name in names}
    require_text(*found.values())
    return found


def _project(fields: Record, redact: Redact) -> Project:
    recorded = _texts(fields["project"], "path", "remote_url", "branch")
    return projects.redacted(evolve(projects.named(**recorded), id=str(fields["project"]["id"])), redact)


def _shared(fields: Record, redact: Redact) -> dict[str, Any]:
    lesson = Lesson(**_texts(fields, "kind", "title", "body", "applicability"), tags=tuple(fields.get("tags") or ()))
    evidence = tuple(
        Evidence(
            trace_id=str(each["trace_id"]),
            event_ids=tuple(map(str, each.get("event_ids") or ())),
            summary=redact(each.get("summary") or ""),
        )
        for each in fields.get("evidence") or ()
    )
    return _texts(fields, "created_at", "updated_at", "superseded_by") | {
        "id": str(fields["id"]),
        "lesson": lessons.redacted(lesson, redact),
        "project": _project(fields, redact),
        "evidence": evidence,
    }


def _candidate(fields: Record, redact: Redact) -> Candidate:
    if fields["state"] not in STATES:
        raise ValueError("unknown state")
    own = _texts(fields, "state", "memory_id", "source_evaluation_id", "approved_at", "rejected_at", "superseded_at")
    return Candidate(**_shared(fields, redact), **own, review_reason=redact(fields.get("review_reason") or ""))


def _answer(question: Record, redact: Redact) -> Answer:
    return Answer(
        id=str(question["id"]),
        probability=float(question.get("probability", 0)),
        confidence=float(question["confidence"]) if "confidence" in question else None,
        reason="" if question.get("reason") == "noul" else redact(question.get("reason") or ""),
    )


def _evaluation(fields: Record, redact: Redact) -> Evaluation:
    trace, questions, usage = fields["trace"], fields.get("questions") or (), fields.get("usage") or {}
    harness, session = trace.get("harness") or "", trace.get("session") or {}
    answers = tuple(_answer(each, redact) for each in questions)
    kinds = {"input_tokens": int, "output_tokens": int, "cost_usd": float}
    amounts: dict[str, Any] = {name: kind(usage[name]) for name, kind in kinds.items() if name in usage}
    return Evaluation(
        **_texts(fields, "id", "status", "created_at", "updated_at", "rubric_version", "rubric_hash"),
        project=_project(fields, redact),
        evaluator=redact(fields.get("evaluator") or ""),
        trace_id=str(trace["id"]),
        trace_title=redact(trace.get("title") or ""),
        harness=str(harness["name"] if isinstance(harness, dict) else harness),
        session_id=str(session.get("id", "")),
        cwd=redact(session.get("working_directory") or ""),
        event_ids=tuple(map(str, trace.get("event_ids") or ())),
        questions=tuple(Question(**_texts(each, "id", "prompt"), yes="", no="") for each in questions),
        verdict=Verdict(answers=answers, model=str(fields.get("evaluator_model", "")), usage=Usage(**amounts)),
        cost_usd=float(fields.get("cost_estimate_usd", 0)),
    )
