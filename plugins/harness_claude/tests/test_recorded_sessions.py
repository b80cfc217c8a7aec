"""Files written by the real program against a scripted model, compared with the script."""

import json
import posixpath
from pathlib import Path

import pytest
from beacon_harness_claude import ClaudeCodeNormalizer

from beacon_core import Event, Source
from beacon_core.testing import read_history

FIXTURES = Path(__file__).parent / "fixtures"
SESSIONS = [
    pytest.param(folder, expected["version"].split()[0], session, id=f"{folder.name}-{session['scenario']}")
    for folder in sorted(FIXTURES.iterdir())
    for expected in [json.loads((folder / "expected.json").read_text())]
    for session in expected["sessions"]
]


def keys(path):
    return [item.key for item in ClaudeCodeNormalizer().read(Source.of(path)) if isinstance(item, Event)]


@pytest.mark.parametrize(("folder", "version", "expected"), SESSIONS)
def test_a_recorded_session_matches_its_script(folder, version, expected):
    history = read_history(ClaudeCodeNormalizer(), folder / "projects")
    info, events = history.traces[expected["id"]].info, history.events[expected["id"]]
    if parent := expected.get("forked_from"):
        path = folder / expected["file"]
        copies = set(keys(path.with_stem(parent)))
        assert copies < set(keys(path))
        events = [event for event, key in zip(events, keys(path), strict=True) if key not in copies]

    def of(kind):
        return [event for event in events if event.type == kind]

    def edited(status):
        paths = (posixpath.relpath(event.path, info.cwd) for event in of("file") if event.status == status)
        return list(dict.fromkeys(paths))

    assert history.skipped == []
    assert (info.cwd, info.harness_version) == (expected["cwd"], version)
    assert info.model.startswith("claude-")
    assert info.branch
    assert info.worktree == (expected["cwd"] != expected["project"])
    assert (info.parent_id, info.forked_from) == (expected.get("parent", ""), parent or "")
    assert [event.text for event in of("user_message")] == expected["user_prompts"]
    assert "".join(event.text for event in of("task")) == expected.get("task_from_parent", "")
    slash_commands = [event.text for event in of("session") if event.text.startswith("/")]
    assert [text for text in slash_commands if text != "/exit"] == expected["user_slash_commands"]
    assert [event.command for event in of("command") if event.by_user] == expected["user_shell_commands"]
    statuses = {True: "failed", False: "ok", None: "interrupted"}
    assert [(event.command, event.exit_code, event.status) for event in of("command") if not event.by_user] == [
        (each["command"], each["exit_code"], statuses[each["failed"]]) for each in expected["commands"]
    ]
    assert (edited("ok"), edited("failed")) == (expected["files_edited"], expected["failed_edits"])
    assert [(event.server, event.tool, json.loads(event.arguments), event.status) for event in of("mcp")] == [
        (each["server"], each["tool"], each["arguments"], statuses[each["failed"]]) for each in expected["mcp_calls"]
    ]


@pytest.mark.parametrize("name", ["current", "older"])
def test_there_is_no_trace_beyond_the_scripted_ones(name):
    expected = json.loads((FIXTURES / name / "expected.json").read_text())
    history = read_history(ClaudeCodeNormalizer(), FIXTURES / name)
    assert history.traces.keys() == {session["id"] for session in expected["sessions"]}


def test_a_polled_background_command_holds_what_it_printed():
    events = read_history(ClaudeCodeNormalizer(), FIXTURES / "current").events
    [failed] = [event for each in events.values() for event in each if event.exit_code == 3]
    assert failed.output == "starting integration suite\ncase 1 ok\nerror: INVOICE_DB is not set"
