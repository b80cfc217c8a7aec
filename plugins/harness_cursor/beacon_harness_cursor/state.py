"""Queries on `state.vscdb`. It holds sign-in tokens and can be several GB, so each goes by key or key range."""

import hashlib
import sqlite3
from pathlib import Path
from typing import Any

from beacon_core import Record, Source, json_text, parse_json, table_names

COMPOSER = "composerData:"
TAB = "tab:"
_TABS_KEY = "workbench.panel.aichat.view.aichat.chatdata"
# octet_length reads a row's header, not its value.
_SIZE = "octet_length(value)" if sqlite3.sqlite_version_info >= (3, 43) else "length(value)"
_RANGE = "FROM cursorDiskKV WHERE key >= ? AND key < ?"
_NEWEST_BUBBLES = 16
_TYPICAL_BUBBLE = 4096


def list_chats(connection: sqlite3.Connection, path: Path) -> list[Source]:
    """`lastUpdatedAt` stands still while the agent works, so stamps come from the rows themselves.

    A replaced row gets a new rowid, which the key's index holds. A row updated in place keeps it, so
    the sizes of the rows that may still be growing count too.
    """
    sources = []
    if "cursorDiskKV" in table_names(connection):
        for key, row, size in connection.execute(f"SELECT key, rowid, {_SIZE} {_RANGE}", _bounds(COMPOSER)).fetchall():
            bounds = _bounds(f"bubbleId:{key.removeprefix(COMPOSER)}:")
            rows = sorted(each for (each,) in connection.execute(f"SELECT rowid {_RANGE}", bounds).fetchall())
            newest = ",".join(map(str, rows[-_NEWEST_BUBBLES:]))
            sizes = connection.execute(f"SELECT {_SIZE} FROM cursorDiskKV WHERE rowid IN ({newest})").fetchall()
            stamp = _digest([row, size, rows, sizes])
            sources.append(Source(path=path, part=key, stamp=stamp, size=(size or 0) + len(rows) * _TYPICAL_BUBBLE))
    try:
        sources += [Source(path=path, part=TAB + name, stamp=_digest(tab)) for name, tab in tabs(connection).items()]
    except (ValueError, LookupError, TypeError, AttributeError):
        # Reading this source reports the damage, and the other chats go on.
        sources.append(Source(path=path, part=TAB, stamp="damaged"))
    return sources


def tabs(connection: sqlite3.Connection) -> dict[str, Record]:
    """The chat panel's conversations, from before there were composers."""
    return {str(tab["tabId"]): tab for tab in item(connection, _TABS_KEY).get("tabs", ()) if tab.get("bubbles")}


def item(connection: sqlite3.Connection, key: str) -> Record:
    if "ItemTable" not in table_names(connection):
        return {}
    return json_object(_one(connection, "SELECT value FROM ItemTable WHERE key = ?", key))


def value(connection: sqlite3.Connection, key: str) -> Any:
    return _one(connection, "SELECT value FROM cursorDiskKV WHERE key = ?", key)


def header(connection: sqlite3.Connection, chat: str) -> Record:
    """A chat's row in `composerHeaders`, a table that exists from about 3.12."""
    if "composerHeaders" not in table_names(connection):
        return {}
    query = "SELECT value, workspaceId, isSubagent FROM composerHeaders WHERE composerId = ?"
    for data, workspace, subagent in connection.execute(query, (chat,)).fetchall():
        return json_object(data) | {"workspaceId": workspace, "isSubagent": subagent}
    return {}


def json_object(data: Any) -> Record:
    """An object that may be stored as JSON text, or be absent. Raises `ValueError` on anything else."""
    parsed = parse_json(data) if data and isinstance(data, str | bytes) else data or {}
    if not isinstance(parsed, dict):
        raise ValueError("not a JSON object")
    return parsed


def _one(connection: sqlite3.Connection, query: str, key: str) -> Any:
    rows = connection.execute(query, (key,)).fetchall()
    return rows[0][0] if rows else None


def _bounds(prefix: str) -> tuple[str, str]:
    """Every key that starts with `prefix`, which ends in a colon. Unlike LIKE, this uses the index."""
    return prefix, prefix[:-1] + ";"


def _digest(data: object) -> str:
    return hashlib.blake2b(json_text(data).encode(errors="replace"), digest_size=12).hexdigest()
