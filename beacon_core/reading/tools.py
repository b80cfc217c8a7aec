"""Tool calls and edits as events, from a table of which argument holds what. For normalizers."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from attrs import evolve, frozen

from beacon_core.model.event import Event, Operation
from beacon_core.reading.jsonl import json_text

Keys: TypeAlias = str | tuple[str, ...]
"""An argument's name, or several of which the first that is present counts."""

_WINDOWS_SHELL = re.compile(r"(?:.*[/\\])?(?:(pwsh|powershell)|cmd)(?:\.exe)?", re.IGNORECASE)
_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_OPERATIONS: dict[str, Operation] = {"Add": "create", "Update": "modify", "Delete": "delete"}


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


def replacement_diff(old: str, new: str) -> str:
    """A diff for "replace `old` with `new`", without the lines that they share at either end."""
    before, after = old.split("\n") if old else [], new.split("\n") if new else []
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    same = 0
    while same < min(len(before), len(after)) and before[same] == after[same]:
        same += 1
    sides = (("-", before[same:]), ("+", after[same:]))
    return "\n".join(sign + f"\n{sign}".join(lines) for sign, lines in sides if lines)


def patch_events(patch: str, template: Event) -> Iterator[Event]:
    """One copy of the `file` event `template` for each file in `apply_patch` text."""
    pieces = _HEADER.split(patch)
    for verb, path, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        diff = body.partition("\n*** End Patch")[0].strip("\n")
        yield evolve(template, path=path.strip(), operation=_OPERATIONS[verb], diff=diff)
