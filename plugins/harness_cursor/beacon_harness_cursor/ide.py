"""One chat in the IDE's `state.vscdb`."""

import sqlite3
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from beacon_core import (
    Event,
    Item,
    Record,
    Skipped,
    TraceInfo,
    content_text,
    guarded,
    open_database,
    timestamp,
    uri_path,
)
from beacon_harness_cursor import state
from beacon_harness_cursor.copies import with_keys
from beacon_harness_cursor.ide_calls import tool_events
from beacon_harness_cursor.ide_order import LAYOUTS, Order, bubble_id, read_order
from beacon_harness_cursor.prompts import parse_prompt, prompt_event
from beacon_harness_cursor.workspaces import chat_place, workspace_folder

PRIORITY = 2
# The system prompt comes first, and the description of the machine next.
_PREAMBLE_MESSAGES = 3


@frozen(kw_only=True)
class Chat:
    """What must be known of a chat to read one of its messages."""

    session: str
    subagent: bool
    shell: str = ""


def read_chat(path: Path, part: str) -> Iterator[Item]:
    with open_database(path) as connection:
        # One snapshot, read to its end before anything is yielded, so that Cursor is not kept waiting.
        connection.execute("BEGIN")
        if part == state.STRAYS:
            items: list[Item] = [_strays(connection)]
        else:
            reader = _tab if part.startswith(state.TAB) else _composer
            chat = part.partition(":")[2]
            items = list(guarded(partial(reader, connection, path), chat, what=f"chat {chat or 'list'}"))
    yield from items


def _strays(connection: sqlite3.Connection) -> Skipped:
    count = len(state.stray_chats(connection))
    return Skipped(
        reason=f"{count} chat(s) have messages but no row of their own: either they were deleted in Cursor, "
        "or their layout is new and the plugin needs an upgrade"
    )


def _tab(connection: sqlite3.Connection, path: Path, chat: str) -> Iterator[Item]:
    tab = state.tabs(connection)[chat]
    yield TraceInfo(
        session_id=chat,
        title=tab.get("chatTitle") or "",
        started_at=timestamp(tab.get("lastSendTime")),
        cwd=workspace_folder(path.parent),
        holds_messages=True,
    )
    convert = partial(_bubble, connection, Chat(session=chat, subagent=False))
    for each in tab["bubbles"]:
        yield from guarded(convert, each, what=f"a message of {chat}")


def _composer(connection: sqlite3.Connection, path: Path, chat: str) -> Iterator[Item]:
    yield TraceInfo(session_id=chat, priority=PRIORITY)
    if not (data := state.json_object(state.value(connection, state.COMPOSER + chat))):
        yield Skipped(reason=f"chat {chat} has an empty row; the other chats are not affected")
        return
    order = read_order(connection, chat, data)
    # A list of messages alone does not count: Cursor may have deleted the rows that it names.
    inline = bool(data.get("conversationMap") or (order.inline and order.entries))
    yield TraceInfo(session_id=chat, holds_messages=inline or state.has_bubbles(connection, chat))
    if order.damaged:
        yield Skipped(reason=f"part of the list of messages of chat {chat} is missing or damaged")
    elif not order.entries and (state.has_bubbles(connection, chat) or not data.keys() & LAYOUTS):
        yield Skipped(reason=f"chat {chat} has no list of its messages in a known layout; upgrade the plugin")
    if not order.entries:
        return
    try:
        header = state.header(connection, chat)
    except ValueError:
        header = {}
        yield Skipped(reason=f"the header of chat {chat} is not a JSON object")
    lineage = data.get("subagentInfo") or header.get("subagentInfo") or {}
    parent = lineage.get("parentComposerId") or ""
    facts = Chat(session=chat, subagent=bool(parent or header.get("isSubagent")), shell=_shell(connection, data))
    items = list(_messages(connection, facts, data, order))
    yield evolve(
        chat_place(path, chat, data, header, items),
        title=data.get("name") or "",
        model=(data.get("modelConfig") or {}).get("modelName") or "",
        started_at=timestamp(data.get("createdAt")),
        parent_id=parent,
        forked_from=lineage.get("forkedFromComposerId") or "",
    )
    yield from with_keys(items, lambda _: bubble_id(order.entries[0]))


def _messages(connection: sqlite3.Connection, chat: Chat, data: Record, order: Order) -> Iterator[Item]:
    inline = data.get("conversationMap") or {}
    missing = []

    def message(entry: Any) -> Iterator[Item]:
        if order.inline:
            yield from _bubble(connection, chat, entry)
        elif bubble := state.bubble(connection, chat.session, entry["bubbleId"]) or inline.get(entry["bubbleId"]):
            yield from _bubble(connection, chat, bubble)
        else:
            missing.append(entry)

    # Restoring a checkpoint takes back this message and all after it. Cursor deletes them at the next prompt.
    restored_to, rewound = data.get("currentBubbleId"), False
    for number, entry in enumerate(order.entries, 1):
        rewound = rewound or bool(restored_to and bubble_id(entry) == restored_to)
        for item in guarded(message, entry, what=f"message {number} of chat {chat.session}"):
            yield evolve(item, rewound=True) if rewound and isinstance(item, Event) else item
    if missing:
        share = f"{len(missing)} of the {len(order.entries)}"
        yield Skipped(reason=f"{share} messages of chat {chat.session} are not in the database")


def _bubble(connection: sqlite3.Connection, chat: Chat, data: Any) -> Iterator[Item]:
    bubble = state.json_object(data)
    timing = bubble.get("timingInfo") or {}
    moment = timestamp(bubble.get("createdAt")) or timestamp(timing.get("clientRpcSendTime"))
    if uris := bubble.get("workspaceUris"):
        yield TraceInfo(session_id=chat.session, cwd=uri_path(uris[0]))
    text = bubble.get("text") or bubble.get("rawText") or ""
    if bubble["type"] in (1, "user"):
        simulated = bool(bubble.get("isSimulatedMsg") or bubble.get("isPlanExecution"))
        reason = bubble.get("simulatedMsgReason")
        yield prompt_event(text, moment, subagent=chat.subagent, simulated=simulated, reason=reason)
    elif bubble["type"] in (2, "ai"):
        if thinking := bubble.get("thinking"):
            thought = thinking if isinstance(thinking, str) else thinking.get("text") or ""
            yield Event(type="agent_reasoning", text=thought, timestamp=moment)
        if text:
            yield Event(type="agent_message", text=text, timestamp=moment)
        if (call := bubble.get("toolFormerData") or {}).keys() & {"name", "params", "rawArgs"}:
            yield from tool_events(connection, call, moment, chat.shell)
    else:
        raise ValueError("a message is of an unknown type")


def _shell(connection: sqlite3.Connection, data: Record) -> str:
    """No bubble names the shell. What the model was sent does, and `conversationState` is a root as in `store.db`."""
    encoded = data.get("conversationState")
    if not isinstance(encoded, str) or not encoded.startswith("~"):
        return ""
    from beacon_harness_cursor import wire

    # Cursor may have dropped or encrypted these blobs, which costs only this hint.
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        for name in wire.Message(b64decode(encoded[1:])).ids(wire.ROOT_MESSAGES)[:_PREAMBLE_MESSAGES]:
            message = state.agent_message(connection, name)
            if message.get("role") == "user" and (shell := parse_prompt(content_text(message["content"])).shell):
                return shell
    return ""
