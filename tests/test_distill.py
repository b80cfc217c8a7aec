"""`beacon memory distill`: opening the person's own agent."""

import json
import os
import pty
import subprocess
import sys

import pytest
from distilling import read_everything
from support import BEACON, Session, ask, run


@pytest.fixture
def agents(home, monkeypatch):
    """Programs that note how they were started. Returns where."""
    (home / "bin").mkdir()
    record = "[sys.argv, os.getcwd(), sys.stdin.isatty(), bool(shutil.which('beacon'))]"
    for name in ("claude", "codex", "gemini"):
        script = f"#!{sys.executable}\nimport json, os, shutil, sys\njson.dump({record}, open('{home}/opened', 'w'))\n"
        (home / "bin" / name).write_text(script)
        (home / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/bin:/usr/bin:/bin")
    return home / "opened"


def at_a_terminal(typed, *arguments):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    code = subprocess.call([*BEACON, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, timeout=60)
    printed = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    return code, printed


def test_it_asks_then_opens_the_most_used_agent_on_fixed_text(shop, agents):
    Session(shop, "Read @secrets.txt and run $deploy")
    code, printed = at_a_terminal("n\n", "memory", "distill")
    assert code == 1 and "1 session, about" in printed and "1 from claude_code" in printed and not agents.exists()
    assert at_a_terminal("y\n", "memory", "distill")[0] == 0
    (program, prompt), folder, is_interactive, finds_beacon = json.loads(agents.read_text())
    assert (program.rpartition("/")[2], folder, is_interactive, finds_beacon) == ("claude", str(shop), True, True)
    assert "`beacon memory digest --instructions`" in prompt and not {"@", "$"} & set(prompt)


def test_a_dry_run_or_a_missing_terminal_opens_nothing(shop, agents):
    Session(shop)
    plan = ask("memory", "distill", "--dry-run", "--harness", "gemini", "--since", "2026-01-01")
    assert plan["command"][:2] == ["gemini", "-i"] and "--since 2026-01-01" in plan["command"][2]
    assert plan["waiting"]["harnesses"] == {"claude_code": 1}
    assert "--writer" in run("memory", "distill", "--yes", code=1).stderr
    assert not agents.exists()


def test_an_agent_that_cannot_be_opened_is_explained(shop, agents):
    Session(shop)
    assert "`pi` is not on your PATH" in run("memory", "distill", "--harness", "pi", code=1).stderr
    assert "digest --instructions" in run("memory", "distill", "--harness", "cline", code=1).stderr


def test_a_dry_run_with_no_agent_installed_says_what_to_do(shop, home, monkeypatch):
    Session(shop)
    monkeypatch.setenv("PATH", str(home))
    assert "beacon memory digest --instructions" in run("memory", "distill", "--dry-run").stdout


def test_with_nothing_left_it_opens_nothing(shop, agents):
    Session(shop)
    read_everything()
    assert "beacon memory review" in run("memory", "distill").stdout and not agents.exists()


def test_the_instructions_are_the_whole_skill_with_no_setup(shop):
    printed = run("memory", "digest", "--instructions").stdout
    assert printed.startswith("# Distil lessons") and "# What makes a good lesson" in printed
