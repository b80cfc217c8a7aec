"""Storing an evaluation, and the candidate that a passing one makes; and forgetting both."""

from collections.abc import Collection

from attrs import evolve

from beacon_core.evaluation import rubric
from beacon_core.memory.lessons import PLACEHOLDER
from beacon_core.memory.review import Reviewer
from beacon_core.memory.storage import original
from beacon_core.memory.storage.store import Store
from beacon_core.model.evaluation import Evaluation
from beacon_core.model.memory import Candidate, Evidence, Lesson, Review, record_id

# The original Beacon's guess at a kind, from the trace's title.
_KIND_WORDS = {
    "convention": ("convention", "standard"),
    "gotcha": ("gotcha", "pitfall"),
    "workflow": ("workflow", "process"),
    "debugging_pattern": ("fix", "debug", "fail"),
}


def record(
    reviewer: Reviewer, evaluation: Evaluation, evidence: Evidence, settings: str
) -> tuple[Evaluation, Candidate | None]:
    """Store an evaluation, and return it with its trace's candidate if it has earned one.

    A trace has at most one scored candidate, and scoring again leaves a reviewed or written one as it is.
    """
    store = reviewer.store
    with store.transaction():
        project = reviewer.register_project(evaluation.project)
        name = record_id(
            "eval", project.id, evaluation.trace_id, evaluation.rubric_hash, evaluation.evaluator, settings
        )
        earlier = store.get(Evaluation, name) or evaluation
        evaluation = evolve(evaluation, id=name, project=project, created_at=earlier.created_at)
        store.put(evaluation)
        ids = reviewer.project_ids(project)
        names = {record_id("candidate", each, "scored", evaluation.trace_id) for each in ids}
        existing = store.scored_candidate(ids, evaluation.trace_id)
        if not existing and (rubric.shortfall(evaluation.verdict.answers) or names & store.forgotten()):
            return evaluation, None
        if existing and (existing.state != "candidate" or existing.writer):
            return evaluation, existing
        candidate = Candidate(
            id=existing.id if existing else record_id("candidate", project.id, "scored", evaluation.trace_id),
            lesson=_placeholder(evaluation),
            project=project,
            evidence=(evidence,),
            source_evaluation_id=evaluation.id,
            created_at=existing.created_at if existing else evaluation.updated_at,
            updated_at=evaluation.updated_at,
        )
        store.put(candidate)
        if not existing:
            store.log(candidate.id, Review(action="created", at=candidate.created_at, lesson=candidate.lesson))
    return evaluation, candidate


def forget(store: Store, trace_ids: Collection[str]) -> list[str]:
    """Delete these traces' evaluations, and the candidates that scoring made and nobody put a lesson in.

    They hold the prompt as their title, and excerpts. Returns their ids.
    """
    with store.transaction():
        evaluations = [each for each in store.all(Evaluation) if each.trace_id in trace_ids]
        candidates = [each for each in store.all(Candidate) if _only_scores(each) and cites(each, trace_ids)]
        for evaluation in evaluations:
            store.delete_evaluation(evaluation.id)
        for candidate in candidates:
            store.delete(candidate)
            if not original.holds(store, candidate.id):
                store.allow_again(candidate.id)  # The trace may be let back in, and scored again.
    return [each.id for each in evaluations] + [each.id for each in candidates]


def cites(candidate: Candidate, trace_ids: Collection[str]) -> bool:
    return any(each.trace_id in trace_ids for each in candidate.evidence)


def _only_scores(candidate: Candidate) -> bool:
    return bool(candidate.source_evaluation_id) and not candidate.memory_id and PLACEHOLDER in candidate.lesson.body


def _placeholder(evaluation: Evaluation) -> Lesson:
    title = evaluation.trace_title
    kind = next((kind for kind, words in _KIND_WORDS.items() if any(w in title.lower() for w in words)), "correction")
    scores = (f"- {a.id}: {a.probability:.2f}" + (a.reason and f" ({a.reason})") for a in evaluation.verdict.answers)
    shortfall = rubric.shortfall(evaluation.verdict.answers)
    standing = f"once scored well, though now {shortfall}" if shortfall else "scored well"
    body = [
        f"This trace {standing}, but {PLACEHOLDER}. Read it, and approve with --title and --body.",
        "",
        f"Trace: {evaluation.trace_id}",
        f"Harness: {evaluation.harness}",
        *scores,
    ]
    tags = ("beacon", kind, evaluation.harness)
    return Lesson(kind=kind, title=f"{kind.replace('_', ' ')}: {title}", body="\n".join(body), tags=tags)
