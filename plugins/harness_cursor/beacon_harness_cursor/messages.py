"""`{role, content}` messages, which the CLI's store and the transcripts share."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from beacon_core import (
    Event,
    Item,
    Record,
    Result,
    Skipped,
    Status,
    TraceInfo,
    content_text,
    exit_status,
    guarded,
    json_text,
    parse_json,
)
from beacon_harness_cursor import tools
from beacon_harness_cursor.prompts import SUMMARY_NOTE, SUMMARY_OPENING, parse_prompt, prompt_event

ROLES = ("system", "user", "assistant", "tool")
_EXIT = re.compile(r"Exit code: (-?\d+)\s*")
_FENCED = re.compile(r"Command output[^\n]*\n+```\n(.*)```", re.DOTALL)
_TIMED_OUT = (2, "SHELL_ABORT_REASON_TIMEOUT")


def message_items(
    session: str, subagent: bool, message: Record, *, shell: str = "", simulated: Mapping[str, int] | None = None
) -> Iterator[Item]:
    """`simulated` has the words of each message that Cursor marked as its own, and the reason that it gave."""
    role, content = message["role"], message["content"]
    if is_summary(message):
        yield SUMMARY_NOTE
    elif role == "user":
        yield from _prompt(session, subagent, simulated or {}, content)
    elif role in ("assistant", "tool"):
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content or ()
        convert = partial(_part, shell, role, _options(message).get("highLevelToolCallResult") or {})
        if role == "tool" and isinstance(content, str):
            parts = [{"type": "tool-result", "toolCallId": message["tool_call_id"], "result": content}]
        for part in parts:
            yield from guarded(convert, part, what="part of a message")
        for call in message.get("tool_calls") or ():
            name, arguments = call["function"]["name"], _arguments(call["function"].get("arguments"))
            yield from tools.events(name, arguments, shell=shell, call_id=call.get("id", ""))
    elif role != "system":
        raise ValueError("a message has an unknown role")


def is_summary(message: Record) -> bool:
    if _options(message).get("isSummary"):
        return True
    return message["role"] == "user" and content_text(message["content"]).startswith(SUMMARY_OPENING)


def turn_failure(reason: str) -> Event:
    """A turn that ended with an error. Cursor also reports it so when the person stops one."""
    if reason.startswith(tools.ABORTED):
        return Event(type="interruption")
    return Event(type="error", text=reason or "The turn ended with an error.")


def _options(message: Record) -> Record:
    return (message.get("providerOptions") or {}).get("cursor") or {}


def _prompt(session: str, subagent: bool, simulated: Mapping[str, int], content: Any) -> Iterator[Item]:
    if content is None:
        raise TypeError("a prompt has no content")
    text = content_text(content)
    if not text and isinstance(content, list) and any(part["type"] not in ("image", "file") for part in content):
        yield Skipped(reason="a prompt has no text in a known place; upgrade the plugin")
    prompt = parse_prompt(text)
    if prompt.folder:
        yield TraceInfo(session_id=session, cwd=prompt.folder)
    if prompt.words:
        reason = simulated.get(prompt.words)
        yield prompt_event(prompt.words, prompt.time, subagent=subagent, simulated=reason is not None, reason=reason)


def _part(shell: str, role: str, verdict: Record, part: Record) -> Iterator[Item]:
    match part["type"]:
        case "text" if role == "assistant":
            # Filler that stands where the model's reasoning was.
            yield Event(type="agent_message", text=part["text"].strip().removesuffix("[REDACTED]"))
        case "reasoning":
            yield Event(type="agent_reasoning", text=part["text"])
        case "tool_use":
            yield from tools.events(part["name"], _arguments(part.get("input")))
        case "tool-call":
            arguments = _arguments(part.get("args"))
            yield from tools.events(part["toolName"], arguments, shell=shell, call_id=part["toolCallId"])
        case "tool-result":
            yield _result(part, verdict)
        case "text" | "image" | "file" | "redacted-reasoning":
            pass
        case _:
            yield Skipped(reason="part of a message is of an unknown kind; upgrade the plugin")


def _arguments(data: Any) -> Any:
    if isinstance(data, str):
        with suppress(ValueError):
            return parse_json(data)
    return data


def _result(part: Record, verdict: Record) -> Result:
    output, details = json_text(part.get("result")), verdict.get("output") or {}
    failure = details.get("failure") or {}
    shell = part.get("toolName", "Shell") in tools.SHELLS
    code = failure.get("exitCode") if shell else None
    if shell and (match := _EXIT.match(output)):
        code, output = int(match[1]), output[match.end() :]
        if fenced := _FENCED.match(output):
            output = fenced[1].removesuffix("\n")
    status: Status
    if details.keys() & {"rejected", "permissionDenied"}:
        status, code = "denied", None
    elif shell and failure.get("aborted") and failure.get("abortReason") not in _TIMED_OUT:
        status, code = "interrupted", None
    elif code is not None:
        status = exit_status(code)
    elif verdict.get("isError") or part.get("isError") or details.keys() & {"failure", "error", "spawnError"}:
        status = "failed"
    else:
        # A command that was sent to the background succeeds too, with no exit code.
        status = "ok" if not shell and "success" in details else "unknown"
    return Result(call_id=part["toolCallId"], status=status, exit_code=code, output=output)
