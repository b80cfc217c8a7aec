"""Reading `trace-index.db`."""

import sqlite3
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
from attrs import evolve, frozen

from beacon_core.errors import BeaconError
from beacon_core.model.codec import decode, json_array
from beacon_core.model.event import Event
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace
from beacon_core.system import atomic, database
from beacon_core.text.cleaning import plain
from beacon_core.traces import chunks, schema
from beacon_core.traces.records import UNREADABLE, Columns, SourceKey, SourceState, Stored

FORGOTTEN_NAME = "forgotten-traces.txt"
T = TypeVar("T")


@frozen(kw_only=True)
class Selection:
    """Which traces to list. Empty fields select all."""

    harness: str = ""
    project_ids: Collection[str] | None = None
    since: str = ""
    until: str = ""


class Kept(NamedTuple):
    """A trace whose source has gone."""

    id: str
    ended_at: str


class Ran(NamedTuple):
    """Sessions of one folder and one project."""

    folder: str
    """The root of their working tree if that is known, and otherwise where they started."""
    placed_by: str
    project: Project
    sessions: int
    """Without subagents."""
    ended_at: str


class Index:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.connection = connection
        self.path = path
        self._forgotten_path = path.with_name(FORGOTTEN_NAME)

    @classmethod
    def open(cls, path: Path, *, write: bool = False, migrate: bool = True) -> Self:
        """Open the index in today's format. Without `write`, a missing one reads as empty.

        An older format is migrated where it lies. If it cannot be, or without `migrate`, a copy in memory is.
        """
        if write:
            return cls._up_to_date(database.open_to_write(path), path)
        if connection := database.open_to_read(path):
            with ExitStack() as on_leaving:
                index = on_leaving.enter_context(closing(cls(connection, path)))
                if (found := index.format()) == schema.FORMAT:
                    on_leaving.pop_all()
                    return index
            if found:
                return cls._migrated(path, in_place=migrate)
        return cls._up_to_date(database.in_memory(), path)

    @classmethod
    def _migrated(cls, path: Path, *, in_place: bool) -> Self:
        if in_place:
            with suppress(database.UnwritableError):
                cls.open(path, write=True).close()
                return cls.open(path)
        stat, copy = path.stat(), database.in_memory()
        copy.deserialize(_migrated_copy(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns)))
        return cls(copy, path)

    @classmethod
    def _up_to_date(cls, connection: sqlite3.Connection, path: Path) -> Self:
        index = cls(connection, path)
        try:
            if index.format() < schema.FORMAT:
                index._bring_up_to_date()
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

    def put_row(self, table: str, /, **columns: object) -> int:
        return database.put_row(self.connection, self.path, table, **columns)

    def find(self, wanted: str) -> Trace:
        """Find a trace by its id or its session's, or a unique prefix of either."""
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
        """Return the ids of the selected traces, newest first."""
        projects = None if selection.project_ids is None else json_array(selection.project_ids)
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
            "SELECT value, record, project, tree FROM json_each(?) JOIN traces ON traces.id = value ORDER BY key",
            json_array(ids),
        )
        with self.decoding():
            found = [
                evolve(decode(record, Trace), project=decode(project, Project), tree=root)
                for _, record, project, root in rows
            ]
        if [each.id for each in found] != [row[0] for row in rows]:
            raise database.DamagedError(self.path, "a trace is stored under another's id")
        return found

    def fingerprints(self, project_ids: Collection[str] | None = None) -> list[tuple[str, str, str]]:
        """Each trace's id, its project's id, and a text that changes whenever its events or its `Trace` do."""
        return self.query(
            """SELECT id, project_id, printf('%s %s %s', record, project, tree) FROM traces
            WHERE ?1 IS NULL OR project_id IN (SELECT value FROM json_each(?1)) ORDER BY id""",
            None if project_ids is None else json_array(project_ids),
        )

    def start_times(self, ids: Sequence[str]) -> dict[str, str]:
        query = "SELECT traces.id, started_at FROM json_each(?) JOIN traces ON traces.id = value"
        return dict(self.query(query, json_array(ids)))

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

    def blobs(self, trace_id: str, first: int = 0, last: int = sys.maxsize) -> list[bytes]:
        query = "SELECT data FROM chunks WHERE trace = ? AND position BETWEEN ? AND ? ORDER BY position"
        return [row[0] for row in self.query(query, trace_id, first, last)]

    def unpack(self, blob: bytes) -> list[chunks.Row]:
        with self.decoding():
            return chunks.unpack(blob)

    def stored(self, trace_id: str) -> Stored | None:
        with self.decoding():
            return next(map(Stored.of_row, self._named("SELECT * FROM traces WHERE id = ?", trace_id)), None)

    def projects(self) -> list[Project]:
        """Return each project as its sessions have it, also those that are still unread, oldest first."""
        rows = self.query(
            """SELECT project FROM (SELECT project, started_at FROM traces UNION ALL
            SELECT project, started_at FROM backlog) GROUP BY project ORDER BY min(started_at)"""
        )
        with self.decoding():
            return [decode(record, Project) for (record,) in rows]

    def folders(self) -> list[Ran]:
        """Where sessions ran, the most recent last. A subagent counts with its parent, if the project has that."""
        rows = self.query(
            """SELECT coalesce(nullif(tree, ''), folder), placed_by, project, count(*) FILTER (WHERE NOT EXISTS (
                SELECT 1 FROM traces AS above WHERE above.id = traces.parent AND above.project_id = traces.project_id
            )), max(ended_at) FROM traces
            GROUP BY 1, 2, 3 ORDER BY 5"""
        )
        with self.decoding():
            return [Ran(path, rule, decode(record, Project), *counted) for path, rule, record, *counted in rows]

    def moved_ids(self) -> dict[str, str]:
        """Map each id whose sessions were all placed in another project to that project's."""
        with self.decoding():
            return dict(msgspec.json.decode(self.fact("moved_ids") or "{}"))

    def sources(self, normalizer: str) -> dict[SourceKey, SourceState]:
        rows = self._named("SELECT * FROM sources WHERE normalizer = ?", normalizer)
        return {SourceKey.of_row(row): SourceState.of_row(row) for row in rows}

    def source(self, key: SourceKey) -> SourceState | None:
        rows = self._named("SELECT * FROM sources WHERE (normalizer, path, part) = (?, ?, ?)", *key)
        return next(map(SourceState.of_row, rows), None)

    def backlog(self, normalizer: str) -> set[SourceKey]:
        """Return the sources that were left for a command about another project."""
        rows = self.query("SELECT normalizer, path, part FROM backlog WHERE normalizer = ?", normalizer)
        return {SourceKey(*row) for row in rows}

    def locations(self, normalizer: str) -> list[Path]:
        """Return the locations that were once given with `--path`."""
        return [Path(row[0]) for row in self.query("SELECT path FROM locations WHERE normalizer = ?", normalizer)]

    def trace_counts(self) -> dict[str, int]:
        """Count the traces, by the normalizer that read them."""
        return dict(self.query("SELECT normalizer, count(*) FROM traces GROUP BY normalizer"))

    def harness_counts(self) -> dict[str, int]:
        return dict(self.query("SELECT harness, count(*) FROM traces GROUP BY harness"))

    def kept(self) -> list[Kept]:
        """Return the traces whose source has gone: oldest first, and then those that have no time."""
        rows = self.query(
            """SELECT id, ended_at FROM traces LEFT JOIN sources USING (normalizer, path, part)
            WHERE stamp IS NULL ORDER BY ended_at = '', ended_at, id"""
        )
        return [Kept(*row) for row in rows]

    def count_partly_kept(self) -> int:
        """How many traces have a source that lacks some of their events."""
        [(number,)] = self.query(
            """SELECT count(*) FROM traces JOIN sources USING (normalizer, path, part)
            WHERE json_extract(last_read, '$.missing') AND NOT coalesce(json_extract(record, '$.info.continues'), 0)"""
        )
        return int(number)

    def forgotten(self) -> list[str]:
        return [row[0] for row in self.query("SELECT id FROM forgotten")]

    def size(self) -> int:
        """Return the file's size in bytes."""
        return int(self.query("PRAGMA page_count")[0][0] * self.query("PRAGMA page_size")[0][0])

    def check(self) -> None:
        """Read all of it, and raise `DamagedError` at the first fault."""
        database.check(self.connection, self.path)
        for trace in self.traces(self.ids(Selection())):
            for blob in self.blobs(trace.id):
                self.unpack(blob)

    def fact(self, name: str) -> str:
        return "".join(row[0] for row in self.query("SELECT value FROM facts WHERE name = ?", name))

    def save_forgotten(self) -> None:
        """List the forgotten traces in a file beside the index, so that a rebuilt one does not take them in again."""
        atomic.write_file(self._forgotten_path, "".join(f"{each}\n" for each in self.forgotten()), 0o600)

    def format(self) -> int:
        found: int = self.query("PRAGMA user_version")[0][0]
        if found > schema.FORMAT:
            raise BeaconError(f"{self.path} was written by a newer Beacon and was left untouched; upgrade Beacon")
        return found

    def decode(self, text: str, kind: type[T]) -> T:
        with self.decoding():
            return decode(text, kind)

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Report a failure to take stored records or events apart as damage to the index."""
        try:
            yield
        except UNREADABLE as error:
            raise database.DamagedError(self.path, "a stored trace is unreadable") from error

    def _named(self, sql: str, *parameters: object) -> list[Columns]:
        with database.explained(self.path):
            cursor = self.connection.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def _bring_up_to_date(self) -> None:
        with database.transaction(self.connection, self.path):
            # Asked again under the lock, since another process may have got there first.
            if (found := self.format()) == 0:
                schema.create(self.connection)
                if self._forgotten_path.exists():
                    for trace_id in self._forgotten_path.read_text("utf-8", "replace").splitlines():
                        self.put_row("forgotten", id=trace_id)
            elif found < schema.FORMAT:
                with self.decoding():
                    schema.migrate(self.connection, found)


@lru_cache(1)
def _migrated_copy(path: Path, stamp: object) -> bytes:
    """Return the bytes of a migrated copy. They are kept while the file has this `stamp`."""
    with closing(database.in_memory()) as copy:
        if original := database.open_to_read(path):
            with closing(original):
                database.copy(original, copy, path)
        return Index._up_to_date(copy, path).connection.serialize()
