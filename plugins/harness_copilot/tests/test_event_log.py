import json

import pytest
from beacon_harness_copilot import CopilotNormalizer

from beacon_core import Environment
from beacon_core.testing import read_history

RUNNING = "collecting\n<command with shellId: 7 is still running after 30 seconds. Use read_bash to wait.>"


def record(kind, /, agent=None, **data):
    return {"type": kind, "data": data, "agentId": agent}


def call(name, tool, arguments, content="", agent=None, **outcome):
    return [
        record("tool.execution_start", agent, toolCallId=name, toolName=tool, arguments=arguments),
        record(
            "tool.execution_complete",
            agent,
            toolCallId=name,
            **outcome or {"success": True, "result": {"content": content}},
        ),
    ]


@pytest.fixture
def read(home):
    def read(*records):
        path = home / ".copilot/session-state/s/events.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        start = record("session.start", sessionId="s", context={"cwd": "/shop"})
        path.write_bytes("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in (start, *records)).encode())
        return read_history(CopilotNormalizer(), *CopilotNormalizer().locations(Environment(home=home)))

    return read


@pytest.mark.parametrize("separator", ["\u2028", "\u2029"])
def test_unicode_separators_do_not_end_a_record(read, separator):
    history = read(record("user.message", content=f"one{separator}two"))
    assert history.skipped == []
    assert [each.text.split() for each in history.events["s"]] == [["one", "two"]]


def test_injected_prompts_are_left_out(read):
    history = read(
        record("user.message", content="body", source="skill-deploy"),
        record("user.message", content="go on", isAutopilotContinuation=True),
        record("user.message", content="/deploy now", transformedContent="body"),
    )
    assert [each.text for each in history.events["s"]] == ["/deploy now"]


def test_a_subagent_is_its_own_trace(read):
    start, end = call("t", "task", {"prompt": "look"})
    inner = call("b", "bash", {"command": "make"}, "<exited with exit code 2>", agent="a")
    history = read(start, record("user.message", "a", content="look", source="agent-s"), *inner, end)
    assert [(each.tool, each.status) for each in history.events["s"]] == [("task", "ok")]
    assert [(each.type, each.exit_code) for each in history.events["s:a"]] == [("task", None), ("command", 2)]
    assert (history.traces["s:a"].info.parent_id, history.traces["s:a"].info.cwd) == ("s", "/shop")


POLL = call("p", "read_bash", {"shellId": "7"}, "1 failed\n<shellId: 7 completed with exit code 1>")
DONE = record("system.notification", kind={"type": "shell_completed", "shellId": "7", "exitCode": 0})


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        ([], ("unknown", None, "collecting")),
        (POLL, ("failed", 1, "collecting\n1 failed")),
        ([DONE], ("ok", 0, "collecting")),
        ([*call("k", "stop_bash", {"shellId": "7"}), DONE], ("interrupted", None, "collecting")),
        ([record("session.resume"), *POLL], ("unknown", None, "collecting")),
    ],
)
def test_a_slow_command_gets_its_later_outcome(read, later, outcome):
    event = read(*call("c", "bash", {"command": "pytest"}, RUNNING), *later).events["s"][0]
    assert (event.status, event.exit_code, event.output) == outcome


def test_a_refused_call_is_denied(read):
    start, end = call("c", "bash", {"command": "make"}, success=False, error={"message": "no"})
    refusal = record("permission.completed", toolCallId="c", result={"kind": "denied-interactively-by-user"})
    assert read(start, refusal, end).events["s"][0].status == "denied"


def test_the_persons_own_command(read):
    start, end = call("c", "local_shell", {"command": "make"}, success=False, error={"message": "no rule"})
    [event] = read(start | {"type": "tool.user_requested"}, end).events["s"]
    assert (event.by_user, event.status, event.output) == (True, "failed", "no rule")


def test_patches_and_mcp_calls(read):
    patch, mcp = read(
        *call("a", "apply_patch", "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"),
        record("tool.execution_start", toolCallId="b", toolName="db-ask", mcpServerName="db", mcpToolName="ask"),
    ).events["s"]
    assert (patch.path, patch.operation, patch.status) == ("/shop/a.py", "create", "ok")
    assert (mcp.type, mcp.server, mcp.tool, mcp.status) == ("mcp", "db", "ask", "unknown")


def test_commands_follow_a_change_of_folder(read):
    history = read(record("session.context_changed", cwd="/other"), *call("c", "bash", {"command": "make"}))
    assert (history.traces["s"].info.cwd, history.events["s"][0].cwd) == ("/shop", "/other")


def test_a_malformed_record_is_reported_and_an_unknown_one_is_not(read):
    history = read(record("user.message", content=5), record("model.new"), record("user.message", content="hi"))
    assert [each.line for each in history.skipped] == [2]
    assert history.traces["s"].title == "hi"


def test_the_oldest_format_is_reported_and_artifacts_are_ignored(read, home):
    for name in ("history-session-state/session_1.json", "session-state/s/files/data.jsonl"):
        (home / ".copilot" / name).parent.mkdir(parents=True)
        (home / ".copilot" / name).write_text("[]")
    [skipped] = read().skipped
    assert "0.0.342" in skipped.reason


def test_a_reminder_is_a_note(read):
    history = read(record("user.message", content="<system_notification>The shell ended.</system_notification>"))
    assert [each.type for each in history.events["s"]] == ["session"]


def test_messages_of_an_unknown_shape_are_reported(read):
    history = read(
        record("user.turn", content="lost"),
        record("assistant.message", body="lost"),
        record("user.message", content=[{"value": "lost"}]),
        record("assistant.reasoning", content="repeated"),
        record("system.message", role="system", content="You are"),
    )
    assert [each.line for each in history.skipped] == [2, 3, 4]


def test_commands_name_their_shell_and_whether_they_left_the_sandbox(read):
    history = read(
        record("session.start", sessionId="w", context={"cwd": "C:\\shop"}),
        *call("a", "powershell", {"command": "dir", "requestSandboxBypass": True}),
        record("tool.user_requested", toolCallId="b", toolName="local_shell", arguments={"command": "dir"}),
        *call("c", "bash", {"command": "ls"}),
    )
    found = [(each.shell, each.escalated) for each in history.events["w"]]
    assert found == [("powershell", True), ("powershell", False), ("", False)]
