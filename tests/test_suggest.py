import json
import os
import pty
import select
import subprocess
import termios

import pytest
from mining import as_subagent
from support import BEACON, ROOT, Session, ask, lay_recordings, remember, run

MISSING = "ModuleNotFoundError: No module named 'shop'"


def stumble(folder, error=MISSING, fix="PYTHONPATH=src", **options):
    return Session(folder, **options).command("pytest", error, 1).command(f"{fix} pytest", "2 passed")


def suggestions(*flags):
    return ask("memory", "suggest", *flags)["suggestions"]


def test_recorded_changed_commands_are_suggested_once_across_harnesses():
    lay_recordings("claude", "codex")
    scenarios = {
        each["id"]: each["scenario"]
        for path in ROOT.glob("plugins/harness_c[lo][ad]*/tests/fixtures/current/expected.json")
        for each in json.loads(path.read_text())["sessions"]
    }
    found = suggestions("--all-projects")
    cited = {scenarios[each["trace_id"].split(":")[2]] for suggestion in found for each in suggestion["evidence"]}
    assert "fix-command" in cited
    assert not cited & {"fix", "failed", "trivial", "fork", "worktree", "correction"}
    assert {(each["sessions"], *each["harnesses"]) for each in found} == {(2, "claude_code", "codex_cli")}


def test_what_recurs_ranks_first_and_other_projects_stay_out(shop, home):
    stumble(shop, MISSING.replace("shop", "once"), "PYTHONPATH=lib")
    stumble(shop), stumble(shop), stumble(home / "blog")
    assert [each["sessions"] for each in suggestions()] == [2, 1]
    assert len(suggestions("--all-projects")) == 3
    assert not (home / ".beacon/endpoint/memory.db").exists()


def test_a_subagents_failure_counts_with_its_parent_and_is_forgotten_with_its_trace(shop):
    child = Session(shop, "Run the tests", name="child").command("pytest", MISSING, 1)
    parent = Session(shop, name="parent")
    parent.command("pytest", MISSING, 1).command("PYTHONPATH=src pytest")
    as_subagent(child, of="parent")
    [found] = suggestions()
    assert [each["trace_id"] for each in found["evidence"]] == [parent.id, "session:claude_code:agent-child"]
    assert found["sessions"] == 1
    run("endpoint", "traces", "forget", "agent-child", "--yes")
    assert [each["trace_id"] for each in suggestions()[0]["evidence"]] == [parent.id]


@pytest.mark.parametrize("decision", [("candidates", "approve"), ("candidates", "reject"), ("forget", "--yes")])
def test_what_was_decided_does_not_come_back(shop, decision):
    stumble(shop)
    candidate = ask("memory", "candidates", "create", "--suggestion", suggestions()[0]["id"][:16], "--title", "Mine")
    assert [each["status"] for each in candidate["evidence"][0]["excerpts"]] == ["failed", "ok"]
    run("memory", *decision, candidate["id"])
    stumble(shop, fix="PYTHONPATH=./src")
    assert f"No suggestions from 2 sessions (claude_code) in {shop}; 1 already" in run("memory", "suggest").stdout


def test_with_suggestions_or_none_it_points_to_distilling(shop):
    Session(shop)
    assert "`beacon memory distill`" in run("memory", "suggest").stdout
    stumble(shop)
    assert "`beacon memory distill`" in run("memory", "suggest").stderr


def test_a_private_value_that_cured_an_error_reaches_no_file_that_is_shared(shop):
    value = " ".join(["otter"] * 11) + " zebra"
    Session(shop).command("make deploy", "error: WALLET must be set", 1).command(f'WALLET="{value}" make deploy')
    candidate = ask("memory", "candidates", "create", "--suggestion", suggestions()[0]["id"])
    memory = ask("memory", "candidates", "approve", candidate["id"])["memory"]
    run("memory", "pin", memory["id"], "--yes")
    run("memory", "export")
    written = "".join(f"{path} {path.read_text()}" for path in shop.rglob("*.md"))
    assert "Set `WALLET` when running `make deploy`" in written and "zebra" not in written


def test_a_lesson_written_by_hand_for_the_same_error_covers_it(shop):
    remember(stumble(shop), "Write commit subjects in the imperative", "It reads better.")
    assert len(suggestions()) == 1
    remember(stumble(shop), "Mind the import path", "It lives in src.")
    assert suggestions() == []


def review(*keys):
    """Press each key once the menu is showing, and return all that was drawn."""
    ours, theirs = pty.openpty()
    screen = b""
    command = ["timeout", "60", *BEACON, "memory", "review"]  # A screen that waits for another key fails the test.
    size = os.environ | {"COLUMNS": "80", "LINES": "24"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=size) as process:
        for number, key in enumerate(keys, 1):
            # Keys typed before the terminal is raw are discarded, by design.
            while screen.count(b"[q]") < number or termios.tcgetattr(ours)[3] & termios.ICANON:
                assert process.poll() is None, screen
                screen += os.read(ours, 65536) if select.select([ours], [], [], 0.02)[0] else b""
            os.write(ours, key.encode())
        while process.poll() is None or select.select([ours], [], [], 0)[0]:
            screen += os.read(ours, 65536) if select.select([ours], [], [], 0.02)[0] else b""
    os.close(ours), os.close(theirs)
    assert process.returncode == 0, screen
    return screen.decode()


def test_one_key_takes_raw_history_to_a_recallable_lesson(shop):
    stumble(shop, prompt="[bold]markup[/nothing]")
    assert "[bold]markup[/nothing]" in review("s")
    assert ask("memory", "candidates", "list") == []
    assert "1 approved" in review("a")
    assert "PYTHONPATH" in ask("memory", "recall", MISSING)["context"][0]["title"]


def test_editing_changes_the_memory_only_once_it_is_approved(monkeypatch, shop):
    stumble(shop)
    monkeypatch.setenv("EDITOR", "sed -i s/^title:.*/title:Edited/")
    review("e", "q")
    assert ask("memory", "list") == []
    review("e", "a")
    assert ask("memory", "list")[0]["title"] == "Edited"
    assert "PYTHONPATH" in ask("memory", "candidates", "list")[0]["title"]


@pytest.mark.parametrize(("keys", "live"), [("u1n", "Set `PYTHONPATH"), ("u1o", "Old"), ("r", "Old")])
def test_superseding_and_rejecting(shop, keys, live):
    remember(Session(shop), "Old", "Unrelated words.")
    stumble(shop)
    review(*keys)
    [memory] = ask("memory", "list")
    assert memory["title"].startswith(live)
    assert suggestions() == []


def test_without_a_terminal_review_names_the_scriptable_commands(shop):
    stumble(shop)
    assert "candidates approve" in run("memory", "review", input="a", code=1).stderr
    assert ask("memory", "list") == []
