"""Commands, which run in one of VS Code's terminals. An exit code is known only if the shell reported one."""

import re
from collections.abc import Iterator

from beacon_core import Event, Item, Record, Result, Status, exit_status, shell_name, timestamp, uri_path
from beacon_harness_vscode.rounds import Call

_ABANDONED, _CONTROL_C = -1, 130
_EXITED = re.compile(r"\s*Command exited with code (-?\d{1,10})\s*\Z")
_NO_OUTPUT = "Command produced no output"
_LEFT_RUNNING = re.compile(r"terminal (?:with )?ID[= ]([0-9a-f-]{36})")
_COMPLETED = re.compile(r"\[Terminal (\S+) notification: command completed(?: with exit code (-?\d{1,10}))?\..*\n?")


def asked_command(data: Record) -> str:
    return str(data["commandLine"]["original"] if "commandLine" in data else data["command"])


class Terminals:
    def __init__(self) -> None:
        self._running: dict[str, str] = {}
        """By terminal, the call whose command was left running in it."""

    def command(self, part: Record, call: Call, known: Status | None) -> Event:
        """`known` is `denied` for a command that was refused, and `interrupted` for the last of a stopped turn."""
        data = part["toolSpecificData"]
        state = data.get("terminalCommandState") or {}
        output, code = _outcome(data, call.result)
        if known == "denied" or (known and code in (None, _CONTROL_C)):
            status, code = known, None
        else:
            status = exit_status(code)
        if status == "unknown" and (terminal := _LEFT_RUNNING.search(output)):
            self._running[terminal[1]] = part["toolCallId"]
        return Event(
            type="command",
            call_id=part["toolCallId"],
            timestamp=timestamp(state.get("timestamp")) or call.time,
            # `toolEdited` is left aside: it has VS Code's wrappers, such as its sandbox.
            command=data.get("commandLine", {}).get("userEdited") or asked_command(data),
            cwd=uri_path(data.get("cwd")),
            shell=shell_name(data.get("language") or ""),
            escalated=bool(data.get("requestUnsandboxedExecution") or data.get("requestAllowNetwork")),
            status=status,
            exit_code=code,
            output=output,
        )

    def notified(self, text: str) -> Iterator[Item]:
        """The outcome in the request that VS Code sends itself when a command that was left running ends."""
        if (ended := _COMPLETED.match(text)) and (call_id := self._running.pop(ended[1], None)):
            code = int(ended[2]) if ended[2] else None
            output = text[ended.end() :].removeprefix("Terminal output:").strip()
            yield Result(call_id=call_id, status=exit_status(code), exit_code=code, output=output)


def _outcome(data: Record, result: str | None) -> tuple[str, int | None]:
    code = (data.get("terminalCommandState") or {}).get("exitCode")
    output = result or (data.get("terminalCommandOutput") or {}).get("text", "").replace("\r\n", "\n")
    # Searched near the end only, since the pattern would try every space of a long output.
    if exited := _EXITED.search(output, max(len(output) - 80, 0)):
        output, code = output[: exited.start()], int(exited[1]) if code is None else code
    return "" if output.strip() == _NO_OUTPUT else output, None if code == _ABANDONED else code
