"""Whole histories, through the CLI."""

from pathlib import Path

import pytest
import recordings
from beacon_harness_cursor import CursorNormalizer
from support import ask

from beacon_core import testing

CASES = Path(__file__).parent / "fixtures" / "cases"
PYTHONPATH_LESSON = "Set `PYTHONPATH=src` when running `pytest`"


def events(chat):
    return ask("endpoint", "traces", "show", f"session:cursor:{chat}")["events"]


def outline(chat):
    return [
        (each["command"]["command"], each["command"].get("exit_code")) if "command" in each else each["type"]
        for each in events(chat)
    ]


def projects():
    traces = ask("endpoint", "traces", "list")["traces"]
    return {each["session"]["id"]: each.get("project", {}).get("path") for each in traces}


def suggestions():
    return [each["title"] for each in ask("memory", "suggest", "--all-projects")["suggestions"]]


def test_an_aborted_turn_is_an_interruption(home):
    recordings.lay(CASES / "aborted-turn", home)
    assert outline("chat-1")[2] == "interruption"


def test_a_chat_with_chunked_headers_is_read(home):
    recordings.lay(CASES / "chunked-headers", home)
    assert projects() == {"old-chat": "/home/dev/shop", "new-chat": "/home/dev/shop"}
    assert outline("new-chat") == ["user_message", ("pytest -q", 2), ("PYTHONPATH=src pytest -q", 0), "agent_message"]
    assert suggestions() == [PYTHONPATH_LESSON]


@pytest.mark.parametrize(
    ("chat", "typed", "notes"), [("ide-chat", "Plan a cart", [4, 6]), ("cli-chat", "Start the build", [3, 5])]
)
def test_cursors_own_messages_are_notes_that_keep_their_numbers(home, chat, typed, notes):
    recordings.lay(CASES / "injected-prompts", home)
    assert [each["title"] for each in events(chat) if each["type"] == "user_message"] == [typed]
    assert [each["number"] for each in events(chat) if each["type"] == "session"] == notes


def test_a_window_with_several_roots_and_a_removed_worktree_belong_to_their_repository(home):
    recordings.lay(CASES / "project", home)
    assert projects() == dict.fromkeys(("main-chat", "multi-root", "worktree-chat"), "/home/dev/shop")
    assert len(ask("memory", "projects")["projects"]) == 1


def test_a_summarised_store_keeps_its_earlier_events(home):
    recordings.lay(CASES / "summarised-store", home)
    before = ["user_message", ("pytest -q", 2), ("PYTHONPATH=src pytest -q", 0)]
    assert outline("chat-1") == [*before, "session", "user_message", ("ls", 0)]
    assert suggestions() == [PYTHONPATH_LESSON]


def test_cursor_data_dir_moves_the_transcripts(home, monkeypatch):
    recordings.lay(CASES / "aborted-turn" / ".cursor", home / "data")
    (home / "data/projects/home-dev-shop/mcps").mkdir()
    (home / "data/projects/home-dev-shop/mcps/INSTRUCTIONS.txt").write_text("Not a chat.")
    assert projects() == {}
    monkeypatch.setenv("CURSOR_DATA_DIR", str(home / "data"))
    assert projects() == {"chat-1": "/home/dev/shop"}
    assert testing.read_history(CursorNormalizer(), home / "data/projects").skipped == []


def test_conformance(home):
    for name in ("chunked-headers", "summarised-store", "aborted-turn"):
        recordings.lay(CASES / name, home)
    testing.check_normalizer(CursorNormalizer(), home, examples=15)
