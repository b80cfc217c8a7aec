import gzip
import json
from collections import Counter

import pytest
from beacon_harness_atif import AtifNormalizer
from support import ask, run

from beacon_core.testing import read_history

TASK = {"source": "user", "message": "Mend the parser"}


def write(path, *steps, **fields):
    data = json.dumps({"schema_version": "ATIF-v1.4", "session_id": "run", "steps": steps} | fields).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def events(home, *steps):
    write(home / "run.json", *steps)
    history = read_history(AtifNormalizer(), home)
    assert history.skipped == []
    (found,) = history.events.values()
    return found


def converted(name, keystrokes, *contents):
    return {
        "source": "agent",
        "tool_calls": [{"tool_name": name, "arguments": {"keystrokes": keystrokes}}],
        "observation": {"results": [{"content": content} for content in contents]},
    }


def test_standard_results_are_matched_by_id(home):
    step = {
        "source": "agent",
        "timestamp": "2026-03-01T10:00:00Z",
        "reasoning_content": "Test first",
        "message": [{"type": "text", "text": "Looking"}],
        "tool_calls": [
            {"tool_call_id": "a", "function_name": "Bash", "arguments": {"command": "pytest"}},
            {"tool_call_id": "b", "function_name": "shell", "arguments": {"command": ["bash", "-lc", "make all"]}},
        ],
        "observation": {
            "results": [{"source_call_id": "b", "content": "built"}, {"source_call_id": "a", "content": "Exit code 2"}]
        },
    }
    found = events(home, {"source": "system", "message": "Be helpful"}, TASK, step)
    assert [(e.type, e.text or e.command, e.status, e.exit_code) for e in found] == [
        ("user_message", "Mend the parser", "unknown", None),
        ("agent_reasoning", "Test first", "unknown", None),
        ("agent_message", "Looking", "unknown", None),
        ("command", "pytest", "failed", 2),
        ("command", "make all", "unknown", None),
    ]
    assert found[-1].timestamp.startswith("2026-03-01T10:00:00")


@pytest.mark.parametrize(
    ("content", "status", "code", "output"),
    [
        ("(exit code 0) built (twice) ", "ok", 0, "built (twice)"),
        ("(exit code 127\nA hint.) no make", "failed", 127, "no make"),
        ("(exit code 124 (timed out after 9s)) half", "failed", 124, "half\n(timed out after 9s)"),
        ('{"returncode": 3, "output_head": "a", "output_tail": "z"}', "failed", 3, "a\n[...]\nz"),
        ('{"returncode": -1, "exception_info": "timed out"}', "failed", None, "timed out"),
        ('{"returncode": -1, "exception_info": "was not executed"}', "unknown", None, "was not executed"),
        ("the log mentions Exit code 1", "unknown", None, "the log mentions Exit code 1"),
    ],
)
def test_outcomes(home, content, status, code, output):
    (event,) = events(home, converted("bash", "make", content))
    assert (event.status, event.exit_code, event.output.strip()) == (status, code, output)


def test_a_background_command_gets_its_later_exit_code(home):
    start = converted("bash_run", "make", "(Background shell started with ID: bg_1. Poll it.)")
    poll = converted("bash_background_output", '[bash_background_output] {"shell_id":"bg_1"}', "(exit code 2) broke")
    assert events(home, start)[0].status == "unknown"
    assert events(home, start, poll)[0].exit_code == 2


def test_edits_are_file_events_even_when_cut_off(home):
    found = events(
        home,
        converted("write", '[write] {"file_path":"a.py","content":"one\\ntw\\', "File written to a.py"),
        converted("edit", '[edit] {"file_path":"a.py","old_string":"x","new_string":"y"}', "Error: no match"),
        converted("apply_patch", "[apply_patch] *** Begin Patch\n*** Delete File: b.py\n*** End Patch"),
    )
    assert [(e.type, e.path, e.operation, e.diff, e.status) for e in found] == [
        ("file", "a.py", "create", "+one\n+tw", "ok"),
        ("file", "a.py", "modify", "-x\n+y", "failed"),
        ("file", "b.py", "delete", "", "unknown"),
    ]


def test_the_task_loses_its_template(home):
    message = "Please solve this issue: Mend it\n\nYou can execute bash commands and edit files, and so on."
    assert events(home, {"source": "user", "message": message})[0].text == "Mend it"


def test_bad_files_and_steps_are_reported_and_the_rest_is_read(home):
    write(home / "run.json", 7, {"source": "agent", "tool_calls": [None]}, TASK)
    for name, text in {"list": "[]", "job": '{"steps": [{"run": "make"}]}', "cut": '{"steps": ['}.items():
        (home / f"{name}.json").write_text(text)
    history = read_history(AtifNormalizer(), home)
    assert [trace.title for trace in history.traces.values()] == ["Mend the parser"]
    assert {each.path for each in history.skipped} == set(map(str, home.glob("*.json")))


def test_files_with_missing_or_repeated_ids_are_distinct_traces(home):
    (folder := home / "runs").mkdir()
    for name, session in {"a.json": "same", "b.json.gz": "same", "c.json": None, "d.json": None}.items():
        write(folder / name, TASK, session_id=session)
    (folder / "config.json").write_text("{}")
    run("endpoint", "sync", "--harness", "atif", "--path", folder)
    assert ask("endpoint", "traces", "list")["total_matched"] == 4


def test_published_runs(shared):
    folder = shared / "corpus/labelled"
    history = read_history(AtifNormalizer(), folder)
    assert history.skipped == []
    assert len(history.traces) == len(list(folder.rglob("*.json.gz")))
    for first, *_ in history.events.values():
        assert first.type == "user_message"
        assert "Recommended Workflow" not in first.text
    seen = Counter((event.type, event.status) for found in history.events.values() for event in found)
    assert seen["command", "ok"] > seen["command", "failed"] > seen["command", "unknown"] > 0
    assert seen["file", "ok"] > seen["file", "unknown"]


def test_copied_steps_are_left_out_and_reminders_are_notes(home):
    reminder = {"source": "user", "message": "<system-reminder>Always test.</system-reminder>"}
    found = events(home, TASK | {"is_copied_context": True}, reminder)
    assert [each.type for each in found] == ["session"]


def test_steps_of_an_unknown_shape_are_reported(home):
    steps = [TASK | {"source": "human"}, {"source": "user", "body": "x"}, TASK | {"message": [{"type": "text"}]}]
    write(home / "run.json", *steps)
    assert len(read_history(AtifNormalizer(), home).skipped) == 3


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("PowerShell", {"command": "dir", "dangerouslyDisableSandbox": True}, ("powershell", True)),
        ("shell", {"command": ["pwsh", "-NoProfile", "-Command", "dir"]}, ("powershell", False)),
        ("exec_command", {"cmd": "dir", "shell": "cmd", "sandbox_permissions": "require_escalated"}, ("cmd", True)),
    ],
)
def test_commands_name_their_shell_and_whether_they_left_the_sandbox(home, name, arguments, expected):
    [event] = events(home, {"source": "agent", "tool_calls": [{"function_name": name, "arguments": arguments}]})
    assert (event.command, event.shell, event.escalated) == ("dir", *expected)
