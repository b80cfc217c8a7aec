"""Files in `agent-transcripts`."""

import json
import os
from pathlib import Path

import pytest
from beacon_harness_cursor import CursorNormalizer
from support import ask

from beacon_core import testing

TIME = "<timestamp>Tuesday, Dec 1, 2026, 10:00 AM (UTC)</timestamp>\n"


def write(name, *records):
    path = Path.home() / ".cursor/projects/home-dev-shop/agent-transcripts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in records))
    return path


def message(role, text):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}]}}


def prompt(text, before=""):
    return message("user", f"{before}<user_query>\n{text}\n</user_query>")


def read(path):
    return testing.read_history(CursorNormalizer(), path)


def titles(chat):
    return [each["title"] for each in ask("endpoint", "traces", "show", f"session:cursor:{chat}")["events"]]


@pytest.mark.parametrize(
    ("record", "kinds"),
    [
        (prompt("Execute the selected diff-tab commit action.", "Stage the changes.\n"), ["session"]),
        (prompt("Perform any necessary follow-up actions in response to the subagent completion above."), ["session"]),
        (prompt("Implement the following to-dos from the plan (the plan is attached for you)."), ["session"]),
        (message("user", "Your previous response was interrupted. Continue from where you left off."), ["session"]),
        (message("user", "[Previous conversation summary]:\n<user_query>Use yarn</user_query>"), ["session"]),
        (message("user", "<system-reminder>Be brief.</system-reminder>"), []),
        (message("user", '<attached_files count="1">a.py</attached_files>'), []),
        (prompt('Why does it say "Briefly inform the user about the task result"?'), ["user_message"]),
        (prompt("Implement the plan, but use pnpm"), ["user_message"]),
        (prompt("Use pnpm", "<system_notification>A task ended.</system_notification>\n"), ["user_message"]),
        (message("user", '<div class="cart">why is this red?</div>'), ["user_message"]),
    ],
)
def test_only_the_persons_words_are_a_prompt(record, kinds):
    events = read(write("x.jsonl", prompt("Start"), record)).events["x"]
    assert [each.type for each in events[1:]] == kinds


@pytest.mark.parametrize(
    ("name", "ending", "kinds"),
    [
        ("x.jsonl", {"type": "turn_ended", "status": "error", "error": "User aborted request"}, ["interruption"]),
        ("x.jsonl", {"type": "error", "error": "User aborted/interrupted manually."}, ["interruption"]),
        ("x.jsonl", {"type": "turn_ended", "status": "error", "error": "Connection aborted"}, ["error"]),
        ("x.txt", "Turn ended: aborted.", ["interruption"]),
        ("x.txt", "Turn ended: error: User aborted request", ["interruption"]),
        ("x.txt", "Turn ended: error: Connection aborted", ["error"]),
        ("x.txt", "Turn ended: success.", []),
    ],
)
def test_a_stopped_turn_is_told_from_a_failed_one(name, ending, kinds):
    start = "assistant:\nWorking.\n" if name.endswith("txt") else message("assistant", "Working.")
    first, *rest = read(write(name, start, ending)).events["x"]
    assert (first.text, [each.type for each in rest]) == ("Working.", kinds)


def test_a_text_transcript_records_escalation():
    calls = (f"[Tool call] Shell\n  command: npm ci\n  required_permissions: {each}\n" for each in ("[]", '["all"]'))
    assert [each.escalated for each in read(write("x.txt", "assistant:", *calls)).events["x"]] == [False, True]


def test_a_forked_subagent_keeps_only_its_own_work():
    shared = [prompt("Build it"), message("assistant", "Built.")]
    write("parent/parent.jsonl", *shared, prompt("Ship it"))
    os.utime(write("parent/subagents/fork.jsonl", *shared, prompt("You are the forked subagent")), (1, 1))
    assert (titles("parent"), titles("fork")) == (["Build it", "Built.", "Ship it"], ["You are the forked subagent"])


@pytest.mark.parametrize(
    ("time", "answer", "kept"),
    [(TIME, "Built.", []), (TIME, "It builds.", ["Build it", "It builds."]), ("", "Built.", ["Build it", "Built."])],
)
def test_a_chat_is_a_copy_only_if_its_whole_first_turn_and_time_are_the_same(time, answer, kept):
    os.utime(write("first.jsonl", prompt("Build it", time), message("assistant", "Built.")), (1, 1))
    write("second.jsonl", prompt("Build it", time), message("assistant", answer), prompt("Ship it"))
    assert (titles("first"), titles("second")) == (["Build it", "Built."], [*kept, "Ship it"])


@pytest.mark.parametrize(
    ("record", "reported"),
    [
        (message("user", "<user_request>Build it</user_request>"), 1),
        (message("human", "Build it"), 1),
        ({"type": "metadata", "metadata": {"overview": "Nothing yet."}}, 0),
    ],
)
def test_messages_that_give_no_event_are_reported(record, reported):
    history = read(write("x.jsonl", record, {"type": "turn_ended", "status": "success"}))
    assert (history.traces, len(history.skipped)) == ({}, reported)
