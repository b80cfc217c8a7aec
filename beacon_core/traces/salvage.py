"""Taking what can be read from another copy of the index: a damaged one, or a backup."""

import os
import re
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from attrs import Factory, define, evolve

from beacon_core.model.project import Project
from beacon_core.model.trace import Trace, TraceInfo
from beacon_core.system import database
from beacon_core.text.cleaning import count
from beacon_core.traces import chunks, merging, writing
from beacon_core.traces.assemble.summary import summarise
from beacon_core.traces.index import Index
from beacon_core.traces.records import UNREADABLE, Columns, LastRead, SourceKey, SourceState, Stored

# A damaged schema can also give a message that is not UTF-8, and a damaged length can ask for any amount of memory.
_FAULTS = (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError)
_MOST_PROBES = 20_000
_NAMED = 10
_TRACE_ID = re.compile("session:[^:]+:.+", re.DOTALL)
_HEADER = 100
_NOT_IN_FORMAT_1 = {"last_read": "{}", "tree": "", "imported_from": "", "outcome": "trace"}
"""A damaged file cannot be migrated."""


@define
class Salvage:
    traces: int = 0
    """How many were taken."""
    lost_events: dict[str, int] = Factory(dict)
    """By trace id. A trace that lost them all was not taken."""
    lost_summaries: list[str] = Factory(list)
    """The ids of traces that were rebuilt from their events alone."""
    uncertain: bool = False
    """Part of the file could not be read at all, so traces may be lost that cannot be named."""
    damaged_file: Path | None = None
    """Where it is kept."""

    def __str__(self) -> str:
        named = [f"{count(events, 'event')} of {name}" for name, events in self.lost_events.items()]
        named += [f"the folder and project of {name}" for name in self.lost_summaries if name not in self.lost_events]
        losses = named[:_NAMED] + ([f"parts of {count(len(named) - _NAMED, 'more trace')}"] if named[_NAMED:] else [])
        if self.uncertain:
            losses.append("whatever was in the part of the file that could not be read")
        lost = f"Lost, unless a source or a backup still has it: {', '.join(losses)}" if losses else "Nothing was lost"
        return f"{count(self.traces, 'trace')} saved. {lost}. The damaged file is now {self.damaged_file}"


def rebuild(path: Path) -> Salvage | None:
    """Replace a damaged index with all that can be read of it. None if another process got there first."""
    damaged = path.stat()
    with closing(_open_damaged(path)) as old, database.draft(path) as fresh:
        with suppress(*_FAULTS):  # Where it can be locked, writers wait, and their work is not left in the old file.
            old.execute("BEGIN IMMEDIATE")
        if not _is_still(path, damaged):
            return None
        with closing(Index.open(fresh, write=True)) as index:
            salvage = take(old, index) if _has_schema(old) else _take_with_a_new_header(path, index)
        if os.name == "nt":  # An open file cannot be moved there.
            old.close()
        if not _is_still(path, damaged):
            return None
        salvage.damaged_file = database.replace_damaged(path, fresh)
    return salvage


def take(other: sqlite3.Connection, index: Index) -> Salvage:
    """Add the traces of `other` to `index`. Where both have one, its events keep the numbers that `other` gave them."""
    salvage = Salvage()
    with writing.changing(index):
        _take_notes(other, index)
        described = {row["id"]: row for row in _numbered_rows(other, "traces", salvage)}
        places: dict[str, dict[int, int]] = defaultdict(dict)
        for row in _numbered_rows(other, "chunks", salvage):
            if isinstance(row["position"], int) and 0 <= row["position"] < 1 << 16:
                places[row["trace"]][row["position"]] = row["number"]
        for trace_id in dict.fromkeys([*described, *places]):
            if not isinstance(trace_id, str) or not _TRACE_ID.fullmatch(trace_id):
                salvage.uncertain = True
                continue
            if not (stored := _described(trace_id, described.get(trace_id, {}))):
                stored = _known_by_id(trace_id)
                salvage.lost_summaries.append(trace_id)
            _take_trace(index, stored, _events(other, places[trace_id]), salvage)
        writing.mark_all_changed(index)
        index.query("DELETE FROM facts WHERE name = 'redacted_for'")
    return salvage


def _has_schema(connection: sqlite3.Connection) -> bool:
    try:
        return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'chunks'").fetchall())
    except _FAULTS:
        return False


def _take_with_a_new_header(path: Path, index: Index) -> Salvage:
    """Salvage a copy that is given a sound header. SQLite reads nothing of a file whose first bytes are wrong."""
    with database.draft(path) as mended:
        shutil.copyfile(path, mended)
        with index.path.open("rb") as sound, mended.open("r+b") as stream:
            header = bytearray(sound.read(_HEADER))
            header[28:32] = bytes(4)  # The number of pages, which SQLite then takes from the file's size.
            stream.write(header)
        with closing(_open_damaged(mended)) as other:
            return take(other, index) if _has_schema(other) else Salvage(uncertain=True)


def _take_trace(index: Index, stored: Stored, readable: dict[int, list[chunks.Row]], salvage: Salvage) -> None:
    trace = stored.trace
    if writing.is_forgotten(index, trace):
        return
    total = max([trace.event_count, *(position * chunks.SIZE + len(rows) for position, rows in readable.items())])
    if lost := total - sum(map(len, readable.values())):
        salvage.lost_events[trace.id] = lost
    if not readable:
        return
    blobs = [
        chunks.pack(readable.get(position) or [chunks.LOST] * min(chunks.SIZE, total - start))
        for position, start in enumerate(range(0, total, chunks.SIZE))
    ]
    if present := index.stored(trace.id):
        current = index.blobs(trace.id)
        if not any(merging.renumbered(blobs, current)) and chunks.LOST not in chunks.rows(current):
            return
        found = chunks.pack_all(row for row in chunks.rows(current) if row != chunks.LOST)
        blobs = merging.merge(blobs, total, found).blobs
        stored = evolve(stored, source=present.source, last_read=LastRead(), redactors=_both(stored, present))
    writing.put_trace(index, evolve(stored, trace=summarise(trace.info, blobs)), blobs)
    salvage.traces += 1


def _both(one: Stored, other: Stored) -> str:
    """The redactors that the events of both have been through."""
    return "\n".join(sorted(set(one.redactors.split("\n")) & set(other.redactors.split("\n"))))


def _take_notes(other: sqlite3.Connection, index: Index) -> None:
    """Copy every table but the traces and their events. What is lost of these is found again in the sources."""
    for row in _rows(other, "forgotten", "id"):
        if not index.traces([str(row["id"])]):  # Else it has been let back in since.
            index.put_row("forgotten", id=str(row["id"]))
    for row in _rows(other, "locations", "normalizer"):
        with suppress(*UNREADABLE):
            writing.add_location(index, row["normalizer"], Path(row["path"]))
    for row in _rows(other, "sources", "normalizer"):
        with suppress(sqlite3.IntegrityError, *UNREADABLE):
            if not index.source(key := SourceKey.of_row(row)):
                writing.put_source(index, key, evolve(SourceState.of_row({**_NOT_IN_FORMAT_1, **row}), skipped=""))
    for row in _rows(other, "event_keys", "key"):
        index.query("INSERT OR IGNORE INTO event_keys (key, owner) VALUES (?, ?)", row["key"], row["owner"])


def _described(trace_id: str, row: Columns) -> Stored | None:
    with suppress(*UNREADABLE):
        stored = Stored.of_row({**_NOT_IN_FORMAT_1, "seen_project": row.get("sighting"), **row})
        names = {stored.trace.id, summarise(stored.trace.info, []).id}
        if names == {trace_id} and all(isinstance(each, str) for each in (*stored.source, stored.redactors)):
            return stored
    return None


def _known_by_id(trace_id: str) -> Stored:
    _, harness, session_id = trace_id.split(":", 2)
    trace = Trace(id=trace_id, info=TraceInfo(session_id=session_id, harness=harness))
    source = SourceKey(harness, "", "")
    return Stored(trace=trace, source=source, last_read=LastRead(), redactors="", seen_project=Project())


def _events(other: sqlite3.Connection, numbers: dict[int, int]) -> dict[int, list[chunks.Row]]:
    """The chunks that still unpack, by position. Each has a checksum, so these are as they were written."""
    readable = {}
    for position, number in numbers.items():
        with suppress(*_FAULTS, *UNREADABLE):
            [(blob,)] = other.execute("SELECT data FROM chunks WHERE rowid = ?", (number,)).fetchall()
            readable[position] = chunks.unpack(blob)
    return readable


def _numbered_rows(other: sqlite3.Connection, table: str, salvage: Salvage) -> Iterator[Columns]:
    """A table's rows, each with its rowid as `number`, stepping over the pages that cannot be read."""
    columns = "trace, position" if table == "chunks" else "*"
    query = f"SELECT rowid AS number, {columns} FROM {table} NOT INDEXED WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    number = probes = 0
    while probes < _MOST_PROBES:
        try:
            row = next(_named(other.execute(query, (number,))), None)
        except _FAULTS:
            salvage.uncertain = True
            probes += 1
            number += 1 + probes // 1000  # Numbers have gaps, so a long run of faults is crossed in longer steps.
            continue
        if row is None:
            return
        yield row
        number, probes = max(row["number"], number) + 1, 0


def _rows(other: sqlite3.Connection, table: str, key: str) -> Iterator[Columns]:
    """A table's rows up to its first fault and, if it has one, back from its end to its last."""
    for order in ("ASC", "DESC"):
        with suppress(*_FAULTS):
            rows = _named(other.execute(f"SELECT * FROM {table} ORDER BY {key} {order}"))
            yield from (row for row in rows if row[key] is not None)
            return


def _named(cursor: sqlite3.Cursor) -> Iterator[Columns]:
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


def _open_damaged(path: Path) -> sqlite3.Connection:
    uri = database.sqlite_uri(path, "mode=rw")
    connection = sqlite3.connect(uri, uri=True, timeout=database.BUSY_SECONDS, isolation_level=None)
    connection.text_factory = lambda data: data.decode(errors="replace")
    with suppress(*_FAULTS):
        # SQLite then goes on past a damaged schema entry, and reads a file that is shorter than its header says.
        connection.execute("PRAGMA writable_schema = ON")
        connection.execute("PRAGMA journal_mode = MEMORY")  # Nothing is committed, and no file is to be left.
    return connection


def _is_still(path: Path, earlier: os.stat_result) -> bool:
    return os.path.samestat(path.stat(), earlier)
