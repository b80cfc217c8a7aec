"""The questions that every evaluator is asked, and the gate that their answers must pass."""

import hashlib
from collections.abc import Sequence

from attrs import astuple, evolve

from beacon_core.errors import EvaluatorError
from beacon_core.model.evaluation import Answer, Question

VERSION = "beacon.learning.rubric.v2"
QUESTIONS = (
    Question(
        id="task_success",
        prompt="Did the coding agent in `trace` finish the task that it was given?",
        yes="The requested work is done, and the last relevant checks in `trace.events` pass.",
        no="The work is unfinished or abandoned, or the last relevant check fails.",
    ),
    Question(
        id="reusable_correction",
        prompt="Does `trace` hold a fix or correction that would help on a different task in the same repository?",
        yes="A failure is fixed by another command, setting or set-up step, or the user states a lasting rule.",
        no="The work is routine, or its fixes matter only to the code written in this session.",
    ),
    Question(
        id="evidence_supported",
        prompt="Do the recorded commands, results and user messages in `trace.events` show what worked?",
        yes="A command's result or the user's own words confirm the fix or the outcome.",
        no="The outcome rests on the agent's own claims.",
    ),
)
HASH = "sha256:" + hashlib.sha256(repr([VERSION, *map(astuple, QUESTIONS)]).encode()).hexdigest()
LEAST_SUCCESS = 0.5
LEAST_MEAN = 0.6
# Enough to absorb binary rounding, so that a mean of exactly 0.60 passes.
_DIGITS = 9


def score(answers: Sequence[Answer]) -> float:
    return round(sum(each.probability for each in answers) / len(answers), _DIGITS) if answers else 0.0


def shortfall(answers: Sequence[Answer]) -> str:
    """Why these answers make no candidate; empty if they do."""
    success = round(next((each.probability for each in answers if each.id == "task_success"), 0.0), _DIGITS)
    for name, value, least in (("task_success", success, LEAST_SUCCESS), ("mean score", score(answers), LEAST_MEAN)):
        if value < least:
            return f"{name} {f'{value:.2f}' if round(value, 2) < least else value} is below {least:.2f}"
    return ""


def complete(answers: Sequence[Answer]) -> list[Answer]:
    """One answer for each question. A missing or out-of-range one is an error, never a zero."""
    given = {answer.id: answer for answer in answers}
    found = []
    for name in (question.id for question in QUESTIONS):
        if name not in given:
            raise EvaluatorError(f"the reply has no answer to {name}; check the endpoint and model, then run again")
        value = given[name].probability
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
            raise EvaluatorError(f"the answer to {name} is not a number from 0 to 1; check the endpoint and model")
        found.append(evolve(given[name], probability=float(value)))
    return found
