"""A `message` entry as events, by its role."""

import re
from collections.abc import Callable, Iterable, Iterator

from beacon_core import Event, Item, Record, Skipped, content_text, exit_status, guarded, prompt_event, report_unknown
from beacon_harness_pi.calls import result_items, tool_events

# `@file` and `/skill:name` are expanded ahead of the typed words, with no flag.
_FILE = r'<file name="(?>[^\n]*?">)'
_SPLICED = re.compile(
    rf"{_FILE}.*?</file>(?:\n|\Z)"
    r'|<skill name="(?P<skill>[^"]+)" location="[^"]*">.*?\n</skill>(?:\n\n|\Z)',
    re.DOTALL,
)
# A text file closes on a line of its own, so a `</file>` within its lines does not end it.
_TEXT_FILE = re.compile(rf"{_FILE}\n.*?\n</file>(?:\n|\Z)", re.DOTALL)
# `hookMessage` is what file version 2 calls `custom`.
_INJECTED = frozenset(("system", "custom", "hookMessage", "branchSummary", "compactionSummary"))


def message_items(message: Record) -> Iterable[Item]:
    role = message["role"]
    if role in _ROLES:
        return _ROLES[role](message)
    return () if role in _INJECTED else [Skipped(reason="a message has an unknown role")]


def _user(message: Record) -> Iterator[Item]:
    content = message["content"]
    if isinstance(content, list):
        content = "\n".join(block["text"] for block in content if block["type"] != "image")
    text, position = content_text(content), 0
    last_close = f"{text}\n".rfind("\n</file>\n")
    while spliced := (position < last_close and _TEXT_FILE.match(text, position)) or _SPLICED.match(text, position):
        position = spliced.end()
        if spliced.lastgroup == "skill":
            yield Event(type="session", text=f"/skill:{spliced['skill']}")
    yield prompt_event(text[position:])


def _assistant(message: Record) -> Iterator[Item]:
    content = message["content"]
    if isinstance(content, list):
        for block in content:
            yield from guarded(_block, block, what="a block of a reply")
    else:
        yield Event(type="agent_message", text=content)
    if message.get("stopReason") == "aborted":
        yield Event(type="interruption")
    elif message.get("stopReason") == "error":
        yield Event(type="error", text=message.get("errorMessage") or "The model call failed.")


def _block(block: Record) -> Iterator[Item]:
    match block["type"]:
        case "text":
            yield Event(type="agent_message", text=block["text"])
        case "thinking":
            yield Event(type="agent_reasoning", text=block["thinking"])
        case "toolCall":
            yield from tool_events(block["name"], block.get("arguments"), block["id"])
        case _:
            yield from report_unknown(block, "a block")


def _user_command(message: Record) -> Iterator[Item]:
    code = None if message.get("cancelled") else message.get("exitCode")
    yield Event(
        type="command",
        command=message["command"],
        by_user=True,
        status="interrupted" if message.get("cancelled") else exit_status(code),
        exit_code=code,
        output=message.get("output") or "",
    )


_ROLES: dict[str, Callable[[Record], Iterable[Item]]] = {
    "user": _user,
    "assistant": _assistant,
    "toolResult": result_items,
    "bashExecution": _user_command,
}
