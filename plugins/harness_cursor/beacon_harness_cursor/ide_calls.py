"""A bubble's `toolFormerData`: one call together with its result."""

import difflib
import sqlite3
from collections.abc import Iterator
from itertools import islice
from typing import Any

from attrs import evolve

from beacon_core import Event, Record, Status, exit_status, json_text, parse_json, replacement_diff
from beacon_harness_cursor import state, tools

_STATUSES: dict[str, Status] = {
    "completed": "ok",
    "error": "failed",
    "cancelled": "interrupted",
    "aborted": "interrupted",
}
# difflib is quadratic at worst.
_MAX_DIFF_LINES = 2000


def tool_events(connection: sqlite3.Connection, call: Record, moment: str, shell: str) -> Iterator[Event]:
    name, raw, params = call["name"], _nested(call.get("rawArgs")), _nested(call.get("params"))
    arguments = _fields(raw) | {key: each for key, each in _fields(params).items() if each} or params or raw
    if name not in tools.SHELLS and isinstance(raw, str) and raw.startswith("*** Begin Patch"):
        arguments = raw
    answer, error = _nested(call.get("result")), _nested(call.get("error"))
    result = _fields(answer)
    output = json_text(result.get("output") if name in tools.SHELLS and isinstance(answer, dict) else answer)
    reason = json_text(_fields(error).get("modelVisibleErrorMessage") or error)
    status, code = _outcome(call, result, reason)
    output = (output or reason) if name in tools.SHELLS else (reason or output)
    call_id = json_text(call.get("toolCallId"))
    for event in tools.events(
        name, arguments, shell=shell, timestamp=moment, call_id=call_id, status=status, exit_code=code, output=output
    ):
        yield evolve(event, diff=event.diff or _diff(connection, result)) if event.type == "file" else event


def _outcome(call: Record, result: Record, error: str) -> tuple[Status, int | None]:
    if result.get("rejected") or "rejected" in (call.get("userDecision"), call.get("status")):
        return "denied", None
    if error.startswith(tools.ABORTED):
        return "interrupted", None
    status = _STATUSES.get(call.get("status", ""), "unknown")
    if call["name"] not in tools.SHELLS or status == "interrupted":
        return status, None
    if result.get("backgroundShellId") is not None:
        return "unknown", None
    # A command is `completed` even when it failed, and an exit code of zero is usually left out.
    code = result.get("exitCodeV2", result.get("exitCode"))
    if code is not None:
        return exit_status(code), code
    verdict = _fields(_nested(call.get("additionalData"))).get("status")
    if verdict == "cancelled" or result.get("notInterrupted") is False:
        return "interrupted", None
    if "error" in (verdict, call.get("status")):
        return "failed", None
    if verdict == "success" or (status == "ok" and not verdict and result.get("notInterrupted")):
        return "ok", 0
    return "unknown", None


def _diff(connection: sqlite3.Connection, result: Record) -> str:
    if chunks := _fields(result.get("diff")).get("chunks"):
        return "\n".join(chunk.get("diffString", "") for chunk in chunks)
    before, after = (_content(connection, result.get(key)) for key in ("beforeContentId", "afterContentId"))
    if before is None or after is None:
        return ""
    if max(before.count("\n"), after.count("\n")) > _MAX_DIFF_LINES:
        return replacement_diff(before, after)
    lines = difflib.unified_diff(before.split("\n"), after.split("\n"), n=0, lineterm="")
    return "\n".join(line for line in islice(lines, 2, None) if not line.startswith("@@"))


def _content(connection: sqlite3.Connection, key: str | None) -> str | None:
    """A file's text, or None when it was not kept. No other kind of key is followed: some hold tokens."""
    if not key:
        return ""
    data = state.value(connection, key) if key.startswith("composer.content.") else None
    return data.decode(errors="replace") if isinstance(data, bytes) else data


def _nested(data: Any) -> Any:
    """JSON inside a JSON string. A patch, or arguments cut off in mid-stream, stay text."""
    try:
        return parse_json(data) if isinstance(data, str) else data
    except ValueError:
        return data


def _fields(data: Any) -> Record:
    return data if isinstance(data, dict) else {}
