"""The CLI's `store.db`: one chat, as blobs named by their hashes."""

import hashlib
import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from beacon_core import (
    BeaconError,
    Event,
    Item,
    Skipped,
    TraceInfo,
    guarded,
    open_database,
    parse_json,
    read_json,
    table_names,
    timestamp,
)
from beacon_harness_cursor.messages import message_items
from beacon_harness_cursor.slugs import folders_above

PRIORITY = 2
_FIXED_WIDTHS = {1: 8, 5: 4}


def read_store(path: Path) -> Iterator[Item]:
    with open_database(path) as connection:
        if not table_names(connection) >= {"meta", "blobs"}:
            return
        connection.execute("BEGIN")
        items = list(guarded(partial(_chat, connection), path, what="the chat's index"))
    yield from items


def _chat(connection: sqlite3.Connection, path: Path) -> Iterator[Item]:
    ((encoded,),) = connection.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchall()
    meta = parse_json(bytes.fromhex(encoded))
    session = meta.get("agentId") or path.parent.name
    parent = (meta.get("subagentInfo") or {}).get("parentAgentId") or ""
    yield TraceInfo(
        session_id=session,
        title=meta.get("name") or "",
        started_at=timestamp(meta.get("createdAt")),
        parent_id=parent,
        priority=PRIORITY,
    )
    if (sidecar := path.with_name("meta.json")).exists():
        try:
            yield TraceInfo(session_id=session, cwd=read_json(sidecar).get("cwd") or "")
        except (BeaconError, OSError, AttributeError, TypeError):
            yield Skipped(path=str(sidecar), reason="cannot read the chat's folder from it")
    if not meta["latestRootBlobId"]:
        return

    def message(name: str) -> Iterator[Item]:
        return message_items(session, bool(parent), parse_json(_blob(connection, name)))

    paths: set[str] = set()
    # Stale roots and messages stay in the table, so row order means nothing.
    for number, name in enumerate(_message_ids(_blob(connection, meta["latestRootBlobId"])), 1):
        for item in guarded(message, name, what=f"message {number}"):
            if isinstance(item, Event):
                paths.update((item.path, item.cwd))
            yield item
    for folder in folders_above(paths):
        digest = hashlib.md5(folder.encode(errors="replace"), usedforsecurity=False).hexdigest()
        if digest == path.parent.parent.name:
            yield TraceInfo(session_id=session, cwd=folder)


def _blob(connection: sqlite3.Connection, name: str) -> Any:
    return connection.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (name,)).fetchall()[0][0]


def _message_ids(root: bytes) -> Iterator[str]:
    """The repeated field 1 of a protobuf message."""
    position = 0
    while position < len(root):
        tag, position = _varint(root, position)
        if tag & 7 == 0:
            _, position = _varint(root, position)
        elif tag & 7 == 2:
            size, position = _varint(root, position)
            if tag >> 3 == 1:
                yield root[position : position + size].hex()
            position += size
        else:
            position += _FIXED_WIDTHS[tag & 7]
    if position > len(root):
        raise ValueError("the root is cut off")


def _varint(data: bytes, start: int) -> tuple[int, int]:
    number = 0
    for index in range(10):
        number |= (data[start + index] & 127) << 7 * index
        if data[start + index] < 128:
            return number, start + index + 1
    raise ValueError("a number is too long")
