"""A session's tool calls and their outcomes. One call may run several commands or read several files."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from attrs import frozen

from beacon_core import (
    EditTool,
    Event,
    Item,
    PatchTool,
    ReadTool,
    Record,
    Result,
    Status,
    Tool,
    call_events,
    content_text,
    json_text,
    parse_if_json,
)

_TOOLS: dict[str, Tool] = {
    "editor": EditTool(old="old_text", new="new_text"),
    "apply_patch": PatchTool(patch="input"),
    "read_files": ReadTool(),
}
_CREATE: dict[str, Tool] = {"editor": EditTool(new="new_text", operation="create")}
# How an error starts, and what it means. Any other is a failure.
_ERRORS: tuple[tuple[re.Pattern[str], Status], ...] = (
    (re.compile(r".*NOT a tool or system failure|User denied the tool|Command not executed: ", re.DOTALL), "denied"),
    (
        re.compile(r"Tool (?:approval |was not executed|execution was cancelled|\S+ (?:is disabled|was blocked))"),
        "denied",
    ),
    (
        re.compile(r"(?:Command failed: )?Command (?:was|execution) aborted|Tool execution was interrupted"),
        "interrupted",
    ),
)
# The extension's words for a terminal that it lost sight of. It then reports exit code 1, or success.
_UNFINISHED: dict[str, Status] = {
    "[Terminal closed while": "interrupted",
    "[Command completion could not be observed": "unknown",
    "The user chose to proceed while": "unknown",
    "The command was still starting or running": "unknown",
}
_EXITED = re.compile(r"Command exited with code (-?\d{1,10})")
_MARKS = re.compile(r"\A\[Command exited with code -?\d+\]\s*|^\[stderr\]\n", re.MULTILINE)


@frozen(kw_only=True)
class _Call:
    name: str
    arguments: Any
    ids: list[str]
    """One for each command or file, in the order of the results."""


class Calls:
    def __init__(self, shell: str) -> None:
        self._shell = shell
        self._open: dict[str, _Call] = {}

    def start(self, call_id: str, name: str, arguments: Any) -> Iterator[Item]:
        entries = _entries(name, arguments)
        ids = [f"{call_id}:{number}" for number in range(len(entries))]
        self._open[call_id] = _Call(name=name, arguments=arguments, ids=ids)
        for own_id, entry in zip(ids, entries, strict=True):
            match name, entry:
                case "run_commands", str(command):
                    yield Event(type="command", command=command, shell=self._shell, call_id=own_id)
                case "submit_and_exit", {"summary": str(summary)}:
                    yield Event(type="agent_message", text=summary)
                case "editor", dict() if not entry.get("old_text") and entry.get("insert_line") is None:
                    yield from call_events(_CREATE, name, entry, call_id=own_id)
                case _:
                    # An MCP tool is `<server>__<tool>`, and no tool of Cline's own has two underscores together.
                    server, _, tool = name.partition("__") if "__" in name else ("", "", name)
                    yield from call_events({} if server else _TOOLS, tool, entry, call_id=own_id, server=server)

    def finish(self, call_id: str, content: Any, is_error: bool) -> Iterator[Item]:
        if not (call := self._open.pop(call_id, None)):
            return
        outcomes = _outcomes(content, is_error)
        if len(outcomes) != len(call.ids):
            # A refusal answers for every command, and a search has several results for its one event.
            outcomes = [next((each for each in outcomes if not each["success"]), outcomes[0])] * len(call.ids)
        results = [_result(*pair, call.name == "run_commands") for pair in zip(call.ids, outcomes, strict=True)]
        yield from results
        if any(each.status == "interrupted" for each in results):
            yield Event(type="interruption")
        elif call.name == "ask_question" and not is_error:
            yield from answer_events(results[0].output, call.arguments)


def answer_events(answer: str, question: Record) -> Iterator[Event]:
    """An option is the model's wording, even though the person chose it."""
    options = parse_if_json(question.get("options"))
    if not isinstance(options, list) or answer not in options:
        yield Event(type="user_message", text=answer)


def _entries(name: str, arguments: Any) -> list[Any]:
    """Cline accepts several spellings of both lists, and stores the one that the model sent."""
    if name == "run_commands":
        return [_command(each) for each in _listed(arguments, "commands")] or [arguments]
    if name == "read_files":
        files = _listed(arguments, "files", "file_paths", "paths")
        return [{"path": each} if isinstance(each, str) else each for each in files] or [arguments]
    return [arguments]


def _listed(arguments: Any, *keys: str) -> list[Any]:
    value = (
        next((arguments[key] for key in keys if key in arguments), arguments)
        if isinstance(arguments, dict)
        else arguments
    )
    return value if isinstance(value, list) else [value]


def _command(entry: Any) -> Any:
    match entry:
        case {"command": str(program), "args": [_, *_] as words}:
            return shlex.join([program, *map(str, words)])
        case {"command": str(line)} | {"cmd": str(line)}:
            return line
    return entry


def _outcomes(content: Any, is_error: bool) -> list[Record]:
    """In the shape that the built-in tools use. Unless it is a list, a result is stored as JSON text."""
    match value := parse_if_json(content):
        case [{"success": bool()}, *_]:
            return [each for each in value if "success" in each]
        case {"success": bool()}:
            return [value]
        case {"error": error} if is_error:
            return [{"success": False, "error": json_text(error)}]
        case {"content": list(blocks)}:  # From an MCP server.
            text, is_error = content_text(blocks), is_error or bool(value.get("isError"))
        case _:
            text = content_text(content) if isinstance(content, list) else json_text(content)
    return [{"success": not is_error, "error" if is_error else "result": text}]


def _result(call_id: str, outcome: Record, is_command: bool) -> Result:
    text, error = json_text(outcome.get("result")), json_text(outcome.get("error"))
    if is_command:
        for opening, status in _UNFINISHED.items():
            if text.startswith(opening):
                return Result(call_id=call_id, status=status, output=text)
        text = _MARKS.sub("", text).strip()
    if outcome["success"]:
        return Result(call_id=call_id, status="ok", exit_code=0 if is_command else None, output=text)
    if is_command and (exited := _EXITED.fullmatch(error)):
        return Result(call_id=call_id, status="failed", exit_code=int(exited[1]), output=text)
    meant: Status = next((status for pattern, status in _ERRORS if pattern.match(error)), "failed")
    return Result(call_id=call_id, status=meant, output=f"{text}\n{error}".strip())
