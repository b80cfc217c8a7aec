"""Reading `trace-index.db`."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import orjson
from attrs import evolve, frozen

from beacon_core.errors import BeaconError
from beacon_core.model.codec import decode
from beacon_core.model.event import Event
from beacon_core.model.project import Project
from beacon_core.model.trace import Skipped, Trace
from beacon_core.system import atomic, database
from beacon_core.text.cleaning import plain
from beacon_core.traces import chunks, fulltext

FORMAT = 1
_SCHEMA = (
    """CREATE TABLE sources (
        normalizer TEXT, path TEXT, part TEXT, stamp TEXT, version TEXT, redactors TEXT,
        understood INTEGER, skipped TEXT, PRIMARY KEY (normalizer, path, part)) WITHOUT ROWID""",
    "CREATE TABLE locations (normalizer TEXT, path TEXT, PRIMARY KEY (normalizer, path)) WITHOUT ROWID",
    # `sighting` is what this trace alone says of its project; `project` adds what other traces say.
    """CREATE TABLE traces (
        id TEXT PRIMARY KEY, harness TEXT, session_id TEXT, parent TEXT, started_at TEXT, ended_at TEXT,
        event_count INTEGER, digest TEXT, normalizer TEXT, path TEXT, part TEXT, redactors TEXT,
        sighting TEXT, project TEXT, project_id TEXT, record TEXT)""",
    "CREATE INDEX traces_by_time ON traces (ended_at DESC, id)",
    "CREATE INDEX traces_by_parent ON traces (parent)",
    "CREATE INDEX traces_by_project ON traces (project)",
    "CREATE INDEX traces_by_sighting ON traces (sighting)",
    "CREATE INDEX traces_by_redactors ON traces (redactors)",
    "CREATE TABLE chunks (id INTEGER PRIMARY KEY, trace TEXT, position INTEGER, data BLOB)",
    "CREATE UNIQUE INDEX chunks_by_trace ON chunks (trace, position)",
    "CREATE TABLE findings (trace TEXT PRIMARY KEY, stamp TEXT, record TEXT)",
    "CREATE TABLE event_keys (key INTEGER PRIMARY KEY, owner INTEGER)",
    "CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    fulltext.SCHEMA,
    # Merge less eagerly than the default of 4: a cold sync adds a segment for every trace.
    "INSERT INTO search (search, rank) VALUES ('automerge', 16)",
    "INSERT INTO search (search, rank) VALUES ('crisismerge', 64)",
)


@frozen(kw_only=True)
class Selection:
    """Which traces to list. Empty fields select all."""

    harness: str = ""
    project_ids: Collection[str] | None = None
    since: str = ""
    until: str = ""


@frozen(kw_only=True)
class SourceState:
    stamp: str
    version: str
    redactors: str
    understood: bool
    skipped: str

    def problems(self) -> list[Skipped]:
        return decode(self.skipped, list[Skipped]) if self.skipped else []


class Index:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.connection = connection
        self.path = path
        self._forgotten_path = path.with_name("forgotten-traces.txt")

    @classmethod
    def open(cls, path: Path, *, write: bool = False) -> Self:
        """Without `write`, a missing index reads as an empty one and nothing is created."""
        connection = database.open_to_write(path) if write else database.open_to_read(path)
        index = cls(connection or database.in_memory(), path)
        try:
            if index._format() == 0:
                if connection and not write:
                    connection.close()
                    index = cls(database.in_memory(), path)
                index._create()
        except BaseException:
            index.close()
            raise
        return index

    def close(self) -> None:
        self.connection.close()

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """Rows are fetched whole, because an open cursor would keep writers waiting."""
        with database.explained(self.path):
            return self.connection.execute(sql, parameters).fetchall()

    def find(self, wanted: str) -> Trace:
        """By trace id or session id, or a unique prefix of either."""
        wanted = plain(wanted).strip()
        rows = self.query(
            """SELECT id, session_id FROM traces
            WHERE substr(id, 1, ?1) = ?2 OR substr(session_id, 1, ?1) = ?2 ORDER BY id""",
            len(wanted),
            wanted,
        )
        matches = [row[0] for row in rows if row[1] == wanted] or [row[0] for row in rows]
        return self.traces([database.only_match("trace", wanted, matches, "see `beacon endpoint traces list`")])[0]

    def ids(self, selection: Selection) -> list[str]:
        """Newest first."""
        projects = None if selection.project_ids is None else _json(selection.project_ids)
        rows = self.query(
            """SELECT id FROM traces WHERE ?1 IN ('', harness) AND ended_at >= ?2 AND (?3 = '' OR ended_at <= ?3)
            AND (?4 IS NULL OR project_id IN (SELECT value FROM json_each(?4))) ORDER BY ended_at DESC, id""",
            selection.harness,
            selection.since,
            selection.until,
            projects,
        )
        return [row[0] for row in rows]

    def traces(self, ids: Sequence[str]) -> list[Trace]:
        """Those of `ids` that exist, in the order given."""
        rows = self.query(
            "SELECT record, project FROM json_each(?) JOIN traces ON traces.id = value ORDER BY key",
            _json(ids),
        )
        return [evolve(decode(record, Trace), project=decode(project, Project)) for record, project in rows]

    def start_times(self, ids: Sequence[str]) -> dict[str, str]:
        return dict(
            self.query("SELECT traces.id, started_at FROM json_each(?) JOIN traces ON traces.id = value", _json(ids))
        )

    def children(self, trace_id: str) -> list[str]:
        return [row[0] for row in self.query("SELECT id FROM traces WHERE parent = ? ORDER BY started_at", trace_id)]

    def events(self, trace_id: str, start: int = 1) -> Iterator[Event]:
        """Stream a trace's events from number `start`."""
        first = max(start - 1, 0) // chunks.SIZE
        for position, rows in enumerate(self.rows(trace_id, first), first):
            yield from (event for event in chunks.events(rows, position) if event.number >= start)

    def rows(self, trace_id: str, position: int = 0) -> Iterator[list[chunks.Row]]:
        while found := self.query("SELECT data FROM chunks WHERE trace = ? AND position = ?", trace_id, position):
            yield (rows := self.unpack(found[0][0]))
            if len(rows) < chunks.SIZE:
                return
            position += 1

    def unpack(self, blob: bytes) -> list[chunks.Row]:
        try:
            return chunks.unpack(blob)
        except ValueError as error:
            raise database.DamagedError(self.path, error) from error

    def projects(self) -> list[Project]:
        return [decode(row[0], Project) for row in self.query("SELECT DISTINCT project FROM traces")]

    def sources(self, normalizer: str) -> dict[tuple[str, str], SourceState]:
        rows = self.query("SELECT * FROM sources WHERE normalizer = ?", normalizer)
        return {
            (path, part): SourceState(stamp=stamp, version=version, redactors=redactors, understood=ok, skipped=skipped)
            for _, path, part, stamp, version, redactors, ok, skipped in rows
        }

    def locations(self, normalizer: str) -> list[Path]:
        """Those that were once given with `--path`."""
        return [Path(row[0]) for row in self.query("SELECT path FROM locations WHERE normalizer = ?", normalizer)]

    def trace_counts(self) -> dict[str, int]:
        """By the normalizer that read them."""
        return dict(self.query("SELECT normalizer, count(*) FROM traces GROUP BY normalizer"))

    def harness_counts(self) -> dict[str, int]:
        return dict(self.query("SELECT harness, count(*) FROM traces GROUP BY harness"))

    def kept(self) -> list[tuple[str, str]]:
        """The id and end time of each trace whose source has gone, oldest first."""
        return self.query(
            """SELECT id, ended_at FROM traces LEFT JOIN sources USING (normalizer, path, part)
            WHERE stamp IS NULL ORDER BY ended_at"""
        )

    def fact(self, name: str) -> str:
        return "".join(row[0] for row in self.query("SELECT value FROM facts WHERE name = ?", name))

    def save_forgotten(self) -> None:
        """Also outside the index, so that a rebuilt one does not take them in again."""
        atomic.write_file(
            self._forgotten_path, "".join(f"{row[0]}\n" for row in self.query("SELECT id FROM forgotten")), 0o600
        )

    def _format(self) -> int:
        found: int = self.query("PRAGMA user_version")[0][0]
        if found > FORMAT:
            raise BeaconError(f"{self.path} was written by a newer Beacon and was left untouched; upgrade Beacon")
        return found

    def _create(self) -> None:
        with database.transaction(self.connection, self.path):
            if self._format() == 0:
                for statement in (*_SCHEMA, f"PRAGMA user_version = {FORMAT}"):
                    self.connection.execute(statement)
                if self._forgotten_path.exists():
                    for trace_id in self._forgotten_path.read_text("utf-8", "replace").splitlines():
                        self.query("INSERT OR IGNORE INTO forgotten VALUES (?)", trace_id)


def _json(values: Collection[str]) -> str:
    return orjson.dumps(list(values)).decode()
