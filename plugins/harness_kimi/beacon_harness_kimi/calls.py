"""Tool calls and their outcomes."""

import re
from collections.abc import Iterable, Iterator

from beacon_core import (
    EditTool,
    Event,
    Item,
    ReadTool,
    Record,
    Result,
    ShellTool,
    Status,
    Tool,
    call_events,
    split_mcp_name,
)

_TOOLS: dict[str, Tool] = {
    # Git Bash on Windows too.
    "Bash": ShellTool(cwd="cwd"),
    "Edit": EditTool(old="old_string", new="new_string"),
    # Nothing records whether the file was there before.
    "Write": EditTool(new="content", operation="create"),
    "Read": ReadTool(),
    # The names in sessions that `kimi migrate` brought over from kimi-cli.
    "Shell": ShellTool(),
    "StrReplaceFile": EditTool(),
    "WriteFile": EditTool(new="content", operation="create"),
    "ReadFile": ReadTool(),
}
_NEVER_RAN = re.compile(r'Tool "[^"]+" (?:was not run|was denied|not found)|Invalid args for tool "')
_STOPPED = re.compile(
    r'\A(?:The user manually interrupted "|Tool "[^"]+" was aborted|Tool execution was interrupted|Aborted before)'
    r"|^Interrupted by user\.?$",
    re.MULTILINE,
)
_REASON = re.compile(r"rejected the approval request\. Reason: (.*?)(?: Try a different approach — .*)?\Z", re.DOTALL)
_EXITED = re.compile(r"^Command failed with exit code: (-?\d{1,10})\.$", re.MULTILINE)
_BACKGROUND = re.compile(r"task_id: (\S+)\n(?:.*\n)*?automatic_notification: true$", re.MULTILINE)
_NO_OUTPUT = re.compile(r"Command executed successfully\.|Process exited with code \S+")
_TASK_STATUSES: dict[str, Status] = {
    "completed": "ok",
    "failed": "failed",
    "timed_out": "failed",
    "killed": "interrupted",
}


class Calls:
    def __init__(self) -> None:
        self._commands: set[str] = set()
        self._tasks: dict[str, str] = {}
        """The call that started each background task."""

    def start(self, call_id: str, name: str, arguments: object) -> Iterable[Event]:
        if isinstance(_TOOLS.get(name), ShellTool):
            self._commands.add(call_id)
        server, tool = split_mcp_name(name)
        return call_events({} if server else _TOOLS, tool, arguments, call_id=call_id, server=server)

    def finish(self, call_id: str, text: str, failed: bool) -> Iterator[Item]:
        is_command = call_id in self._commands
        self._commands.discard(call_id)
        if failed:
            yield _failure(call_id, text, is_command)
            if _NEVER_RAN.match(text) and (reason := _REASON.search(text)):
                yield Event(type="user_message", text=reason[1])
        elif not is_command:
            yield Result(call_id=call_id, status="ok", output=text)
        elif task := _BACKGROUND.match(text):
            self._tasks[task[1]] = call_id
        else:
            yield Result(call_id=call_id, status="ok", exit_code=0, output=_printed(text))

    def end_task(self, task: Record, output: str = "") -> Iterator[Item]:
        """`task` is a `task.terminated` record's `info`, or in 0.20.0 the origin of a notification."""
        call_id = self._tasks.pop(task["taskId"], None) or task.get("parentToolCallId")
        if call_id and (status := _TASK_STATUSES.get(task["status"])):
            code = task.get("exitCode") if task["status"] in ("completed", "failed") else None
            yield Result(call_id=call_id, status=status, exit_code=code, output=output)


def _failure(call_id: str, text: str, is_command: bool) -> Result:
    # The last, since a command may print the same words. Notes on a long output follow it.
    if is_command and (endings := list(_EXITED.finditer(text))):
        output = _printed(text[: endings[-1].start()].rstrip())
        return Result(call_id=call_id, status="failed", exit_code=int(endings[-1][1]), output=output)
    if _NEVER_RAN.match(text):
        return Result(call_id=call_id, status="denied", output=text)
    return Result(call_id=call_id, status="interrupted" if _STOPPED.search(text) else "failed", output=text)


def _printed(text: str) -> str:
    return "" if _NO_OUTPUT.fullmatch(text) else text.removesuffix("\nCommand executed successfully.")
