"""Queries on `state.vscdb`. It holds sign-in tokens and can be several GB, so each goes by key or key range."""

import hashlib
import sqlite3
from pathlib import Path
from typing import Any

from beacon_core import Record, Source, json_text, parse_json, table_names

COMPOSER = "composerData:"
TAB = "tab:"
STRAYS = "strays:"
_BUBBLE = "bubbleId:"
_CHUNK = "composerConvHeaders:"
_TABS_KEY = "workbench.panel.aichat.view.aichat.chatdata"
# octet_length reads a row's header, not its value.
_SIZE = "octet_length(value)" if sqlite3.sqlite_version_info >= (3, 43) else "length(value)"
_RANGE = "FROM cursorDiskKV WHERE key >= ? AND key < ?"
_KEPT = f"{_RANGE} AND typeof(value) != 'null'"
_NEWEST_BUBBLES = 16
_TYPICAL_BUBBLE = 4096


def list_chats(connection: sqlite3.Connection, path: Path) -> list[Source]:
    sources = []
    if "cursorDiskKV" in table_names(connection):
        sources += _composers(connection, path)
        if strays := stray_chats(connection):
            sources.append(Source(path=path, part=STRAYS, stamp=_digest(strays)))
    try:
        sources += [Source(path=path, part=TAB + name, stamp=_digest(tab)) for name, tab in tabs(connection).items()]
    except (ValueError, LookupError, TypeError, AttributeError):
        # Reading this source reports the damage, and the other chats go on.
        sources.append(Source(path=path, part=TAB, stamp="damaged"))
    return sources


def _composers(connection: sqlite3.Connection, path: Path) -> list[Source]:
    """In the order of their oldest messages' rows, so that a chat is read before a copy that does not name it.

    `lastUpdatedAt` stands still while the agent works, so stamps come from the rows themselves. A replaced row gets a
    new rowid, which the key's index holds. A row updated in place keeps it, so the sizes of the rows that may still
    be growing count too.
    """
    ages = {}
    for key, row, size in connection.execute(f"SELECT key, rowid, {_SIZE} {_RANGE}", _bounds(COMPOSER)).fetchall():
        chat = key.removeprefix(COMPOSER)
        bounds = _bounds(f"{_BUBBLE}{chat}:")
        rows = sorted(each for (each,) in connection.execute(f"SELECT rowid {_RANGE}", bounds).fetchall())
        newest = ",".join(map(str, rows[-_NEWEST_BUBBLES:]))
        sizes = connection.execute(f"SELECT {_SIZE} FROM cursorDiskKV WHERE rowid IN ({newest})").fetchall()
        chunks = connection.execute(f"SELECT rowid, {_SIZE} {_RANGE}", _bounds(f"{_CHUNK}{chat}:")).fetchall()
        stamp = _digest([row, size, rows, sizes, chunks])
        source = Source(path=path, part=key, stamp=stamp, size=(size or 0) + len(rows) * _TYPICAL_BUBBLE)
        ages[source] = rows[0] if rows else row
    return sorted(ages, key=ages.__getitem__)


def stray_chats(connection: sqlite3.Connection) -> list[str]:
    """The chats that have messages but no `composerData` row. It takes one step in the index for each chat."""
    keys = connection.execute(f"SELECT key {_RANGE}", _bounds(COMPOSER)).fetchall()
    known = {key.split(":")[1] for (key,) in keys}
    strays = []
    start, end = _bounds(_BUBBLE)
    while found := connection.execute(f"SELECT key {_KEPT} ORDER BY key LIMIT 1", (start, end)).fetchall():
        if (chat := found[0][0].split(":")[1]) not in known:
            strays.append(chat)
        following = _bounds(f"{_BUBBLE}{chat}:")[1]
        if following <= start:
            break  # A key that is not UTF-8 does not come back as it is stored.
        start = following
    return strays


def has_bubbles(connection: sqlite3.Connection, chat: str) -> bool:
    return bool(connection.execute(f"SELECT 1 {_KEPT} LIMIT 1", _bounds(f"{_BUBBLE}{chat}:")).fetchall())


def bubble(connection: sqlite3.Connection, chat: str, name: str) -> Any:
    return value(connection, f"{_BUBBLE}{chat}:{name}")


def header_chunks(connection: sqlite3.Connection, chat: str) -> dict[int, Any]:
    """The pieces of a chat's list of messages, by their numbers."""
    prefix = f"{_CHUNK}{chat}:"
    rows = connection.execute(f"SELECT key, value {_RANGE}", _bounds(prefix)).fetchall()
    return {int(number): data for key, data in rows if (number := key.removeprefix(prefix)).isdecimal()}


def agent_message(connection: sqlite3.Connection, name: str) -> Record:
    """A message as the model got it. It is stored as JSON, or as that in hex."""
    data = value(connection, f"agentKv:blob:{name}")
    return json_object(bytes.fromhex(data) if isinstance(data, str) and not data.startswith("{") else data)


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
