"""Cursor's tools. The IDE's database has the lower-case names; the CLI and transcripts have the others."""

from collections.abc import Iterable
from typing import Any

from attrs import evolve

from beacon_core import EditTool, Event, PatchTool, ReadTool, Record, ShellTool, Tool, call_events

# How an error starts when the person stopped the turn: "User aborted request", "User aborted/interrupted manually."
ABORTED = "User aborted"
# relativeWorkspacePath is often absolute.
_PATH = ("relativeWorkspacePath", "path", "file_path", "target_file", "targetFile")
SHELLS = ("Shell", "run_terminal_cmd", "run_terminal_command_v2")
_NO_SANDBOX = (1, "TYPE_INSECURE_NONE")
_EDITS = ("StrReplace", "MultiEdit", "search_replace", "edit_file", "edit_file_v2")
_TOOLS: dict[str, Tool] = {
    **dict.fromkeys(SHELLS, ShellTool(cwd=("cwd", "working_directory"))),
    **dict.fromkeys(_EDITS, EditTool(path=_PATH, old="old_string", new=("new_string", "code_edit"))),
    **dict.fromkeys(("Write", "write"), EditTool(path=_PATH, new=("contents", "content"), operation="create")),
    **dict.fromkeys(("Delete", "delete_file"), EditTool(path=_PATH, operation="delete")),
    **dict.fromkeys(("ApplyPatch", "apply_patch"), PatchTool(patch=("patch", "input"))),
    **dict.fromkeys(("Read", "ReadFile", "read_file", "read_file_v2"), ReadTool(path=_PATH)),
}


def events(name: str, arguments: Any, *, shell: str = "", **fields: Any) -> Iterable[Event]:
    if not name:
        raise ValueError("a call has no name")
    found = list(call_events(_TOOLS, name, arguments, **fields))
    if name == "apply_patch" and found[0].type != "file":
        # The IDE may keep only the path in the arguments, and the change in the result.
        return call_events(_TOOLS | {name: EditTool(path=_PATH)}, name, arguments, **fields)
    if found[0].type == "command":
        return [evolve(found[0], shell=shell, escalated=_leaves_sandbox(arguments))]
    return found


def _leaves_sandbox(arguments: Record) -> bool:
    """The model asks for `required_permissions`, such as `full_network` or `all`. The IDE keeps the policy instead."""
    # A `.txt` transcript has the list as text.
    if arguments.get("required_permissions") not in (None, [], "", "[]"):
        return True
    policy = arguments.get("requestedSandboxPolicy")
    return isinstance(policy, dict) and (policy.get("type") in _NO_SANDBOX or policy.get("networkAccess") is True)
