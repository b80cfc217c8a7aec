"""A tool part, which holds both a call and its result."""

import re
from collections.abc import Iterator
from typing import Any

from beacon_core import (
    EditTool,
    Event,
    PatchTool,
    ReadTool,
    Record,
    ShellTool,
    Status,
    Tool,
    call_events,
    content_text,
    exit_status,
)

# 2.x renamed bash to shell, and filePath to path.
_PATH = ("filePath", "path")
_TOOLS: dict[str, Tool] = {
    "bash": ShellTool(cwd="workdir"),
    "shell": ShellTool(cwd="workdir"),
    "edit": EditTool(path=_PATH, old="oldString", new="newString"),
    "multiedit": EditTool(path=_PATH),
    "write": EditTool(path=_PATH, new="content", operation="create"),
    "apply_patch": PatchTool(patch="patchText"),
    "patch": PatchTool(patch="patchText"),
    "read": ReadTool(path=_PATH),
}
_OVERWRITE: dict[str, Tool] = {"write": EditTool(path=_PATH, new="content")}
# Only its name, <server>_<tool>, marks an MCP tool.
_NOT_MCP = frozenset(("apply_patch", "plan_enter", "plan_exit", "submit_plan"))
_REFUSALS = ("The user rejected permission", "The user has specified a rule", "The user dismissed")
_FEEDBACK = " with the following feedback: "
_STOPPED = ("Tool execution aborted", "Tool execution interrupted")
_NOTE = re.compile(r"\n{0,2}<((?:bash|shell)_metadata)>\n([^<]*)</\1>\s*\Z")
_EXIT_BLOCK = re.compile(r"Exited with code -?\d+")


def tool_events(part: Record, moment: str, key: str, *, by_user: bool) -> Iterator[Event]:
    name, state = part.get("tool") or part["name"], part["state"]
    shell = isinstance(_TOOLS.get(name), ShellTool)
    metadata = state.get("metadata") or {}
    status, output = _outcome(state, metadata, shell)
    fields: dict[str, Any] = {"timestamp": moment, "key": key, "status": status, "output": output}
    if shell:
        fields |= {"exit_code": metadata.get("exit"), "by_user": by_user}
    server, _, tool = name.partition("_")
    if server and tool and name not in _NOT_MCP:
        yield from call_events({}, tool, state.get("input"), server=server, **fields)
    else:
        # 1.x says whether the file existed; 2.2.5 only words its output differently.
        existed = metadata.get("exists", output.startswith("Wrote file"))
        tools = _OVERWRITE if name == "write" and existed else _TOOLS
        yield from call_events(tools, name, state.get("input"), **fields)
    if status == "denied" and (feedback := output.partition(_FEEDBACK)[2]):
        yield Event(type="user_message", text=feedback, timestamp=moment, key=key)


def user_command(message: Record, moment: str, key: str) -> Event:
    """The person's `!command`, which in 2.x is a message of its own."""
    code = message.get("exit")
    return Event(
        type="command", command=message["command"], by_user=True, timestamp=moment, key=key,
        status=exit_status(code), exit_code=code, output=(message.get("output") or {}).get("output") or "",
    )  # fmt: skip


def _outcome(state: Record, metadata: Record, shell: bool) -> tuple[Status, str]:
    if state["status"] == "error":
        error = state.get("error")
        text = content_text(error.get("message") if isinstance(error, dict) else error)
        if text.startswith(_REFUSALS):
            return "denied", text
        return "interrupted" if text.startswith(_STOPPED) else "failed", text
    if state["status"] != "completed":
        return "unknown", ""
    content = state.get("output", state.get("content"))
    if not shell:
        return "ok", content_text(content)
    # A command is "completed" however it ended. 2.2.5 repeats the exit code in a block of its own.
    if isinstance(content, list) and len(content) > 1 and _EXIT_BLOCK.fullmatch(content_text(content[-1:])):
        content = content[:-1]
    text, status = content_text(content), exit_status(metadata.get("exit"))
    if note := _NOTE.search(text):
        text = text[: note.start()]
        if status == "unknown" and "aborted" in note[2]:
            status = "interrupted"
        elif status == "unknown" and "timeout" in note[2]:
            status = "failed"
    return status, "" if text == "(no output)" else text
