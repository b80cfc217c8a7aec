"""Tool calls and their outcomes, including commands that outlive their call."""

import re
from collections.abc import Iterable, Iterator

from attrs import evolve

from beacon_core import (
    EditTool,
    Event,
    PatchTool,
    ReadTool,
    Record,
    Result,
    ShellTool,
    Tool,
    call_events,
    content_text,
    exit_status,
)

_BYPASS = "requestSandboxBypass"
_TOOLS: dict[str, Tool] = {
    "bash": ShellTool(escalated=_BYPASS),
    "powershell": ShellTool(shell="powershell", escalated=_BYPASS),
    "local_shell": ShellTool(),
    "edit": EditTool(old="old_str", new="new_str"),
    "create": EditTool(new="file_text", operation="create"),
    "apply_patch": PatchTool(patch=("input", "patch")),
    "view": ReadTool(),
    # Copilot Chat in VS Code (0.47) writes this envelope too, with its own tools.
    "read_file": ReadTool(path="filePath"),
    "run_in_terminal": ShellTool(),
    "create_file": EditTool(path="filePath", new="content", operation="create"),
    "replace_string_in_file": EditTool(path="filePath", old="oldString", new="newString"),
}
# The person's `!command` goes to the platform's shell.
_WINDOWS_TOOLS = _TOOLS | {"local_shell": ShellTool(shell="powershell")}
_POLLERS = frozenset(("read_bash", "write_bash", "read_powershell", "write_powershell"))
_STOPPERS = frozenset(("stop_bash", "stop_powershell"))
_REFUSALS = frozenset(("denied", "rejected"))
# "exited" is the wording of 1.0.22.
_EXITED = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>")
_RUNNING = re.compile(r"<command (?:with|started in [a-z ]+ with) shellId: ([^\s>]++).*>")


class Calls:
    def __init__(self) -> None:
        self._open: dict[str, tuple[str, str]] = {}
        """The tool and the `shellId` argument of each call that has not completed."""
        self._jobs: dict[str, Result] = {}
        """What is known of each command that outlived its call, by shell id."""
        self._refused: set[str] = set()

    def start(self, data: Record, *, windows: bool, by_user: bool = False) -> Iterable[Event]:
        call, tool, arguments = data["toolCallId"], data["toolName"], data.get("arguments")
        self._open[call] = tool, str(arguments.get("shellId", "")) if isinstance(arguments, dict) else ""
        if server := data.get("mcpServerName"):
            return call_events({}, data.get("mcpToolName") or tool, arguments, call_id=call, server=server)
        return call_events(_WINDOWS_TOOLS if windows else _TOOLS, tool, arguments, call_id=call, by_user=by_user)

    def permission(self, data: Record) -> Iterator[Result]:
        if data["result"]["kind"].startswith("denied") and (call := data.get("toolCallId")):
            self._refused.add(call)
            yield Result(call_id=call, status="denied")

    def complete(self, data: Record) -> Iterator[Result]:
        call, success, error = data["toolCallId"], data["success"], data.get("error") or {}
        if not isinstance(success, bool):
            raise TypeError("success is not true or false")
        text = content_text((data.get("result") or {}).get("content") or error.get("message"))
        tool, shell = self._open.pop(call, ("", ""))
        if not success and (call in self._refused or error.get("code") in _REFUSALS):
            yield Result(call_id=call, status="denied", output=text)
        elif isinstance(_TOOLS.get(tool), ShellTool):
            code, running, output = _unwrap(data, text)
            status = "failed" if code is None and not success else exit_status(code)
            result = Result(call_id=call, status=status, exit_code=code, output=output)
            if status == "unknown" and (running or shell):
                self._jobs[running or shell] = result
            else:
                self._jobs.pop(shell, None)
            yield result
        else:
            yield Result(call_id=call, status="ok" if success else "failed", output=text)
            if success and shell in self._jobs:
                yield from self._follow(tool, shell, data, text)

    def notify(self, data: Record) -> Iterator[Result]:
        kind = data.get("kind") or {}
        if kind.get("type") == "shell_completed" and (shell := kind.get("shellId")) in self._jobs:
            yield self._update(shell, kind.get("exitCode"), "")

    def _follow(self, tool: str, shell: str, data: Record, text: str) -> Iterator[Result]:
        if tool in _POLLERS:
            code, _, output = _unwrap(data, text)
            yield self._update(shell, code, output)
        elif tool in _STOPPERS:
            # A stopped command may still be announced as completed with exit code 0.
            job = self._jobs.pop(shell)
            if job.exit_code is None:
                yield evolve(job, status="interrupted")

    def _update(self, shell: str, code: int | None, output: str) -> Result:
        job = self._jobs[shell]
        if code is not None:
            job = evolve(job, status=exit_status(code), exit_code=code)
        if output:
            # A poll may repeat what was shown before, or hold only what is new.
            job = evolve(job, output=output if output.startswith(job.output) else f"{job.output}\n{output}")
        self._jobs[shell] = job
        return job


def _unwrap(data: Record, text: str) -> tuple[int | None, str, str]:
    """A shell result's exit code, its shell id if it is still running, and the output without the last-line note."""
    code = (data.get("shellExecution") or {}).get("exitCode")
    output, _, note = text.rstrip().rpartition("\n")
    if exited := _EXITED.fullmatch(note):
        return int(exited[1]) if code is None else code, "", output.rstrip()
    if running := _RUNNING.fullmatch(note):
        return code, running[1], output.rstrip()
    return code, "", text.rstrip()
