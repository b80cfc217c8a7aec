import re
import subprocess
import sys

import pytest
from attrs import evolve
from beacon_evaluator_local import LocalEvaluator
from support import ask

from beacon_core import EvaluatorError, Event, Projection, Question, Request, exit_status

IDS = ("task_success", "reusable_correction", "evidence_supported")
TASK = Event(type="user_message", text="Mend the parser")
EDIT = Event(type="file", path="src/parse.py", status="ok")
CLAIM = Event(type="agent_message", text="Done: all tests pass.")


def command(line, code=0, output=""):
    return Event(type="command", command=line, status=exit_status(code), exit_code=code, output=output)


def judge(*events, ids=IDS):
    numbered = tuple(evolve(event, number=number) for number, event in enumerate(events, 1))
    projection = Projection(trace_id="", title="", harness="", repository="", event_count=len(events), events=numbered)
    questions = tuple(Question(id=each, prompt="", yes="", no="") for each in ids)
    request = Request(projection=projection, questions=questions, rubric_version="", rubric_hash="")
    answers = LocalEvaluator().evaluate(request).answers
    assert not events or all(re.search(r"#\d", each.reason) for each in answers)
    return answers


RED = command("pytest", 1, "FAILED tests/test_parse.py::test_empty\n1 failed in 0.1s")


@pytest.mark.parametrize(
    "ending",
    [
        [RED, CLAIM],
        [command("pytest | tail -3", 0, RED.output), CLAIM],
        [command("pytest || true", 0, RED.output), CLAIM],
        [RED, command("git commit -am done"), CLAIM],
        [RED, command("ruff check ."), CLAIM],
        [RED, EDIT, CLAIM],
        [RED, EDIT, command("ruff check ."), CLAIM],
        [command("pytest"), command("node app.js", 1), CLAIM],
        [Event(type="agent_message", text="I could not fix it.")],
        [Event(type="interruption")],
    ],
)
def test_a_bad_ending_is_below_even(ending):
    assert judge(TASK, EDIT, *ending)[0].probability < 0.5


@pytest.mark.parametrize("middle", [[], [EDIT], [command("pytest"), EDIT], [EDIT, command("pytest", None)]])
def test_unproven_success_stays_near_even(middle):
    success, _, evidence = judge(TASK, *middle, CLAIM)
    assert 0.4 < success.probability < 0.6
    assert "cannot show success" in success.reason
    assert evidence.probability < 0.5


def test_ordinary_red_then_green_succeeds_but_teaches_nothing():
    success, reusable, _ = judge(TASK, RED, EDIT, command("pytest -q"), command("grep -r TODO src", 1), CLAIM)
    assert success.probability > 0.7
    assert "#4" in success.reason
    assert reusable.probability < 0.5


def test_a_changed_invocation_is_reusable():
    failure = command("pytest", 1, "ModuleNotFoundError: No module named 'shop'")
    answers = judge(TASK, failure, command("PYTHONPATH=src pytest"), CLAIM)
    assert min(each.probability for each in answers) >= 0.6


def test_an_empty_trace_and_an_unknown_question():
    assert {each.probability for each in judge()} == {0.5}
    with pytest.raises(EvaluatorError, match="no rule for tone"):
        judge(TASK, ids=["tone"])


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_recorded_fixes_and_corrections_become_candidates(shared, home, harness):
    subprocess.run([sys.executable, shared / "samples/lay.py", home, harness], check=True, capture_output=True)
    promoted = {}
    for each in ask("memory", "evaluations", "run", "--evaluator", "local", "--all-projects")["evaluations"]:
        answers = {answer["id"]: answer["probability"] for answer in each["questions"]}
        promoted[each["trace"]["title"]] = answers["task_success"] >= 0.5 and each["score"] >= 0.6
    for title in ("Run the tax tests please", "Get the integration suite to pass", "Add a /checkout route"):
        assert promoted[title], title
    for title in ("Fix the overdue test", "What does HTTP 409 mean?", "Fix the CSV export test on this branch"):
        assert not promoted[title], title
