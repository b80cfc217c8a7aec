"""What one real agent learns reaches the other. Only the model is scripted."""

import json
import shlex
from pathlib import Path

import pytest
from real_agents import Claude, Codex, OpenCode, Pi
from scripted_model import text_of
from support import ask, git, repository

SKILLS = ("beacon-memory-recall", "beacon-memory-distill", "beacon-memory-promote")
BROKEN = "python3 -m unittest tests.test_tax"
FIXED = f"PYTHONPATH=src {BROKEN}"
ADVICE = "PYTHONPATH=src python3 -m unittest"
ERROR = "ModuleNotFoundError: No module named 'invoice'"
# Later agents are told nothing of the fix, so it can reach them only through Beacon.
TASK = f"The unit tests fail with {ERROR}"
FILES = {
    "src/invoice.py": "def tax(cents):\n    return cents // 5\n",
    "tests/test_tax.py": """\
import unittest

from invoice import tax


class Tax(unittest.TestCase):
    def test_a_fifth(self):
        self.assertEqual(tax(100), 20)
""",
}


@pytest.fixture
def project(monkeypatch):
    folder = repository("invoice-api")
    for name, text in FILES.items():
        (folder / name).parent.mkdir()
        (folder / name).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Add tax")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def claude(model, project):
    return Claude(model, project)


@pytest.fixture
def codex(model, project):
    return Codex(model, project)


def stumble(agent):
    """The agent hits the error and fixes it, and Beacon's suggestion is taken into review."""
    failed, passed = agent.work("Run the tax tests", agent.shell(BROKEN), agent.shell(FIXED)).results
    assert ERROR in failed
    assert "Ran 1 test" in passed
    assert "OK" in passed
    [suggestion] = ask("memory", "suggest")["suggestions"]
    return ask("memory", "candidates", "create", "--suggestion", suggestion["id"])


def approve(candidate):
    memory = ask("memory", "candidates", "approve", candidate["id"])["memory"]
    assert ADVICE in memory["body"]
    return memory


def payload(result):
    """The JSON in a tool's result, without the harness's lines around it."""
    assert "{" in result, result
    return json.JSONDecoder().raw_decode(result, result.index("{"))[0]


def assert_serves(reply, memory):
    [entry] = reply["context"]
    assert (entry["id"], entry["body"], entry["match"]) == (memory["id"], memory["body"], "strong")


def test_what_codex_learned_reaches_claude_code_once_approved(codex, claude, project):
    candidate = stumble(codex)
    claude.install_plugin()

    def consult():
        call = claude.mcp("get_memory_context", task=TASK, project=str(project))
        return claude.work(TASK, call)

    assert payload(consult().results[-1])["context"] == []
    memory = approve(candidate)
    turn = consult()
    assert ADVICE not in turn.opening
    assert_serves(payload(turn.results[-1]), memory)
    for skill in SKILLS:
        assert f"beacon:{skill}" in turn.opening


def test_what_claude_code_learned_reaches_codex_once_it_names_the_project(claude, codex, project):
    memory = approve(stumble(claude))
    codex.install_plugin()
    turn = codex.work(
        TASK,
        codex.mcp("get_memory_context", task=TASK),
        codex.mcp("get_memory_context", task=TASK, project=str(project)),
    )
    unnamed, named = map(payload, turn.results)
    assert unnamed["isError"]
    assert "call again with `project`" in text_of(unnamed)
    assert ADVICE not in turn.opening + text_of(unnamed)
    assert_serves(named["structuredContent"], memory)
    for skill in SKILLS:
        assert f"beacon:{skill}" in turn.opening


def test_codex_sandbox_allows_recall_and_a_refused_write_is_explained(codex, project):
    candidate = stumble(codex)

    def in_sandbox(*arguments):
        [result] = codex.work(TASK, codex.shell(shlex.join(["beacon", "memory", *arguments]))).results
        done = payload(result)
        assert "Traceback" not in done["output"]
        return done["exit_code"], done["output"]

    code, output = in_sandbox("candidates", "approve", candidate["id"])
    assert code == 1
    assert f"cannot write {Path.home() / '.beacon'}" in output
    assert "outside the sandbox" in output
    assert ask("memory", "candidates", "show", candidate["id"])["state"] == candidate["state"]

    memory = approve(candidate)
    code, output = in_sandbox("recall", TASK)
    assert code == 0, output
    assert memory["title"] in output
    assert ADVICE in output

    code, output = in_sandbox("skills", "install", memory["id"])
    assert code == 1
    assert f"cannot write {project / '.agents'}" in output
    assert "outside the sandbox" in output
    assert not list(project.rglob("SKILL.md"))


def test_both_agents_list_and_load_a_promoted_skill(claude, codex):
    memory = approve(stumble(claude))
    path = Path(ask("memory", "skills", "install", memory["id"])["path"])
    name = path.parent.name

    turn = claude.work(TASK, claude.skill(name))
    assert f"- {name}: " in turn.opening
    assert ADVICE in text_of(turn.requests[-1])

    assert f"{name}/SKILL.md" in codex.work(TASK).opening
    assert ADVICE in codex.work(f"Use ${name}").opening


@pytest.mark.parametrize("harness", [Claude, Codex, OpenCode, Pi])
def test_a_fork_is_not_a_second_meeting_with_the_error(harness, model, project):
    agent = harness(model, project)
    agent.work("Run the tax tests", agent.shell(BROKEN), agent.shell(FIXED))
    [original] = ask("endpoint", "traces", "list")["traces"]
    model.expect("Say more", ())
    agent.fork(original["id"].split(":", 2)[2], "Say more")
    assert {each["title"] for each in ask("endpoint", "traces", "list")["traces"]} == {"Run the tax tests", "Say more"}
    [suggestion] = ask("memory", "suggest")["suggestions"]
    assert suggestion["sessions"] == 1
