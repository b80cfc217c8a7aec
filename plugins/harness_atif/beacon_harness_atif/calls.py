"""Tool calls as events, joined to their observations."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from attrs import evolve

from beacon_core import (
    Event,
    Item,
    Record,
    Result,
    content_text,
    json_text,
    parse_json,
    patch_events,
    replacement_diff,
    shell_name,
    split_mcp_name,
)
from beacon_harness_atif.outcomes import command_outcome, tool_outcome

_SHELL = re.compile(r"bash(_run|_command)?|(run_)?shell(_command)?|exec(ute)?_(bash|command)|run_command|terminal")
_SCRIPT_FLAGS = ("-c", "-lc", "-command", "/c")
_WRITERS = frozenset(("write", "write_file", "create_file", "create"))
_EDITORS = frozenset(("edit", "edit_file", "multi_edit", "multiedit", "replace", "str_replace", "insert"))
_TEXT_FIELD = re.compile(r'"(\w+)":\s*"((?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*)')
_BACKGROUND = re.compile(r"\(Background shell started with ID: ([\w-]+)")


class Calls:
    """Remembers calls across steps, because a result can arrive in a later one."""

    def __init__(self) -> None:
        self._numbers = count()
        self._by_id: dict[str, Event] = {}
        self._background: dict[str, Event] = {}

    def read(self, step: Record, when: str) -> Iterator[Item]:
        made = []
        for call in step.get("tool_calls") or ():
            name = call.get("function_name") or call["tool_name"]
            arguments = _arguments(name, call.get("arguments"))
            events = _events(name, arguments, Event(type="file", timestamp=when, call_id=str(next(self._numbers))))
            yield from events
            # A poll of a background shell reports on the command that started it.
            polled = self._background.get(json_text(arguments.get("shell_id")))
            made.append(polled or events[0])
            if call.get("tool_call_id"):
                self._by_id[call["tool_call_id"]] = made[-1]
        results = (step.get("observation") or {}).get("results") or ()
        for position, result in enumerate(results):
            if result.get("source_call_id"):
                event = self._by_id.get(result["source_call_id"])
            elif len(results) == len(made):
                event = made[position]
            else:  # One screen of output for a batch of calls belongs to the last.
                event = made[-1] if made else None
            if event:
                yield self._result(event, result)

    def _result(self, event: Event, result: Record) -> Result:
        content = result.get("content")
        text = content_text(content) if isinstance(content, list) else json_text(content)
        if started := _BACKGROUND.match(text):
            self._background[started[1]] = event
        outcome = (command_outcome if event.type == "command" else tool_outcome)(text, result.get("extra") or {})
        return Result(call_id=event.call_id, status=outcome.status, exit_code=outcome.exit_code, output=outcome.output)


def _arguments(name: str, given: object) -> Record:
    if isinstance(given, dict):
        # Converted runs pack the arguments of any tool into `keystrokes`, as `[name] {...}`.
        packed = json_text(given.get("keystrokes"))
        if not packed.startswith(f"[{name}] "):
            return given
        given = packed.removeprefix(f"[{name}] ")
    text = json_text(given)
    with suppress(ValueError):
        if isinstance(parsed := parse_json(text), dict):
            return parsed
    if text.startswith("{"):  # Cut off: keep the text fields that are there.
        return {key: parse_json(f'"{value}"') for key, value in _TEXT_FIELD.findall(text)}
    return {"input": text} if text else {}


def _events(name: str, arguments: Record, edit: Event) -> list[Event]:
    tool, path = name.lower(), _first(arguments, "file_path", "path", "filePath")
    is_shell = _SHELL.fullmatch(tool) or shell_name(tool)
    if is_shell and (command := _first(arguments, "command", "cmd", "keystrokes", "input").strip()):
        cwd, shell = _first(arguments, "workdir", "cwd"), _shell(tool, arguments)
        return [evolve(edit, type="command", command=command, cwd=cwd, shell=shell, escalated=_escalated(arguments))]
    if tool == "apply_patch" and (patched := list(patch_events(_first(arguments, "input", "patch"), edit))):
        return patched
    action = _first(arguments, "command") if tool in ("str_replace_editor", "file_editor") else tool
    if path and action in _WRITERS:
        diff = replacement_diff("", _first(arguments, "content", "file_text"))
        return [evolve(edit, path=path, operation="create", diff=diff)]
    if path and action in _EDITORS:
        changes = arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]
        diffs = (
            replacement_diff(_first(each, "old_string", "old_str"), _first(each, "new_string", "new_str"))
            for each in changes
        )
        return [evolve(edit, path=path, diff="\n".join(diffs))]
    server, called = split_mcp_name(name)
    if server:
        return [evolve(edit, type="mcp", server=server, tool=called, arguments=json_text(arguments))]
    return [evolve(edit, type="tool_call", tool=name, path=path, arguments=json_text(arguments))]


def _shell(tool: str, arguments: Record) -> str:
    """The tool may be named after its shell, or the call may name one."""
    command = arguments.get("command")
    program = command[0] if isinstance(command, list) and command else arguments.get("shell") or tool
    return shell_name(str(program))


def _escalated(arguments: Record) -> bool:
    """As Claude Code and Codex ask for it; converters keep their arguments."""
    return arguments.get("dangerouslyDisableSandbox") is True or (
        arguments.get("sandbox_permissions") in ("require_escalated", "with_additional_permissions")
    )


def _first(arguments: Record, *names: str) -> str:
    value = next((arguments[name] for name in names if arguments.get(name)), "")
    if isinstance(value, list):  # An argument vector, usually `bash -lc SCRIPT`.
        wraps = len(value) == 3 or (len(value) > 3 and shell_name(str(value[0])))
        return str(value[-1]) if wraps and str(value[-2]).lower() in _SCRIPT_FLAGS else " ".join(map(str, value))
    return json_text(value)
