"""What a tool's output, or Codex's report of a finished call, says about how it ended."""

import re

from attrs import evolve, frozen

from beacon_core import Event, Record, Status, content_text, exit_status, json_text, parse_json

_HEADER = re.compile(
    r"(?:(?:Chunk ID:|Wall time:|Exit code:|Process |Original token count:"
    r"|Total output lines:|Duration:).*\n)+Output:\n?"
)
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_RUNNING = re.compile(r"Process running with session ID (\d+)")
_ABORTED = re.compile(r"(?:Wall time.*\n)?(?:command )?aborted(?: by user|\s*$)")
_DENIED = re.compile(
    r"(?:exec command |patch )?rejected by (?:the )?user|patch rejected|user (?:rejected|cancelled) MCP"
    r"|approval (?:policy is|required by policy)"
)
_REJECTION = re.compile(r"Rejected\(\\*\"(?!Failed to)")
_WORDS = re.compile(r"rejected by (?:the )?user: *(.+?)(?:(?<!\\)\\*\"\).{0,6})?$", re.DOTALL)
_FAILED = re.compile(r"(?:[\w.]+ (?:verification )?failed|failed (?:to|in)|execution error|unsupported |err: )")
_ITEM_STATUSES: dict[object, Status] = {"completed": "ok", "failed": "failed", "declined": "denied"}


@frozen(kw_only=True)
class Outcome:
    status: Status = "unknown"
    exit_code: int | None = None
    output: str = ""
    process: str = ""
    """The id by which a command that is still running is polled."""

    def onto(self, event: Event) -> Event:
        return evolve(event, status=self.status, exit_code=self.exit_code, output=self.output)

    def objection(self) -> str:
        """What the person said when refusing the call, if Codex passed it on."""
        words = _WORDS.search(self.output) if self.status == "denied" else None
        return words[1].strip() if words else ""


def output_text(output: object) -> str:
    if isinstance(output, dict):
        return content_text(output["content"]) if "content" in output else json_text(output)
    return content_text(output)


def exited(code: int | None, output: str) -> Outcome:
    # -1 is no exit code: the process never started, or Codex killed it on leaving (0.177).
    if code == -1:
        return refusal(output) or Outcome(status="interrupted", output=output)
    return Outcome(status=exit_status(code), exit_code=code, output=output)


def refusal(text: str) -> Outcome | None:
    """Codex's own words in place of a tool's output. Only their start is trusted."""
    if _ABORTED.match(text):
        return Outcome(status="interrupted")
    failed = _FAILED.match(text)
    if _DENIED.match(text) or (failed and _REJECTION.search(text)):
        return Outcome(status="denied", output=text)
    return Outcome(status="failed", output=text) if failed else None


def command_outcome(text: str) -> Outcome:
    """The output of any shell tool, or of `apply_patch`."""
    # 0.116 first echoes the command, which may span lines.
    start = text.find("\nChunk ID: ") + 1 if text.startswith("Command: ") else 0
    if header := _HEADER.match(text, start):
        output = text[header.end() :]
        if code := _EXIT.search(header[0]):
            return exited(int(code[1]), output)
        running = _RUNNING.search(header[0])
        return Outcome(output=output, process=running[1] if running else "")
    if isinstance(metadata := (value := json_object(text)).get("metadata"), dict):
        return exited(metadata.get("exit_code"), value.get("output") or "")
    if text.startswith("Success. Updated the following files"):
        return Outcome(status="ok", output=text)
    return refusal(text) or Outcome(output=text)


def reported_status(report: Record) -> Status:
    return _ITEM_STATUSES.get(report.get("status"), "unknown")


def reported_command(report: Record) -> Outcome:
    """A `CommandExecution` item or an `exec_command_end` event."""
    output = report.get("aggregated_output") or _streams(report) or report.get("formatted_output") or ""
    if report.get("status") == "declined":
        return Outcome(status="denied", output=output)
    return exited(report.get("exit_code"), output)


def reported_patch(report: Record) -> Outcome:
    """A `FileChange` item or a `patch_apply_end` event."""
    output = _streams(report)
    status = reported_status(report)
    if status == "unknown" and "success" in report:
        status = "ok" if report["success"] else "denied" if _DENIED.match(output) else "failed"
    return Outcome(status=status, output=output)


def reported_mcp(report: Record) -> Outcome:
    """A `McpToolCall` item, or an `mcp_tool_call_end` event, whose result is under `Ok` or `Err`."""
    result = report.get("result") or {}
    if error := report.get("error") or result.get("Err"):
        text = json_text(error.get("message", error) if isinstance(error, dict) else error)
        return refusal(text) or Outcome(status="failed", output=text)
    result = result.get("Ok") or result
    status = "failed" if result.get("isError") else _ITEM_STATUSES.get(report.get("status"), "ok")
    output = content_text(result.get("content")) or json_text(result.get("structuredContent"))
    return Outcome(status=status, output=output)


def json_object(text: str) -> Record:
    """The object that `text` spells, or an empty one."""
    try:
        return dict(parse_json(text)) if text.startswith("{") else {}
    except ValueError:
        return {}


def _streams(report: Record) -> str:
    return content_text([report.get("stdout"), report.get("stderr")])
