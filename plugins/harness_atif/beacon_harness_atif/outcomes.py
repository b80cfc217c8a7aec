"""What an observation says about how a call ended. ATIF has no field for it, so each writer has its own way."""

import re
from contextlib import suppress

from attrs import frozen

from beacon_core import Record, Status, exit_status, json_text, parse_json

_HEADER = re.compile(r"\(exit code (-?\d{1,9})( \(timed out[^)]*\))?(?:\n.*?)?\)(?: |$)", re.DOTALL)
_LINE = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n)*(?:Exit code:? |Process exited with code |<returncode>)(-?\d{1,9})\b"
)
_TIMEOUT = re.compile(r"\(?(?:Error: |Previous )?command timed out", re.IGNORECASE)
_TOOL_ERROR = re.compile(r"<tool_use_error>|error\b|failed\b|E[A-Z]{4,}: ", re.IGNORECASE)
_EDITED = re.compile(r"Updated |Success|File (?:written|created)|The file .* has been (?:updated|edited)")


@frozen
class Outcome:
    status: Status
    exit_code: int | None
    output: str


def command_outcome(text: str, extra: Record) -> Outcome:
    if text.startswith("{") and '"returncode"' in text:
        with suppress(ValueError):
            if type((record := parse_json(text)).get("returncode")) is int:
                return _returned(record)
    if header := _HEADER.match(text):
        code, output = int(header[1]), text[header.end() :]
        if header[2]:
            return Outcome("failed", code, f"{output}\n{header[2].strip()}".strip())
        return Outcome(exit_status(code), code, output)
    if type(recorded := extra.get("exit_code")) is int:
        return Outcome(exit_status(recorded), recorded, text)
    if line := _LINE.match(text):
        return Outcome(exit_status(int(line[1])), int(line[1]), text)
    return Outcome("failed" if extra.get("is_error") or _TIMEOUT.match(text) else "unknown", None, text)


def tool_outcome(text: str, extra: Record) -> Outcome:
    if extra.get("is_error") or _TOOL_ERROR.match(text):
        return Outcome("failed", None, text)
    return Outcome("ok" if extra.get("is_error") is False or _EDITED.match(text) else "unknown", None, text)


def _returned(record: Record) -> Outcome:
    """mini-swe-agent's result. With an exception, its -1 stands for "no exit code"."""
    parts = (json_text(record.get(name)) for name in ("output", "output_head", "output_tail"))
    output = "\n[...]\n".join(filter(None, parts))
    if problem := json_text(record.get("exception_info")):
        status: Status = "unknown" if "not executed" in problem[:40] else "failed"
        return Outcome(status, None, f"{output}\n{problem}".strip())
    return Outcome(exit_status(record["returncode"]), record["returncode"], output)
