"""One message as events. Most of those of type `user` were not typed by a person."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from beacon_core import Event, Item, Record, content_text, guarded
from beacon_harness_gemini.calls import tool_events
from beacon_harness_gemini.shell import user_command

TYPES = frozenset(("user", "gemini", "info", "warning", "error"))

_INJECTED = ("<session_context>", "<hook_context>")
_NUDGE = "System: Please continue."  # Sent when the model's reply was empty (0.23).
_REFERENCED_FILES = "\n--- Content from referenced files ---"
_CANCELLED = "Request cancelled."


def is_snapshot(message: Record) -> bool:
    """Whether this is the summary that opens a compressed history."""
    return message["type"] == "user" and content_text(_parts(message["content"])).lstrip().startswith(
        "<state_snapshot>"
    )


def message_items(message: Record, *, subagent: bool) -> Iterator[Item]:
    kind, timestamp = message["type"], message.get("timestamp") or ""
    if is_snapshot(message):
        yield Event(type="session", text="Conversation compressed", timestamp=timestamp)
    elif kind == "user":
        yield from _user(message, timestamp, subagent)
    elif kind == "gemini":
        yield from _reply(message, timestamp)
    elif (text := content_text(message["content"])) == _CANCELLED:
        yield Event(type="interruption", timestamp=timestamp)
    elif text:
        yield Event(type="error" if kind == "error" else "session", text=text, timestamp=timestamp)


def _user(message: Record, timestamp: str, subagent: bool) -> Iterator[Event]:
    parts = _parts(message.get("displayContent") or message["content"])
    if any("functionResponse" in part for part in parts):
        return
    typed = []
    for text in (part["text"] for part in parts if "text" in part):
        if text.startswith(_REFERENCED_FILES):
            break
        if command := user_command(text, timestamp):
            yield command
        elif text != _NUDGE and not text.lstrip().startswith(_INJECTED):
            typed.append(text)
    if typed:
        yield Event(type="task" if subagent else "user_message", text="\n".join(typed), timestamp=timestamp)


def _reply(message: Record, timestamp: str) -> Iterator[Item]:
    for thought in message.get("thoughts") or ():
        yield from guarded(partial(_thought, timestamp), thought, what="a thought")
    parts = _parts(message.get("content") or "")
    if text := "".join(part.get("text", "") for part in parts if not part.get("thought")):
        yield Event(type="agent_message", text=text, timestamp=timestamp)
    for call in message.get("toolCalls") or ():
        yield from guarded(partial(tool_events, timestamp), call, what="a tool call")


def _thought(timestamp: str, thought: Record) -> Iterator[Event]:
    text = content_text([thought.get("subject"), thought.get("description")])
    yield Event(type="agent_reasoning", text=text, timestamp=timestamp)


def _parts(content: object) -> list[Record]:
    parts: list[Any] = content if isinstance(content, list) else [content]
    if not all(isinstance(part, str | dict) for part in parts):
        raise TypeError("content is neither text nor parts")
    return [{"text": part} if isinstance(part, str) else part for part in parts]
