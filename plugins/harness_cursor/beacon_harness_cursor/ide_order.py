"""The list of an IDE chat's messages, in each of the layouts that it has had."""

import sqlite3
from contextlib import suppress
from typing import Any

from attrs import frozen

from beacon_core import Record, parse_json
from beacon_harness_cursor import state

LAYOUTS = {"headerLog", "fullConversationHeadersOnly", "conversation", "conversationMap"}


@frozen(kw_only=True)
class Order:
    entries: list[Any]
    inline: bool = False
    """The entries are the messages themselves, as in the oldest chats. Otherwise they are headers, which name them."""
    damaged: bool = False


def read_order(connection: sqlite3.Connection, chat: str, data: Record) -> Order:
    if headers := data.get("fullConversationHeadersOnly"):
        return Order(entries=list(headers))
    chunked = _chunked(state.header_chunks(connection, chat), data.get("headerLog") or {})
    if chunked.entries or chunked.damaged:
        return chunked
    return Order(entries=list(data.get("conversation") or (data.get("conversationMap") or {}).values()), inline=True)


def bubble_id(entry: Any) -> str:
    return str(entry.get("bubbleId") or "") if isinstance(entry, dict) else ""


def _chunked(chunks: dict[int, Any], log: Record) -> Order:
    """From 3.26 the headers are in numbered rows. Any row may be short, and those past the count are not in use."""
    count = log.get("chunkCount", len(chunks))
    entries, read = [], 0
    for chunk in (chunks[number] for number in sorted(chunks) if number < count):
        with suppress(ValueError, AttributeError):
            if isinstance(headers := parse_json(chunk), list):
                entries += headers
                read += 1
    return Order(entries=entries, damaged=read < count or len(entries) < log.get("count", 0))
