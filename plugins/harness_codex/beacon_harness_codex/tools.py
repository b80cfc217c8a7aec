"""The events that one tool call stands for."""

import re
import shlex
from urllib.parse import unquote

from beacon_core import Event, Operation, Record, json_text, patch_events, shell_name, split_mcp_name

SHELL_TOOLS = frozenset(("exec_command", "shell_command", "shell", "local_shell", "container.exec"))

_POSIX_SHELL = re.compile(r"(?:.*[/\\])?(?:ba|z|da|k|fi)?sh(?:\.exe)?")
_SHELL_PATCH = re.compile(r"\s*(?:cd (\S+) && )?apply_?patch\s[^\n]*\n?\*\*\* Begin Patch")
_ESCALATIONS = ("require_escalated", "with_additional_permissions")
_OLD_ESCALATION = "with_escalated_permissions"
_OPERATIONS: dict[str, Operation] = {"add": "create", "update": "modify", "delete": "delete"}


def command_line(command: str | list[str]) -> str:
    """The command as the agent wrote it, without the shell that Codex wraps around it."""
    if isinstance(command, str):
        return command
    if len(command) > 2 and (
        (command[-2] in ("-lc", "-c") and _POSIX_SHELL.fullmatch(command[0]))
        or (command[-2].lower() in ("-command", "-c", "/c") and shell_name(command[0]))
    ):
        return command[-1]
    return shlex.join(command)


def shell_of(command: str | list[str], usual: str) -> str:
    """An argument vector names its shell, or needs none. A line of text goes to the usual one."""
    return usual if isinstance(command, str) else shell_name(command[0]) if command else ""


def local_path(location: str | None) -> str:
    """Items give folders as `file://` URLs (0.177)."""
    if not location or not location.startswith("file://"):
        return location or ""
    path = unquote(location.removeprefix("file://"))
    if not path.startswith("/"):
        return f"//{path}"
    return path[1:] if path[2:3] == ":" else path


def shell_events(arguments: Record, usual_shell: str) -> list[Event]:
    """A command; or edits, since Codex applies `apply_patch` itself when a shell tool is given one."""
    command = arguments["cmd"] if "cmd" in arguments else arguments["command"]
    cwd = arguments.get("workdir") or arguments.get("working_directory") or ""
    if isinstance(command, list) and len(command) == 2 and command[0] in ("apply_patch", "applypatch"):
        return edit_events(command[1], cwd)
    line = command_line(command)
    if patch := _SHELL_PATCH.match(line):
        folder = (patch[1] or "").strip("'\"")
        return edit_events(line, folder if folder.startswith("/") else "/".join(filter(None, (cwd, folder))))
    escalated = arguments.get("sandbox_permissions") in _ESCALATIONS or arguments.get(_OLD_ESCALATION) is True
    chosen = arguments.get("shell")
    shell = shell_of(command, shell_name(chosen) if chosen and isinstance(chosen, str) else usual_shell)
    return [Event(type="command", command=line, cwd=cwd, shell=shell, escalated=escalated)]


def edit_events(patch: str, cwd: str = "") -> list[Event]:
    events = list(patch_events(patch, Event(type="file", cwd=cwd)))
    return events or [Event(type="tool_call", tool="apply_patch", arguments=patch)]


def change_events(changes: Record) -> list[Event]:
    """The edits in a report of an applied patch."""
    events = []
    for path, change in changes.items():
        operation = _OPERATIONS[change["type"]]
        diff = change.get("unified_diff") or ""
        if content := change.get("content"):
            sign = "-" if operation == "delete" else "+"
            diff = sign + content.removesuffix("\n").replace("\n", f"\n{sign}")
        events.append(Event(type="file", path=local_path(path), operation=operation, diff=diff))
    return events


def mcp_event(invocation: Record) -> Event:
    arguments = json_text(invocation.get("arguments"))
    return Event(type="mcp", server=invocation["server"], tool=invocation["tool"], arguments=arguments)


def other_event(name: str, namespace: str, arguments: str, path: object) -> Event:
    """An MCP tool has the namespace `mcp__server` (0.140), or else its server in its name."""
    if namespace.startswith("mcp__"):
        return Event(type="mcp", server=namespace[5:].rstrip("_"), tool=name, arguments=arguments)
    if "__" in name:  # The oldest versions write no prefix.
        server, tool = split_mcp_name(name if name.startswith("mcp__") else f"mcp__{name}")
        return Event(type="mcp", server=server, tool=tool, arguments=arguments)
    return Event(type="tool_call", tool=name, arguments=arguments, path=path if isinstance(path, str) else "")
