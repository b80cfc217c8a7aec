"""When the real CLIs show a model a pinned lesson that is about some files."""

import re

import pytest
from real_agents import Claude, Codex, Copilot
from scripted_model import text_of
from support import ask, repository, run

ADVICE = "Amounts are whole quinces."
OTHERS = ["web/a.py", "lib/billing/a.py"]


@pytest.fixture
def project(monkeypatch):
    monkeypatch.chdir(folder := repository())
    for name in ("billing/a.py", "app/(tabs)/[id]/a.ts", *OTHERS):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("Code.\n")
    return folder


def pin(glob):
    words = ("--kind", "convention", "--title", "Money", "--body", ADVICE, "--path", glob)
    candidate = ask("memory", "candidates", "create", *words)["id"]
    run("memory", "pin", ask("memory", "candidates", "approve", candidate)["memory"]["id"], "--yes")


@pytest.mark.parametrize(
    ("glob", "name"), [("billing/**", "billing/a.py"), ("app/(tabs)/[id]", "app/(tabs)/[id]/a.ts")]
)
@pytest.mark.parametrize("harnesses", [[Claude], [Copilot], [Copilot, Claude]])
def test_a_scoped_lesson_arrives_once_for_its_files_and_not_for_others(model, project, harnesses, glob, name):
    agent, *_ = [harness(model, project) for harness in harnesses]
    pin(glob)
    assert (project / ".github").exists() == (harnesses == [Copilot])

    turn = agent.work("Look around", *map(agent.read, (*OTHERS, name)))
    assert [text_of(request).count(ADVICE) for request in turn.requests] == [0, 0, 0, 1]


def test_codex_is_pointed_at_the_committed_lesson(model, project):
    codex = Codex(model, project)
    pin("billing/**")

    opening = codex.work("Say hello").opening
    assert ADVICE not in opening
    [name] = re.findall(r"Before working on `billing/\*\*`, read `(.+?)`", opening)
    [result] = codex.work("Follow it", codex.shell(f"cat {name}")).results
    assert ADVICE in result
