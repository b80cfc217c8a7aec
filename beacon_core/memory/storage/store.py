"""Reading and writing `memory.db`. The rules for what may be written are in `review`."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from attrs import evolve

from beacon_core.errors import BeaconError
from beacon_core.memory.storage import documents, stored_projects
from beacon_core.model.codec import decode, encode, json_array
from beacon_core.model.memory import Candidate, Memory, Review
from beacon_core.model.project import Project
from beacon_core.model.times import now
from beacon_core.system import database
from beacon_core.text.cleaning import plain
from beacon_core.traces.projects.links import Link

# Imported where it is used: with the records that it holds, it would add a twentieth to every recall.
if TYPE_CHECKING:
    from beacon_core.model.evaluation import Evaluation

MIGRATIONS = frozenset({"create_tables", "create_links", "create_distilled", "note_former_ids"})
"""Listed here so that a read need not import sqlite-utils, which would double its start-up time."""

R = TypeVar("R", Candidate, Memory, "Evaluation")
# Each record's table, noun, id prefix and the command that lists it.
_TABLES: dict[str, tuple[str, str, str, str]] = {
    "Candidate": ("beacon_candidates", "candidate", "candidate_", "beacon memory candidates list"),
    "Memory": ("beacon_memories", "memory", "memory_", "beacon memory list"),
    "Evaluation": ("beacon_evaluations", "evaluation", "eval_", "beacon memory evaluations list"),
}
# Memories come before candidates, whose history quotes them.
_ORIGINAL_TABLES = {"evaluations": "evaluation_json", "memories": "memory_json", "candidates": "candidate_json"}
T = TypeVar("T")


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.connection = connection
        self.path = path

    @classmethod
    def open(cls, path: Path, adopt: Callable[["Store"], None], *, write: bool = False) -> Self:
        """Open and migrate it. Without `write` the file is never changed, and a copy in memory is migrated.

        `adopt` takes in what `unadopted` lists.
        """
        connection = database.open_to_write(path) if write else database.open_to_read(path)
        store = cls(connection or database.in_memory(), path)
        try:
            # A large import would otherwise lock readers out until its commit, its own look-up of projects among them.
            store.query("PRAGMA cache_spill = OFF")
            if not store.is_current() or store.unadopted():
                if connection and not write:
                    store = cls(database.in_memory(), path)
                    database.copy(connection, store.connection, path)
                    connection.close()
                with store.transaction():
                    store._migrate(keep_copy=write)
                    adopt(store)
        except BaseException:
            store.close()
            raise
        return store

    def close(self) -> None:
        self.connection.close()

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.connection, self.path)

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with database.explained(self.path):
            return self.connection.execute(sql, parameters).fetchall()

    def put_row(self, table: str, /, **columns: object) -> None:
        database.put_row(self.connection, self.path, table, **columns)

    def get(self, kind: type[R], record_id: str) -> R | None:
        rows = self.query(f"SELECT record FROM {_TABLES[kind.__name__][0]} WHERE id = ?", record_id)
        return self._decode(rows[0][0], kind) if rows else None

    def find(self, kind: type[R], wanted: str) -> R:
        """Return a record by its id or a unique prefix, with or without the likes of `memory_` in front."""
        table, noun, prefix, command = _TABLES[kind.__name__]
        wanted = plain(wanted).strip()
        start = wanted if wanted.startswith(prefix) else prefix + wanted
        rows = self.query(f"SELECT id FROM {table} WHERE substr(id, 1, ?) = ? OR id = ?", len(start), start, wanted)
        record = self.get(kind, database.only_match(noun, wanted, [row[0] for row in rows], f"see `{command}`"))
        return record or self.find(kind, wanted)

    def all(self, kind: type[R], project_ids: Collection[str] | None = None) -> list[R]:
        """Return every record of a kind, the most recently updated first."""
        return self._where(kind, "TRUE", project_ids)

    def _where(self, kind: type[R], condition: str, project_ids: Collection[str] | None) -> list[R]:
        rows = self.query(
            f"""SELECT record FROM {_TABLES[kind.__name__][0]}
            WHERE (?1 IS NULL OR project_id IN (SELECT value FROM json_each(?1))) AND {condition}
            ORDER BY updated_at DESC, rowid DESC""",
            None if project_ids is None else json_array(project_ids),
        )
        return [self._decode(row[0], kind) for row in rows]

    def live_memories(self, project_ids: Collection[str] | None = None) -> list[Memory]:
        return [memory for memory in self.all(Memory, project_ids) if not memory.superseded_by]

    def unapproved_candidates(self, project_ids: Collection[str] | None = None) -> list[Candidate]:
        """Return the candidates that were never approved, or are no longer, the most recently updated first."""
        return self._where(Candidate, "json_extract(record, '$.state') IS NOT 'approved'", project_ids)

    def scored_candidates(self) -> list[Candidate]:
        """Return the candidates that an evaluation made."""
        return self._where(Candidate, "json_extract(record, '$.source_evaluation_id') != ''", None)

    def candidate_ids(self) -> list[str]:
        return [row[0] for row in self.query("SELECT id FROM beacon_candidates ORDER BY id")]

    def memory_records(self, project_ids: Collection[str]) -> list[bytes]:
        """Return each memory as undecoded JSON, the most recently updated first."""
        rows = self.query(
            """SELECT CAST(record AS BLOB) FROM beacon_memories WHERE project_id IN (SELECT value FROM json_each(?))
            ORDER BY updated_at DESC, rowid DESC""",
            json_array(project_ids),
        )
        return [row[0] for row in rows]

    def memory_ids(self) -> list[str]:
        """Return the sorted ids of all memories, superseded ones included."""
        return [row[0] for row in self.query("SELECT id FROM beacon_memories ORDER BY id")]

    def memories_stamp(self, project_ids: Collection[str]) -> str:
        """Return a text that changes whenever a memory of these projects is added, changed or removed."""
        [(stamp,)] = self.query(
            """SELECT group_concat(id || updated_at) FROM beacon_memories
            WHERE project_id IN (SELECT value FROM json_each(?))""",
            json_array(project_ids),
        )
        return str(stamp)

    def put(self, record: R) -> None:
        table = _TABLES[type(record).__name__][0]
        derived = {documents.KEY: documents.stored_form(record)} if isinstance(record, Memory) else {}
        self.put_row(
            table,
            id=record.id,
            project_id=record.project.id,
            updated_at=record.updated_at,
            record=encode(record, **derived),
        )
        self.query("DELETE FROM beacon_forgotten WHERE id = ?", record.id)

    def scored_candidate(self, project_ids: Collection[str], trace_id: str) -> Candidate | None:
        rows = self.query(
            """SELECT record, project_id FROM beacon_candidates WHERE json_extract(record, '$.evidence[0].trace_id') = ?
            AND json_extract(record, '$.source_evaluation_id') IS NOT NULL""",
            trace_id,
        )
        return next((self._decode(record, Candidate) for record, project in rows if project in project_ids), None)

    def cited_events(self) -> defaultdict[str, set[int]]:
        """Return the numbers of the events that candidates, and so memories, give as evidence, by trace id."""
        cited: defaultdict[str, set[int]] = defaultdict(set)
        for evidence in (each for candidate in self.all(Candidate) for each in candidate.evidence):
            numbers = (event_id.rpartition("#")[2] for event_id in evidence.event_ids)
            cited[evidence.trace_id].update(int(number) for number in numbers if number.isdecimal())
        return cited

    def prove_writable(self) -> None:
        """Raise unless the file can be written, so that no result is paid for and then lost."""
        with self.transaction():
            self.put_row("beacon_forgotten", id="", at="")
            self.query("DELETE FROM beacon_forgotten WHERE id = ''")

    def history(self, candidate_id: str) -> list[Review]:
        rows = self.query("SELECT record FROM beacon_reviews WHERE candidate_id = ? ORDER BY id", candidate_id)
        return [self._decode(row[0], Review) for row in rows]

    def log(self, candidate_id: str, review: Review) -> None:
        self.query("INSERT INTO beacon_reviews (candidate_id, record) VALUES (?, ?)", candidate_id, encode(review))

    def projects(self) -> list[Project]:
        """Return each project as it was seen at each write, oldest first."""
        return stored_projects.read_projects(self.connection, self.path)

    def note_project(self, project: Project) -> None:
        self.query("INSERT OR IGNORE INTO beacon_projects (record) VALUES (?)", encode(evolve(project, branch="")))

    def links(self) -> list[Link]:
        return stored_projects.read_links(self.connection, self.path)

    def put_link(self, link: Link) -> None:
        self.put_row("beacon_links", folder=link.folder, project=encode(link.project), at=now())

    def delete_link(self, link: Link) -> None:
        self.query("DELETE FROM beacon_links WHERE folder = ?", link.folder)

    def live_counts(self) -> dict[str, int]:
        """Count the live memories, by project id."""
        return self._counts("beacon_memories", "json_extract(record, '$.superseded_by') IS NULL")

    def pending_counts(self) -> dict[str, int]:
        """Count the candidates that wait for review, by project id."""
        return self._counts("beacon_candidates", "ifnull(json_extract(record, '$.state'), 'candidate') = 'candidate'")

    def _counts(self, table: str, condition: str) -> dict[str, int]:
        return dict(self.query(f"SELECT project_id, count(*) FROM {table} WHERE {condition} GROUP BY project_id"))

    def candidates_for(self, memory_id: str) -> list[Candidate]:
        """Return the candidates that made this memory, and its imported versions."""
        rows = self.query(
            """SELECT record FROM beacon_candidates
            WHERE ?1 IN (json_extract(record, '$.memory_id'), json_extract(record, '$.shared_id'))""",
            memory_id,
        )
        return [self._decode(row[0], Candidate) for row in rows]

    def move_history(self, old_candidate_id: str, new_candidate_id: str) -> None:
        self.query(
            "UPDATE beacon_reviews SET candidate_id = ? WHERE candidate_id = ?", new_candidate_id, old_candidate_id
        )

    def shared_digest(self, memory_id: str) -> str:
        """Return the digest of the lesson in its shared file, as that was last written or accepted."""
        return "".join(row[0] for row in self.query("SELECT digest FROM beacon_shared WHERE id = ?", memory_id))

    def note_shared(self, memory_id: str, digest: str) -> None:
        if not self.query("SELECT 1 FROM beacon_shared WHERE id = ? AND digest = ?", memory_id, digest):
            self.put_row("beacon_shared", id=memory_id, digest=digest)

    def delete(self, candidate: Candidate) -> None:
        """Remove a candidate, its memory, every version of that and their history, keeping only the ids."""
        versions = self.candidates_for(candidate.memory_id) if candidate.memory_id else [candidate]
        for record_id in filter(None, (candidate.memory_id, *(each.id for each in versions))):
            for table, column in (
                ("candidates", "id"),
                ("memories", "id"),
                ("shared", "id"),
                ("reviews", "candidate_id"),
            ):
                self.query(f"DELETE FROM beacon_{table} WHERE {column} = ?", record_id)
            self.put_row("beacon_forgotten", id=record_id, at=now())

    def delete_evaluation(self, evaluation_id: str) -> None:
        self.query("DELETE FROM beacon_evaluations WHERE id = ?", evaluation_id)

    def allow_again(self, record_id: str) -> None:
        """Let a deleted record be made again."""
        self.query("DELETE FROM beacon_forgotten WHERE id = ?", record_id)

    def forgotten(self) -> set[str]:
        return {row[0] for row in self.query("SELECT id FROM beacon_forgotten")}

    def erase(self) -> None:
        """Leave no deleted text in free pages, or in the log of a file that is in WAL mode."""
        self.query("VACUUM")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def unadopted(self) -> list[tuple[str, ...]]:
        """Return the table, id, update time and JSON of each record that the original Beacon added or changed."""
        return [
            (table, *row)
            for table, column in _ORIGINAL_TABLES.items()
            if self.has_table(table)
            for row in self.query(
                f"""SELECT id, updated_at, {column} FROM {table} WHERE id NOT IN (SELECT id FROM beacon_forgotten)
                AND NOT EXISTS (
                    SELECT 1 FROM beacon_adopted a WHERE a.id = {table}.id AND a.seen IS {table}.updated_at)"""
            )
        ]

    def check(self) -> None:
        """Read all of it, and raise `DamagedError` at the first fault."""
        from beacon_core.model.evaluation import Evaluation

        database.check(self.connection, self.path)
        self.all(Candidate)
        self.all(Memory)
        self.all(Evaluation)

    def has_table(self, name: str) -> bool:
        return bool(self.query("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name))

    def _decode(self, text: str, kind: type[T]) -> T:
        try:
            return decode(text, kind)
        except (ValueError, TypeError, KeyError) as error:
            raise database.DamagedError(self.path, f"a stored {kind.__name__.lower()} is unreadable") from error

    def is_current(self) -> bool:
        """Whether it needs no migration. Raises if it is from a newer release."""
        applied = set()
        if self.has_table("_sqlite_migrations"):
            applied = {
                row[0] for row in self.query("SELECT name FROM _sqlite_migrations WHERE migration_set = 'beacon'")
            }
        if applied - MIGRATIONS or self.query("PRAGMA user_version")[0][0] > 1:
            raise BeaconError(f"{self.path} was written by a newer Beacon and was left untouched; upgrade Beacon")
        return applied >= MIGRATIONS

    def _migrate(self, *, keep_copy: bool) -> None:
        if self.is_current():
            return
        from beacon_core.memory.storage.migrations import migrate

        # SQLite copies from no connection that is writing, so a second one reads while this one holds the lock.
        if keep_copy and self.query("SELECT 1 FROM sqlite_master") and (reader := database.open_to_read(self.path)):
            with closing(reader):
                database.save_copy(reader, database.name_beside(self.path, "before-migration"))
        migrate(self.connection)
