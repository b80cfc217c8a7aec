"""Tool calls and their outcomes, including the calls that a `codemode` script makes."""

import re
from collections.abc import Iterable, Iterator

from beacon_core import (
    EditTool,
    Event,
    Item,
    ReadTool,
    Record,
    Result,
    ShellTool,
    Status,
    Tool,
    call_events,
    content_text,
    guarded,
    replacement_diff,
    split_mcp_name,
)

_TOOLS: dict[str, Tool] = {
    "bash": ShellTool(),
    "powershell": ShellTool(shell="powershell"),
    "edit": EditTool(old="oldText", new="newText"),
    # Nothing records whether the file was there before.
    "write": EditTool(new="content", operation="create"),
    "read": ReadTool(),
}
_EXITED = re.compile(r"Command exited with code (-?\d{1,10})")
_ABORTED = frozenset(("Command aborted", "Operation aborted"))
_NEVER_RAN = ("Tool execution was blocked", "Validation failed for tool")


def tool_events(name: str, arguments: object, call_id: str) -> Iterable[Event]:
    server, tool = split_mcp_name(name)
    if server:
        return call_events({}, tool, arguments, call_id=call_id, server=server)
    return call_events(_TOOLS, name, arguments, call_id=call_id, diff=_diff(arguments) if name == "edit" else "")


def result_items(message: Record) -> Iterator[Item]:
    call_id, failed = message["toolCallId"], message["isError"]
    if not isinstance(failed, bool):
        raise TypeError("isError is not true or false")
    yield _result(call_id, message["toolName"], failed, content_text(message.get("content")))
    nested = message.get("nestedCalls") or {}
    for call in nested.get("calls") or ():
        yield from guarded(_nested_call, call, what="a nested call")
    if nested.get("complete") is False:
        yield Event(type="session", text="Pi recorded only part of the calls that this tool made.")


def _nested_call(call: Record) -> Iterator[Item]:
    """1.10.0 keeps no output of these, and only the first 500 characters of an error."""
    name, status = call["name"], call["status"]
    call_id = call.get("id") or "nested"
    yield from tool_events(name, call.get("arguments"), call_id)
    if status in ("ok", "error"):
        yield _result(call_id, name, status == "error", content_text(call.get("error")))


def _result(call_id: str, tool: str, failed: bool, text: str) -> Result:
    shell = isinstance(_TOOLS.get(tool), ShellTool)
    status: Status = "failed" if failed else "ok"
    code = 0 if shell and not failed else None
    if failed:
        before, _, note = text.rstrip().rpartition("\n")
        if shell and (exited := _EXITED.fullmatch(note)):
            code, text = int(exited[1]), before.rstrip()
        elif note in _ABORTED:
            status, text = "interrupted", before.rstrip()
        elif text.startswith(_NEVER_RAN):
            status = "denied"
    return Result(call_id=call_id, status=status, exit_code=code, output="" if text == "(no output)" else text)


def _diff(arguments: object) -> str:
    edits = arguments.get("edits") if isinstance(arguments, dict) else None
    try:
        return "\n".join(replacement_diff(edit["oldText"], edit["newText"]) for edit in edits or ())
    except (AttributeError, KeyError, TypeError):
        return ""  # Arguments are stored as the model sent them, also when the tool refused their shape.
