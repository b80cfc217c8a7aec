"""`{role, content}` messages, which the CLI's store and the transcripts share."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

from beacon_core import (
    Event,
    Item,
    Record,
    Result,
    Status,
    TraceInfo,
    content_text,
    exit_status,
    guarded,
    json_text,
    parse_json,
    timestamp,
)
from beacon_harness_cursor import tools

ROLES = ("system", "user", "assistant", "tool")
_QUERY = re.compile(r"^<user_query>(.*)</user_query>", re.DOTALL | re.MULTILINE)
_CONTEXT = re.compile(r"\s*<(?!user_query>)([a-z_]+)>.*?</\1>\s*", re.DOTALL)
_INJECTED = re.compile(r"\s*<(timestamp|rules|[a-z]+_[a-z_]+)>")
_WORKSPACE = re.compile(r"^Workspace Path: (.+)$", re.MULTILINE)
_TIME = re.compile(r"<timestamp>\w+, (\w{3})\w* (\d+), (\d+), (\d+):(\d+)\s([AP])M \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_EXIT = re.compile(r"Exit code: (-?\d+)\s*")
_FENCED = re.compile(r"Command output[^\n]*\n+```\n(.*)```", re.DOTALL)


def message_items(session: str, subagent: bool, message: Record) -> Iterator[Item]:
    role, content = message["role"], message["content"]
    options = (message.get("providerOptions") or {}).get("cursor") or {}
    if options.get("isSummary"):
        yield Event(type="session", text="The conversation was summarised.")
    elif role == "user":
        yield from _prompt(session, subagent, content)
    elif role in ("assistant", "tool"):
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content or ()
        convert = partial(_part, role, options.get("highLevelToolCallResult") or {})
        if role == "tool" and isinstance(content, str):
            parts = [{"type": "tool-result", "toolCallId": message["tool_call_id"], "result": content}]
        for part in parts:
            yield from guarded(convert, part, what="part of a message")
        for call in message.get("tool_calls") or ():
            function = call["function"]
            yield from tools.events(function["name"], _arguments(function.get("arguments")), call_id=call.get("id", ""))


def _prompt(session: str, subagent: bool, content: Any) -> Iterator[Item]:
    if content is None:
        raise TypeError("a prompt has no content")
    text = content_text(content)
    # Attached files come first, and may themselves mention <user_query>.
    start = 0
    while block := _CONTEXT.match(text, start):
        start = block.end()
    context, rest = text[:start], text[start:]
    if "<user_info>" in context and (folder := _WORKSPACE.search(context)):
        yield TraceInfo(session_id=session, cwd=folder[1].strip())
    # Without this end, every unclosed opening would scan all the text after it.
    if query := _QUERY.search(rest, 0, rest.rfind("</user_query>") + len("</user_query>")):
        text = query[1]
    elif _INJECTED.match(text):
        text = rest
    if text.strip():
        yield Event(type="task" if subagent else "user_message", text=text.strip(), timestamp=_time(context))


def _time(context: str) -> str:
    """As in `Monday, Aug 3, 2026, 11:15 AM (UTC+2)`. strptime would depend on the locale."""
    if match := _TIME.search(context):
        month, day, year, hour, minute, half, sign, hours, minutes = match.groups()
        with suppress(ValueError, OverflowError):
            offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
            zone = timezone(-offset if sign == "-" else offset)
            clock = int(hour) % 12 + 12 * (half == "P")
            moment = datetime(int(year), _MONTHS.index(month) + 1, int(day), clock, int(minute), tzinfo=zone)
            return timestamp(moment.isoformat())
    return ""


def _part(role: str, verdict: Record, part: Record) -> Iterator[Item]:
    match part["type"]:
        case "text" if role == "assistant":
            # Filler that stands where the model's reasoning was.
            yield Event(type="agent_message", text=part["text"].strip().removesuffix("[REDACTED]"))
        case "reasoning":
            yield Event(type="agent_reasoning", text=part["text"])
        case "tool_use":
            yield from tools.events(part["name"], _arguments(part.get("input")))
        case "tool-call":
            yield from tools.events(part["toolName"], _arguments(part.get("args")), call_id=part["toolCallId"])
        case "tool-result":
            yield _result(part, verdict)


def _arguments(data: Any) -> Any:
    if isinstance(data, str):
        with suppress(ValueError):
            return parse_json(data)
    return data


def _result(part: Record, verdict: Record) -> Result:
    output, details = json_text(part.get("result")), verdict.get("output") or {}
    shell = part.get("toolName", "Shell") in tools.SHELLS
    code = (details.get("failure") or {}).get("exitCode") if shell else None
    if shell and (match := _EXIT.match(output)):
        code, output = int(match[1]), output[match.end() :]
        if fenced := _FENCED.match(output):
            output = fenced[1].removesuffix("\n")
    status: Status
    if details.keys() & {"rejected", "permissionDenied"}:
        status, code = "denied", None
    elif code is not None:
        status = exit_status(code)
    elif verdict.get("isError") or part.get("isError") or details.keys() & {"failure", "error"}:
        status = "failed"
    else:
        # A command that was sent to the background succeeds too, with no exit code.
        status = "ok" if not shell and "success" in details else "unknown"
    return Result(call_id=part["toolCallId"], status=status, exit_code=code, output=output)
