"""The answers to the rubric's questions."""

from beacon_core import Answer, Episode, EvaluatorError, Request, is_check
from beacon_evaluator_local.success import task_success
from beacon_evaluator_local.work import Work


def answer(request: Request) -> tuple[Answer, ...]:
    projection = request.projection
    work = Work(projection.events)
    best = max(work.episodes, key=lambda episode: episode.score, default=None)
    rules = {
        "task_success": lambda: task_success(work, projection.event_count),
        "reusable_correction": lambda: _reusable(work, best),
        "evidence_supported": lambda: _supported(work, best),
    }
    answers = []
    for question in request.questions:
        if question.id not in rules:
            raise EvaluatorError(f"the local evaluator has no rule for {question.id}; upgrade beacon-evaluator-local")
        probability, reason = rules[question.id]() if work.events else (0.5, "The trace has no events to judge.")
        answers.append(Answer(id=question.id, probability=round(probability, 3), reason=reason))
    return tuple(answers)


def _reusable(work: Work, best: Episode | None) -> tuple[float, str]:
    if best is None:
        return (
            0.1,
            f"No lasting fix and no correction by the user is seen up to #{work.events[-1].number}.",
        )
    what = "The user corrects the agent" if best.kind == "correction" else "A failing command is made to pass"
    return max(0.1, best.score), f"{what} at {_cited(best)}."


def _supported(work: Work, best: Episode | None) -> tuple[float, str]:
    # A weak episode is ordinary work, whose outcome needs its own proof.
    if best and best.score >= 0.5:
        source = "The user's own words are" if best.kind == "correction" else "The failure and the pass are"
        return 0.8, f"{source} recorded at {_cited(best)}."
    if (proof := work.proof()) and not work.open_failure():
        if is_check(proof.command):
            return 0.7, f"The check at #{proof.number} confirms the outcome."
        return 0.5, f"The run at #{proof.number} ends cleanly, but may not test the outcome."
    return 0.2, f"No result up to #{work.events[-1].number} confirms the outcome."


def _cited(episode: Episode) -> str:
    return ", ".join(f"#{event.number}" for event in episode.events)
