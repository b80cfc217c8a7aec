"""A `tool_use` block as an event."""

from collections.abc import Callable

from beacon_core import Event, Operation, Record, json_text, replacement_diff, split_mcp_name

SHELLS = frozenset(("Bash", "PowerShell"))


def _replacement(edit: Record) -> str:
    return replacement_diff(edit.get("old_string") or "", edit.get("new_string") or "")


_DIFFS: dict[str, Callable[[Record], str]] = {
    "Edit": _replacement,
    "MultiEdit": lambda arguments: "\n".join(map(_replacement, arguments.get("edits") or ())),
    "Write": lambda arguments: replacement_diff("", arguments.get("content") or ""),
    "NotebookEdit": lambda arguments: replacement_diff("", arguments.get("new_source") or ""),
}


def call_event(block: Record, *, timestamp: str, key: str, cwd: str, known_paths: set[str]) -> Event:
    """`known_paths` are the files that the agent has read or written so far; this call's is added."""
    tool, arguments, call_id = block["name"], block.get("input") or {}, block["id"]
    if tool in SHELLS and isinstance(command := arguments.get("command"), str):
        return Event(
            type="command", timestamp=timestamp, key=key, call_id=call_id, command=command, cwd=cwd,
            shell="powershell" if tool == "PowerShell" else "",
            escalated=arguments.get("dangerouslyDisableSandbox") is True,
        )  # fmt: skip
    server, name = split_mcp_name(tool)
    if server:
        return Event(
            type="mcp", timestamp=timestamp, key=key, call_id=call_id,
            server=server, tool=name, arguments=json_text(arguments),
        )  # fmt: skip
    path = arguments.get("file_path") or arguments.get("notebook_path") or arguments.get("path")
    path = path if isinstance(path, str) else ""
    # Only the result says whether Write made a new file, but Write refuses to replace an unread one.
    operation: Operation = "create" if tool == "Write" and path not in known_paths else "modify"
    if path and (tool == "Read" or tool in _DIFFS):
        known_paths.add(path)
    if path and (diff := _diff(tool, arguments)) is not None:
        return Event(
            type="file", timestamp=timestamp, key=key, call_id=call_id,
            tool=tool, path=path, operation=operation, diff=diff,
        )  # fmt: skip
    return Event(
        type="tool_call", timestamp=timestamp, key=key, call_id=call_id,
        tool=tool, path=path, arguments=json_text(arguments),
    )  # fmt: skip


def _diff(tool: str, arguments: Record) -> str | None:
    """None for a tool that is not an edit."""
    try:
        return _DIFFS[tool](arguments) if tool in _DIFFS else None
    except (AttributeError, TypeError):
        return ""  # Arguments are stored as the model sent them, also when the tool refused their types.
