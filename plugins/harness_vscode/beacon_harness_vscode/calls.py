"""Edits, MCP calls and the other tools that are not the terminal."""

import re
from collections.abc import Iterator

from attrs import evolve

from beacon_core import EditTool, Event, PatchTool, ReadTool, Record, Status, Tool, call_events
from beacon_harness_vscode.rounds import Call

_REPLACE, _REPLACE_MANY = "replace_string_in_file", "multi_replace_string_in_file"
_EDITS: dict[str, Tool] = {
    "apply_patch": PatchTool(patch="input"),
    "create_file": EditTool(path="filePath", new="content", operation="create"),
    "insert_edit_into_file": EditTool(path="filePath", new="code"),
    _REPLACE: EditTool(path="filePath", old="oldString", new="newString"),
}
_TOOLS = _EDITS | {"read_file": ReadTool(path="filePath")}
_EDITED = re.compile(r"^The following files were successfully edited:\n(.*)", re.MULTILINE | re.DOTALL)
_COMPLAINT = re.compile(r"\b(?:failed|error)\b", re.IGNORECASE)
_DENIED, _SKIPPED = 0, 5
"""Of `isConfirmed.type`. Older chats have true or false there."""


def was_refused(part: Record) -> bool:
    answer = part.get("isConfirmed")
    return answer is False or (isinstance(answer, dict) and answer["type"] in (_DENIED, _SKIPPED))


def tool_events(part: Record, call: Call, known: Status | None) -> Iterator[Event]:
    if call.name in _EDITS or call.name == _REPLACE_MANY:
        yield from _edits(call, known)
        return
    details = part.get("resultDetails")
    details = details if isinstance(details, dict) else {}  # A search has a list of its matches there.
    server, tool = _mcp_name(part, call.name)
    arguments = call.arguments or (part.get("toolSpecificData") or {}).get("rawInput") or details.get("input")
    output = call.result or _shown_output(details)
    status = _status(known, details, call.result)
    yield from call_events(_TOOLS, tool, arguments, server=server, status=status, output=output, timestamp=call.time)


def _status(known: Status | None, details: Record, result: str | None) -> Status:
    if known == "denied":
        return known
    if details.get("isError") or (result or "").startswith("ERROR while calling tool"):
        return "failed"
    return "ok" if result is not None or "output" in details else known or "unknown"


def _edits(call: Call, known: Status | None) -> Iterator[Event]:
    """Without its arguments an edit gives nothing here, and is read from the changes that it streamed."""
    if not isinstance(call.arguments, dict):
        return
    many = call.name == _REPLACE_MANY and isinstance(call.arguments.get("replacements"), list)
    for arguments in call.arguments["replacements"] if many else [call.arguments]:
        for event in call_events(_EDITS, _REPLACE if many else call.name, arguments, timestamp=call.time):
            yield evolve(event, status=known or _edit_status(event, call.result), output=call.result or "")


def _edit_status(edit: Event, result: str | None) -> Status:
    """Nothing is flagged: Copilot lists the files that changed, and explains the rest in prose."""
    edited = _EDITED.search(result or "")
    name = re.split(r"[/\\]", edit.path)[-1]
    if edited and any(line.endswith(name) for line in edited[1].splitlines()):
        return "ok"
    return "failed" if _COMPLAINT.search(result or "") else "unknown"


def _mcp_name(part: Record, name: str) -> tuple[str, str]:
    """The model's name is `mcp_<server>_<tool>`, with the server's own name shortened; both may hold `_`."""
    source = part.get("source") or {}
    if source.get("type") != "mcp":
        return "", name
    rest = name.removeprefix("mcp_")
    prefix = re.sub(r"[^a-z0-9_.-]+", "_", (source.get("serverLabel") or source["label"]).lower())[:13]
    return source["label"], rest.removeprefix(prefix).partition("_")[2] or rest


def _shown_output(details: Record) -> str:
    shown = details.get("output")
    parts = shown if isinstance(shown, list) else ()
    return "\n".join(each["value"] for each in parts if each.get("isText"))
