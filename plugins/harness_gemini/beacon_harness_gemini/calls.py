"""An entry of `toolCalls`, which holds both a call and its result, as events."""

import re
from collections.abc import Iterable
from typing import Any

from attrs import evolve

from beacon_core import EditTool, Event, ReadTool, Record, ShellTool, Status, Tool, call_events, json_text
from beacon_harness_gemini.shell import command_outcome

_SHELL = "run_shell_command"
_TOOLS: dict[str, Tool] = {
    _SHELL: ShellTool(cwd=("dir_path", "directory"), escalated="additional_permissions"),
    "replace": EditTool(path="file_path", old="old_string", new="new_string"),
    "write_file": EditTool(path="file_path", new="content"),
    "read_file": ReadTool(path=("file_path", "absolute_path")),
    "list_directory": ReadTool(path=("dir_path", "path")),
}
_STATUSES: dict[str, Status] = {"success": "ok", "error": "failed", "cancelled": "interrupted"}
_REFUSED = re.compile(
    r"(?:\[Operation Cancelled\] Reason: )?User (?:denied|did not allow)|Tool execution (?:for .* )?denied by policy"
)
_WRAPPED = re.compile(r"\s*<untrusted_context>\n?(.*?)\n?</untrusted_context>\s*", re.DOTALL)
_MCP_LABEL = re.compile(r"(\S+) \((.+) MCP Server\)")


def tool_events(call: Record, timestamp: str, key: str, shell: str) -> Iterable[Event]:
    name, arguments = call["name"], call.get("args")
    status, output = _outcome(call)
    timestamp = call.get("timestamp") or timestamp
    fields: dict[str, Any] = {"timestamp": timestamp, "key": key, "status": status, "output": output}
    if name == _SHELL:
        fields["shell"] = shell
    if name == _SHELL and status == "ok":
        fields["status"], fields["exit_code"], fields["output"] = command_outcome(output)
    elif label := _MCP_LABEL.fullmatch(call.get("displayName") or ""):
        name, fields["server"] = label.groups()
        return call_events({}, name, arguments, **fields)
    elif name.startswith("mcp_") and "_" in name[4:]:
        fields["server"], _, name = name[4:].partition("_")
        return call_events({}, name, arguments, **fields)
    display = call.get("resultDisplay")
    created = output.startswith("Successfully created") or (isinstance(display, dict) and display.get("isNewFile"))
    events = call_events(_TOOLS, name, arguments, **fields)
    return [evolve(each, operation="create") if created and each.type == "file" else each for each in events]


def is_garbled(call: Record) -> bool:
    """Whether its arguments or its result cannot be read. The call was still made."""
    if not isinstance(call.get("args"), dict | None):
        return True
    return bool(call.get("result")) and _response(call["result"]) is None


def _outcome(call: Record) -> tuple[Status, str]:
    status = _STATUSES.get(call.get("status", ""), "unknown")
    if (response := _response(call.get("result"))) is None:
        return "unknown" if status == "ok" else status, ""
    text = json_text(response.get("error") or response.get("output", response))
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[1]
    if response.get("error"):
        status = "denied" if _REFUSED.match(text) else "interrupted" if status == "interrupted" else "failed"
    return status, text


def _response(result: object) -> Record | None:
    for part in result if isinstance(result, list) else [result]:
        reply = part.get("functionResponse") if isinstance(part, dict) else None
        if isinstance(reply, dict) and isinstance(response := reply.get("response"), dict):
            return response
    return None
