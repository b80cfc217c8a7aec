"""opencode.db, in the layouts of 1.2 to 1.x and of 2.x. An upgraded file holds both."""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from beacon_core import Item, Record, Skipped, Source, TraceInfo, guarded, open_database, parse_json, table_names
from beacon_harness_opencode import forks
from beacon_harness_opencode.conversation import Conversation

# Each table of sessions, with the tables of its content. 1.19.5 has a session_message too, but leaves it empty.
_CONTENT = {"session": ("message", "part"), "session_v2": ("session_message",)}
_PRIORITY = {"session": 1, "session_v2": 2}
# Columns are named so that share_url, which grants access, is never selected.
_COLUMNS = {
    "id": "id",
    "directory": "directory",
    "parent_id": "parentID",
    "fork_session_id": "forkSessionID",
    "project_id": "projectID",
    "revert": "revert",
    "title": "title",
    "version": "version",
    "time_created": "created",
}
# octet_length reads only a row's header, whereas length would load all of history on every listing.
_BYTES = "octet_length(data)" if sqlite3.sqlite_version_info >= (3, 43) else "2000"


def is_database(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(16) == b"SQLite format 3\0"


def list_sessions(path: Path) -> list[Source | Skipped]:
    found: list[Source | Skipped] = []
    with open_database(path) as connection:
        connection.execute("BEGIN")
        tables = table_names(connection)
        if tables and not tables & _CONTENT.keys():
            return [Skipped(path=str(path), reason="has no table of sessions that opencode knows; upgrade its plugin")]
        for table in sorted(tables & _CONTENT.keys()):
            totals = [_totals(connection, content) for content in _CONTENT[table]]
            for session in _sessions(connection, table):
                own = [each.get(session["id"], (0, 0, 0)) for each in totals]
                stamp = hashlib.blake2b(repr((session, own)).encode(), digest_size=12).hexdigest()
                size = int(sum(each[0] for each in own))
                found.append(Source(path=path, part=f"{table}/{session['id']}", stamp=stamp, size=size))
    return found


def read_session(path: Path, part: str) -> Iterator[Item]:
    table, _, session_id = part.partition("/")
    parts: dict[str, list[tuple[str, str]]] = defaultdict(list)
    copies: set[str] = set()
    with open_database(path) as connection:
        # One snapshot, so that no part is seen without its message.
        connection.execute("BEGIN")
        sessions = _sessions(connection, table, session_id)
        if not sessions:
            yield Skipped(reason=f"session {session_id} was deleted while it was being read")
            return
        if table == "session":
            sessions[0]["forkSessionID"], copies = forks.copied(connection, session_id, sessions[0].get("created"))
            query = "SELECT message_id, id, data FROM part WHERE session_id = ? ORDER BY id"
            for message_id, part_id, data in connection.execute(query, (session_id,)).fetchall():
                parts[message_id].append((part_id, data))
            query = "SELECT id, NULL, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        else:
            query = "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq"
        messages = connection.execute(query, (session_id,)).fetchall()
    conversation = Conversation(sessions[0], priority=_PRIORITY[table])

    def convert(row: tuple[str, str | None, str]) -> Iterator[Item]:
        message_id, kind, data = row
        if kind is not None:
            yield from conversation.message_v2(message_id, kind, parse_json(data))
            return
        parsed = []
        for part_id, text in parts.pop(message_id, ()):
            try:
                parsed.append(parse_json(text))
            except (ValueError, AttributeError):
                yield Skipped(reason=f"part {part_id} is not valid JSON")
        yield from conversation.message(message_id, parse_json(data), parsed)

    yield from conversation.opening()
    # A prompt's row is written before its parts, so one message proves nothing.
    yield TraceInfo(session_id=session_id, holds_messages=len(messages) > len(copies) + 1)
    for row in messages:
        if row[0] in copies:
            parts.pop(row[0], None)
        else:
            yield from guarded(convert, row, what=f"message {row[0]}")
    for message_id in parts:
        yield Skipped(reason=f"message {message_id} is missing, so its parts were left out")


def _sessions(connection: sqlite3.Connection, table: str, only: str | None = None) -> list[Record]:
    """Session rows in the shape of the JSON stores, with their project's `worktree`."""
    present = {row[1] for row in connection.execute(f"PRAGMA table_info({table})").fetchall()}
    columns = {column: key for column, key in _COLUMNS.items() if column in present or column == "id"}
    if "project_id" in present and "project" in table_names(connection):
        columns[f"(SELECT worktree FROM project WHERE project.id = {table}.project_id)"] = "worktree"
    if only and "permission" in present:  # Not in a listing, whose stamps are made of these rows.
        columns["permission"] = "permission"
    query = f"SELECT {', '.join(columns)} FROM {table}"
    rows = connection.execute(query) if only is None else connection.execute(f"{query} WHERE id = ?", (only,))
    sessions = [dict(zip(columns.values(), row, strict=True)) for row in rows.fetchall()]
    return [each | {"time": {"created": each.get("created")}} for each in sessions]


def _totals(connection: sqlite3.Connection, table: str) -> dict[str, tuple[Any, ...]]:
    """Rows are updated in place, and the session's own time_updated does not follow them."""
    query = f"SELECT session_id, total({_BYTES}), count(*), sum(time_updated) FROM {table} GROUP BY session_id"
    return {row[0]: row[1:] for row in connection.execute(query).fetchall()}
