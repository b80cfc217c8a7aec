"""The layout of `trace-index.db`, and how an older one becomes it. The caller holds the write lock."""

import sqlite3

from beacon_core.traces import fulltext

FORMAT = 3
_BY_PROJECT = "CREATE INDEX traces_by_project ON traces (project, started_at)"
_BY_IMPORT = "CREATE INDEX traces_by_import ON traces (imported_from) WHERE imported_from != ''"
_SINCE_3 = (
    """CREATE TABLE observations (
        trace TEXT, last_chunk INTEGER, stamp TEXT, record BLOB, PRIMARY KEY (trace, last_chunk))""",
    "CREATE TABLE findings (project TEXT PRIMARY KEY, stamp TEXT, record BLOB)",
    "CREATE TABLE bookmarks (normalizer TEXT, path TEXT, part TEXT, record BLOB, PRIMARY KEY (normalizer, path, part))",
    """CREATE TABLE backlog (
        normalizer TEXT, path TEXT, part TEXT, stamp TEXT, id TEXT, session_id TEXT, first_key INTEGER, parent TEXT,
        started_at TEXT, folder TEXT, seen_project TEXT, tree TEXT, redactors TEXT,
        project TEXT, project_id TEXT, placed_by TEXT, PRIMARY KEY (normalizer, path, part))""",
    "CREATE INDEX backlog_by_id ON backlog (id)",
)
# `records` says what the columns of `sources` and `traces` mean. `placement` writes `project`, `placed_by` and `work`.
_TABLES = (
    """CREATE TABLE sources (
        normalizer TEXT, path TEXT, part TEXT, stamp TEXT, version TEXT, redactors TEXT,
        understood INTEGER, skipped TEXT, outcome TEXT, PRIMARY KEY (normalizer, path, part)) WITHOUT ROWID""",
    "CREATE TABLE locations (normalizer TEXT, path TEXT, PRIMARY KEY (normalizer, path)) WITHOUT ROWID",
    """CREATE TABLE traces (
        id TEXT PRIMARY KEY, harness TEXT, session_id TEXT, parent TEXT, started_at TEXT, ended_at TEXT,
        event_count INTEGER, digest TEXT, normalizer TEXT, path TEXT, part TEXT, redactors TEXT,
        seen_project TEXT, project TEXT, project_id TEXT, record TEXT, last_read TEXT, imported_from TEXT,
        folder TEXT, tree TEXT, placed_by TEXT, work TEXT)""",
    "CREATE INDEX traces_by_time ON traces (ended_at DESC, id)",
    "CREATE INDEX traces_by_parent ON traces (parent)",
    "CREATE INDEX traces_by_redactors ON traces (redactors)",
    _BY_PROJECT,
    _BY_IMPORT,
    "CREATE TABLE chunks (id INTEGER PRIMARY KEY, trace TEXT, position INTEGER, data BLOB)",
    "CREATE UNIQUE INDEX chunks_by_trace ON chunks (trace, position)",
    *_SINCE_3,
    "CREATE TABLE event_keys (key INTEGER PRIMARY KEY, owner INTEGER)",
    "CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    fulltext.SCHEMA,
    # Merge less eagerly than the default of 4: a cold sync adds a segment for every trace.
    "INSERT INTO search (search, rank) VALUES ('automerge', 16)",
    "INSERT INTO search (search, rank) VALUES ('crisismerge', 64)",
)
_FROM_1 = (
    "ALTER TABLE sources ADD COLUMN outcome TEXT DEFAULT ''",
    "DROP INDEX traces_by_sighting",
    "ALTER TABLE traces RENAME COLUMN sighting TO seen_project",
    "ALTER TABLE traces ADD COLUMN last_read TEXT DEFAULT '{}'",
    "ALTER TABLE traces ADD COLUMN imported_from TEXT DEFAULT ''",
    *(f"ALTER TABLE traces ADD COLUMN {name} TEXT DEFAULT ''" for name in ("folder", "tree", "placed_by", "work")),
    """UPDATE traces SET placed_by = iif(project_id = '', '', 'folder'),
        folder = coalesce(json_extract(record, '$.info.cwd'), json_extract(record, '$.info.root'), '')
        WHERE json_valid(record)""",
    "DROP INDEX traces_by_project",
    _BY_PROJECT,
    _BY_IMPORT,
    # A source that has not changed since still holds all of its trace, so a mended reader may correct that.
    """UPDATE traces SET last_read = coalesce((
        SELECT json_object('stamp', stamp, 'skipped', json_array_length(coalesce(nullif(skipped, ''), '[]')))
        FROM sources WHERE (normalizer, path, part) = (traces.normalizer, traces.path, traces.part)
        AND json_valid(coalesce(nullif(skipped, ''), '[]'))), '{}')""",
    "DELETE FROM facts WHERE name = 'unsettled'",
    "INSERT INTO facts (name, value) VALUES ('unplaced', 'since format 1')",
)
_FROM_2 = (
    "UPDATE sources SET outcome = iif(understood, 'trace', 'unread') WHERE outcome = ''",
    # What was mined is made again when it is wanted.
    "DROP TABLE findings",
    "DROP TABLE IF EXISTS patterns",
    *_SINCE_3,
)


def create(connection: sqlite3.Connection) -> None:
    for statement in _TABLES:
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {FORMAT}")


def migrate(connection: sqlite3.Connection, found: int) -> None:
    """Bring an index of format `found` up to date. Events stay as they are.

    The full-text table is made again from them: format 1 held words as they were typed, and 2 lacked many failures.
    """
    for statement in (*_FROM_1, *_FROM_2) if found == 1 else _FROM_2:
        connection.execute(statement)
    fulltext.rebuild(connection)
    connection.execute(f"PRAGMA user_version = {FORMAT}")
