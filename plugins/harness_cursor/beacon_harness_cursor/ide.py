"""One chat in the IDE's `state.vscdb`."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from beacon_core import Event, EventType, Item, Record, Skipped, TraceInfo, guarded, open_database, timestamp
from beacon_harness_cursor import state
from beacon_harness_cursor.ide_calls import tool_events
from beacon_harness_cursor.workspaces import chat_folder, uri_path, workspace_folder

PRIORITY = 2


def read_chat(path: Path, part: str) -> Iterator[Item]:
    with open_database(path) as connection:
        # One snapshot, read to its end before anything is yielded, so that Cursor is not kept waiting.
        connection.execute("BEGIN")
        reader = _tab if part.startswith(state.TAB) else _composer
        chat = part.partition(":")[2]
        items = list(guarded(partial(reader, connection, path), chat, what=f"chat {chat or 'list'}"))
    yield from items


def _tab(connection: sqlite3.Connection, path: Path, chat: str) -> Iterator[Item]:
    tab = state.tabs(connection)[chat]
    yield TraceInfo(
        session_id=chat,
        title=tab.get("chatTitle") or "",
        started_at=timestamp(tab.get("lastSendTime")),
        cwd=workspace_folder(path.parent),
    )
    for bubble in tab["bubbles"]:
        yield from guarded(partial(_bubble, connection, chat, "user_message"), bubble, what=f"a message of {chat}")


def _composer(connection: sqlite3.Connection, path: Path, chat: str) -> Iterator[Item]:
    yield TraceInfo(session_id=chat, priority=PRIORITY)
    if not (data := state.json_object(state.value(connection, state.COMPOSER + chat))):
        yield Skipped(reason=f"chat {chat} has an empty row; the other chats are not affected")
        return
    if not data.keys() & {"fullConversationHeadersOnly", "conversation", "conversationMap"}:
        yield Skipped(reason=f"chat {chat} has no list of messages in a known layout")
    inline = data.get("conversationMap") or {}
    order = data.get("fullConversationHeadersOnly") or []
    unlisted = [] if order else data.get("conversation") or list(inline.values())
    if not order and not unlisted:
        return
    try:
        header = state.header(connection, chat)
    except ValueError:
        header = {}
        yield Skipped(reason=f"the header of chat {chat} is not a JSON object")
    parent = (data.get("subagentInfo") or header.get("subagentInfo") or {}).get("parentComposerId") or ""
    yield TraceInfo(
        session_id=chat,
        title=data.get("name") or "",
        model=(data.get("modelConfig") or {}).get("modelName") or "",
        started_at=timestamp(data.get("createdAt")),
        cwd=chat_folder(path, chat, data, header),
        parent_id=parent,
    )
    convert = partial(_bubble, connection, chat, "task" if parent or header.get("isSubagent") else "user_message")
    missing = []

    def listed(entry: Record) -> Iterator[Item]:
        name = entry["bubbleId"]
        if bubble := state.value(connection, f"bubbleId:{chat}:{name}") or inline.get(name):
            yield from convert(bubble)
        else:
            missing.append(name)

    for number, entry in enumerate(order or unlisted, 1):
        yield from guarded(listed if order else convert, entry, what=f"message {number} of chat {chat}")
    if missing:
        yield Skipped(reason=f"{len(missing)} of the {len(order)} messages of chat {chat} are not in the database")


def _bubble(connection: sqlite3.Connection, chat: str, prompt: EventType, data: Any) -> Iterator[Item]:
    bubble = state.json_object(data)
    timing = bubble.get("timingInfo") or {}
    moment = timestamp(bubble.get("createdAt")) or timestamp(timing.get("clientRpcSendTime"))
    if uris := bubble.get("workspaceUris"):
        yield TraceInfo(session_id=chat, cwd=uri_path(uris[0]))
    text = bubble.get("text") or bubble.get("rawText") or ""
    if bubble["type"] in (1, "user"):
        yield Event(type=prompt, text=text, timestamp=moment)
    elif bubble["type"] in (2, "ai"):
        if thinking := bubble.get("thinking"):
            thought = thinking if isinstance(thinking, str) else thinking.get("text") or ""
            yield Event(type="agent_reasoning", text=thought, timestamp=moment)
        if text:
            yield Event(type="agent_message", text=text, timestamp=moment)
        if (call := bubble.get("toolFormerData") or {}).keys() & {"name", "params", "rawArgs"}:
            yield from tool_events(connection, call, moment)
