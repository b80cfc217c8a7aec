"""A session's messages as events."""

import re
from collections.abc import Iterator

from beacon_core import Event, Item, Record, Skipped, content_text, prompt_event, report_unknown
from beacon_harness_cline.calls import Calls

_TYPED = re.compile(r"<user_input\b[^>]*>(.*)</user_input>\s*", re.DOTALL)
_COMMAND = re.compile(r'<user_command slash="([^"]*)">.*</user_command>', re.DOTALL)
_MODE_NOTICE = re.compile(r"\s*<mode_notice>[^<]*</mode_notice>\s*")
# The extension sends these as it would a prompt.
_CANNED = (
    "<cline_internal_prompt",
    "[TASK RESUMPTION]",
    "[SYSTEM]",
    "The user approved switching to act mode.",
)
_ATTACHMENTS = frozenset(("file", "image", "redacted_thinking"))


def blocks_of(message: Record) -> list[Record]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def other_block_items(block: Record) -> Iterator[Item]:
    """For a block that is neither text, a call nor a result."""
    if block["type"] == "thinking":
        yield Event(type="agent_reasoning", text=block["thinking"])
    elif block["type"] not in _ATTACHMENTS:
        yield from report_unknown(block, "a block of a message")


def message_items(message: Record, calls: Calls, is_task: bool) -> Iterator[Item]:
    metadata = message.get("metadata") or {}
    if metadata.get("displayRole") == "error":
        yield Event(type="error", text=content_text(message["content"]))
        return
    if message["role"] not in ("user", "assistant"):
        yield Skipped(reason="a message has an unknown role")
        return
    for block in blocks_of(message):
        match block["type"]:
            case "text" if message["role"] == "user":
                yield from _user_text(block["text"], metadata, is_task)
            case "text":
                yield Event(type="agent_message", text=block["text"])
            case "tool_use":
                yield from calls.start(block["id"], block["name"], block.get("input"))
            case "tool_result":
                yield from calls.finish(block["tool_use_id"], block.get("content"), bool(block.get("is_error")))
            case _:
                yield from other_block_items(block)


def _user_text(text: str, metadata: Record, is_task: bool) -> Iterator[Item]:
    """Cline wraps what was typed. Its own messages are bare and have `metadata`; so has a prompt sent mid-turn."""
    wrapped = _TYPED.fullmatch(text)
    if metadata.get("kind") == "compaction_summary":
        yield Event(type="session", text="The conversation was compacted.")
    elif wrapped or not (metadata.get("kind") or metadata.get("displayRole") or metadata.get("userRunSpan") == 0):
        text = _MODE_NOTICE.sub("", wrapped[1] if wrapped else text)
        # The body of a workflow is not the person's; the words after it are.
        if command := _COMMAND.match(text):
            yield Event(type="session", text=f"/{command[1]}")
            text = text[command.end() :]
        if not text.startswith(_CANNED):
            yield Event(type="task", text=text) if is_task else prompt_event(text)
