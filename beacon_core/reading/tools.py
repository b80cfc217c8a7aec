"""Tool calls as events, from a table of which argument holds what. For normalizers."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from attrs import evolve, frozen

from beacon_core.model.event import Event, Operation
from beacon_core.reading.edits import patch_events, replacement_diff
from beacon_core.reading.jsonl import json_text

Keys: TypeAlias = str | tuple[str, ...]
"""An argument's name, or several of which the first that is present counts."""


@frozen(kw_only=True)
class ShellTool:
    command: Keys = "command"
    cwd: Keys = ()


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


def call_events(tools: Mapping[str, Tool], name: str, arguments: Any, **fields: Any) -> Iterable[Event]:
    """The events of one call; `fields` are more `Event` fields, such as `timestamp`, `call_id` or `status`.

    A tool that is not in `tools`, or lacks its main argument, gives a `tool_call`; with `server`, an `mcp` event.
    """

    def argument(keys: Keys) -> Any:
        names = (keys,) if isinstance(keys, str) else keys
        return next((arguments[key] for key in names if arguments.get(key)), "") if isinstance(arguments, dict) else ""

    match tools.get(name):
        case ShellTool(command=keys, cwd=cwd) if command := argument(keys):
            return [Event(type="command", command=command, **{"cwd": argument(cwd)} | fields)]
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
