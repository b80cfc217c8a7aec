"""Tool calls as events, from a table of which argument holds what. For normalizers."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from attrs import evolve, frozen

from beacon_core.model.event import Event, Operation
from beacon_core.reading.edits import patch_events, replacement_diff
from beacon_core.reading.jsonl import json_text

Keys: TypeAlias = str | tuple[str, ...]
"""An argument's name, or several of which the first that is present counts."""

_WINDOWS_SHELL = re.compile(r"(?:.*[/\\])?(?:(pwsh|powershell)|cmd)(?:\.exe)?", re.IGNORECASE)


@frozen(kw_only=True)
class ShellTool:
    command: Keys = "command"
    cwd: Keys = ()
    shell: str = ""
    """`powershell` or `cmd`, for a tool that always runs one of those."""
    escalated: Keys = ()
    """The argument by which a call asks for more than the harness's sandbox allows."""


@frozen(kw_only=True)
class EditTool:
    path: Keys = "path"
    old: Keys = ()
    new: Keys = ()
    operation: Operation = "modify"


@frozen(kw_only=True)
class PatchTool:
    """Takes `apply_patch` text, in this argument or as the whole of its arguments."""

    patch: Keys = "patch"


@frozen(kw_only=True)
class ReadTool:
    path: Keys = "path"


Tool: TypeAlias = ShellTool | EditTool | PatchTool | ReadTool


def split_mcp_name(name: str) -> tuple[str, str]:
    """The server and the tool in `mcp__server__tool`. Any other name is a tool with the server ""."""
    if not name.startswith("mcp__"):
        return "", name
    server, _, tool = name.removeprefix("mcp__").partition("__")
    return server, tool


def shell_name(program: str) -> str:
    """`Event.shell` for a program's name or path: `powershell`, `cmd`, or "" for any other."""
    found = _WINDOWS_SHELL.fullmatch(program)
    return "" if not found else "powershell" if found[1] else "cmd"


def call_events(tools: Mapping[str, Tool], name: str, arguments: Any, **fields: Any) -> Iterable[Event]:
    """The events of one call; `fields` are more `Event` fields, such as `timestamp`, `call_id` or `status`.

    A tool that is not in `tools`, or lacks its main argument, gives a `tool_call`; with `server`, an `mcp` event.
    """

    def argument(keys: Keys) -> Any:
        if isinstance(arguments, dict):
            for key in (keys,) if isinstance(keys, str) else keys:
                if value := arguments.get(key):
                    return value
        return ""

    match tools.get(name):
        case ShellTool(command=keys, cwd=cwd, shell=shell, escalated=escalated) if command := argument(keys):
            defaults = {"cwd": argument(cwd), "shell": shell, "escalated": bool(argument(escalated))}
            return [Event(type="command", command=command, **defaults | fields)]
        case EditTool(path=keys, old=old, new=new, operation=operation) if path := argument(keys):
            diff = fields.pop("diff", "") or replacement_diff(argument(old), argument(new))
            return [Event(type="file", path=path, operation=operation, diff=diff, **fields)]
        case PatchTool(patch=keys):
            patch = arguments if isinstance(arguments, str) else argument(keys)
            if events := list(patch_events(patch, Event(type="file", **fields))):
                return events
        case ReadTool(path=keys):
            fields["path"] = argument(keys)
    event = Event(type="tool_call", tool=name, arguments=json_text(arguments or None), **fields)
    return [evolve(event, type="mcp") if event.server else event]
