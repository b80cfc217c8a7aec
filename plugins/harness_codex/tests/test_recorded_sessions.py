"""Rollouts that the real Codex wrote against a scripted model, and other people's."""

import json
import posixpath
from pathlib import Path

import pytest
from beacon_harness_codex import CodexNormalizer

from beacon_core import read_jsonl
from beacon_core.testing import read_history

FIXTURES = Path(__file__).parent / "fixtures"
SESSIONS = [
    pytest.param(folder, expected["version"], session, id=f"{folder.name}-{session['scenario']}")
    for folder in (FIXTURES / "current", FIXTURES / "older")
    for expected in [json.loads((folder / "expected.json").read_text())]
    for session in expected["sessions"]
]
STATUSES = {True: "failed", False: "ok", None: "interrupted"}


def scenario(name):
    folder, _, session = next(each.values for each in SESSIONS if each.id == name)
    return read_history(CodexNormalizer(), folder / session["file"]).events[session["id"]]


@pytest.mark.parametrize(("folder", "version", "expected"), SESSIONS)
def test_a_recorded_session_reads_as_it_was_scripted(folder, version, expected):
    history = read_history(CodexNormalizer(), folder)
    trace, events = history.traces[expected["id"]], history.events[expected["id"]]

    def of(kind):
        return [event for event in events if event.type == kind]

    def edited(status):
        paths = (posixpath.relpath(e.path, expected["cwd"]) for e in of("file") if e.status == status)
        return list(paths)

    assert history.skipped == []
    assert trace.info.cwd == expected["cwd"]
    assert trace.info.harness_version == version.split()[-1]
    assert trace.info.remote_url.endswith(posixpath.basename(expected["project"]) + ".git")
    assert trace.info.branch == ("topic" if expected["scenario"] == "worktree" else "main")
    assert trace.info.model.startswith("gpt-")
    assert trace.info.parent_id == expected.get("parent", "")
    assert trace.info.forked_from == expected.get("forked_from", "")
    assert [e.text for e in of("user_message")] == expected["user_prompts"]
    assert [e.text for e in of("task")] == [task for task in [expected.get("task_from_parent")] if task]
    assert [e.command for e in of("command") if e.by_user] == expected["user_shell_commands"]
    assert [(e.command, e.exit_code, e.status) for e in of("command") if not e.by_user] == [
        (each["command"], each["exit_code"], STATUSES[each["failed"]]) for each in expected["commands"]
    ]
    assert edited("ok") == expected["files_edited"]
    assert edited("failed") == expected["failed_edits"]
    assert len(of("file")) == len(expected["files_edited"] + expected["failed_edits"])
    assert [(e.server, e.tool, json.loads(e.arguments), e.status) for e in of("mcp")] == [
        (each["server"], each["tool"], each["arguments"], STATUSES[each["failed"]]) for each in expected["mcp_calls"]
    ]
    assert len(of("interruption")) == (expected["scenario"] == "interactive-interrupt")
    assert all(event.timestamp for event in events)


@pytest.mark.parametrize("name", ["current-fix", "older-fix"])
def test_each_message_counts_once_and_output_has_no_header(name):
    events = scenario(name)
    assert [event.type for event in events] == [
        "user_message", "agent_reasoning", "agent_message", "command", "command", "file", "command",
        "agent_message",
    ]  # fmt: skip
    assert events[3].output.startswith("F\n====")
    assert events[4].output == ""


def test_a_compaction_is_one_note_and_repeats_nothing():
    events = scenario("current-interactive-compaction")
    assert [e.text for e in events if e.type == "session"] == ["Context compacted"]
    assert sum(e.type == "agent_message" for e in events) == 4


def test_a_polled_command_has_its_whole_output():
    failed = next(e for e in scenario("current-long-running") if e.type == "command")
    assert failed.output == "starting integration suite\ncase 1 ok\nerror: INVOICE_DB is not set\n"


def test_every_real_rollout_loads_with_the_persons_first_prompt_as_title(shared):
    paths = sorted((shared / "corpus/interactive/codex").rglob("*.jsonl*"))
    assert paths
    for path in paths:
        history = read_history(CodexNormalizer(), path)
        ((session, trace),) = history.traces.items()
        prompts = [e.text for e in history.events[session] if e.type in ("user_message", "task")]
        shown = [p["message"] for p in read_jsonl(path, _user_message_payloads)]
        first = next(text for text in shown if not text.startswith("Generate a file named AGENTS.md"))

        assert history.skipped == []
        assert first.strip().endswith(prompts[0][-40:])
        assert " ".join(prompts[0].split()).startswith(trace.title[:40].rstrip())
        assert len(prompts) <= len(shown)
        assert not [text for text in prompts if text.startswith(("<", "# ", "Review the current code changes"))]


def _user_message_payloads(record):
    return [record["payload"]] if record["payload"].get("type") == "user_message" else []
