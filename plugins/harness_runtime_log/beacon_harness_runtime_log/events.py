"""The log's actions as events."""

from attrs import evolve

from beacon_core import Event, Operation, Record, Status, exit_status, json_text, prompt_event, shell_name
from beacon_harness_runtime_log.fields import text, value

STARTS = ("tool.invoked", "tool.started")
_REPLIES = frozenset(("agent.message", "assistant.message", "agent.response", "agent.response.completed", "agent.plan"))
_CALLS = frozenset(("tool", "command", "file", "mcp"))
_LEFT_OUT = frozenset(("session", "approval", "subagent"))
_OPERATIONS: dict[str, Operation] = {
    "create": "create",
    "created": "create",
    "modify": "modify",
    "modified": "modify",
    "delete": "delete",
    "deleted": "delete",
}
# Harnesses submit these as prompts, though nobody typed them.
_INJECTED = ("<task-notification>", "<environment_context>", "<turn_aborted>", "<local-command-", "# AGENTS.md instr")
# On Windows these run every command in PowerShell, whatever they call the tool.
_USE_POWERSHELL = frozenset(("codex_cli", "gemini_cli"))
# These writers mark every failed command, so one that they do not mark has passed.
_MARKS_FAILURES = frozenset((("claude_code", "hook"), ("claude_code", "poll"), ("codex_cli", "poll")))


def event_of(record: Record, action: str, harness: str, method: str) -> Event | None:
    prefix = action.partition(".")[0]
    category = text(record, "event.category") or ("metric" if value(record, "raw.metric_name") else prefix)
    at = record["timestamp"]
    if category == "metric" or prefix in ("endpoint", "telemetry"):
        return None
    if "prompt" in (category, prefix):
        prompt = text(record, "prompt.text").strip()
        typed = prompt and not prompt.startswith(_INJECTED)
        return prompt_event(prompt, timestamp=at) if typed else None
    if "reasoning" in action:
        thought = _said(record, "reasoning") or _said(record, "text")
        return Event(type="agent_reasoning", timestamp=at, text=thought) if thought else None
    if action in _REPLIES:
        reply = _said(record, "text")
        return Event(type="agent_message", timestamp=at, text=reply) if reply else None
    if action == "approval.denied":
        return evolve(_call(record, action, harness), status="denied")
    if category in _CALLS or prefix in _CALLS:
        call = _call(record, action, harness)
        return call if action.startswith(STARTS) else _with_outcome(call, record, action, harness, method)
    if "error" in action or record.get("error"):
        detail = ": ".join(filter(None, (text(record, "message"), text(record, "error.type"))))
        return Event(type="error", timestamp=at, text=detail or action)
    if prefix not in _LEFT_OUT and (text(record, "prompt.text") or _said(record, "text")):
        raise ValueError("its action is unknown, and it holds a message")
    return None


def _said(record: Record, kind: str) -> str:
    """The assistant's parts of one kind. `message` is only a label, so it is no substitute."""
    messages = value(record, "gen_ai.output.messages") or []
    found: list[str] = []
    for message in [messages] if isinstance(messages, str) else messages:
        parts: str | list[Record]
        if isinstance(message, str):
            parts = message
        elif message.get("role", "assistant") == "assistant":
            parts = message.get("parts") or message.get("content") or []
        else:
            continue
        for part in [{"text": parts}] if isinstance(parts, str) else parts:
            if part.get("type", "text") == kind:
                found.append(text(part, "content", "text"))
    return "\n\n".join(filter(None, found)).strip()


def _call(record: Record, action: str, harness: str) -> Event:
    call = Event(type="tool_call", timestamp=record["timestamp"], call_id=text(record, "gen_ai.tool.call.id"))
    if command := text(record, "command.command", "tool.command"):
        cwd, shell = text(record, "session.working_directory"), _shell(record, harness)
        return evolve(call, type="command", command=command, cwd=cwd, shell=shell, escalated=_escalated(record))
    path = text(record, "file.path", "tool.path")
    operation = _OPERATIONS.get(action.removeprefix("file.")) or _OPERATIONS.get(text(record, "file.operation"))
    if path and operation:
        return evolve(call, type="file", path=path, operation=operation, diff=text(record, "file.diff"))
    server = text(record, "mcp.server")
    return evolve(
        call,
        type="mcp" if server or action.startswith("mcp.") else "tool_call",
        server=server,
        tool=text(record, "mcp.tool", "tool.name", "gen_ai.tool.name", "mcp.method.name"),
        path=path,
        arguments=json_text(value(record, "gen_ai.tool.call.arguments")),
    )


def _shell(record: Record, harness: str) -> str:
    if harness in _USE_POWERSHELL and value(record, "endpoint.os") == "windows":
        return "powershell"
    return shell_name(text(record, "tool.name", "gen_ai.tool.name"))


def _escalated(record: Record) -> bool:
    """As Claude Code and Codex ask for it, where the log kept the call's arguments."""
    arguments = value(record, "gen_ai.tool.call.arguments")
    return isinstance(arguments, dict) and (
        arguments.get("dangerouslyDisableSandbox") is True
        or arguments.get("sandbox_permissions") in ("require_escalated", "with_additional_permissions")
    )


def _with_outcome(call: Event, record: Record, action: str, harness: str, method: str) -> Event:
    output = text(record, "command.output") or json_text(value(record, "gen_ai.tool.call.result"))
    call = evolve(call, output=output, exit_code=value(record, "command.exit_code"))
    status: Status = "unknown"
    if action == "tool.failed" or record.get("error"):
        status = "failed"
    elif call.exit_code is not None:
        status = exit_status(call.exit_code)
    elif action == "command.executed":
        if text(record, "severity") == "medium":
            status = "failed"
        elif (harness, method) in _MARKS_FAILURES:
            status = "ok"
    elif call.type != "command" and method != "otlp":
        # OTLP reports a call whether or not it worked.
        ended = action == "tool.completed" or action.startswith("file.") or output
        status = "ok" if ended else "unknown"
    passed = status == "ok" and call.type == "command"
    return evolve(call, status=status, exit_code=0 if passed else call.exit_code or None)
