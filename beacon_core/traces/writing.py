"""Changing `trace-index.db`. Each public function is one transaction, or joins its caller's."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from beacon_core.model.codec import encode, json_array
from beacon_core.model.times import now
from beacon_core.model.trace import Trace
from beacon_core.system import database
from beacon_core.text.hashing import stable_hash
from beacon_core.text.redaction import Redaction
from beacon_core.traces import chunks, fulltext, projects
from beacon_core.traces.assemble.builder import Assembled
from beacon_core.traces.assemble.summary import summarise
from beacon_core.traces.index import Index
from beacon_core.traces.records import Outcome, SourceKey, SourceState, Stored, storable

_PATIENCE_MS = 200
_FREE_INFO = ("title", "cwd", "root", "remote_url", "branch", "model", "harness_version")


def changing(index: Index) -> AbstractContextManager[None]:
    return database.transaction(index.connection, index.path)


def if_writable(index: Index, write: Callable[[Index], None]) -> None:
    """Make a change that only saves time, unless the index is read-only or another process is writing."""
    with suppress(database.UnwritableError), closing(Index.open(index.path, write=True)) as writable:
        writable.query(f"PRAGMA busy_timeout = {_PATIENCE_MS}")
        with changing(writable):
            write(writable)


def copies(index: Index, assembled: Assembled) -> set[int]:
    """The keys of the events that another trace already holds."""
    if not assembled.keys:
        return set()
    rows = index.query(
        "SELECT event_keys.key FROM json_each(?) JOIN event_keys ON event_keys.key = value WHERE owner != ?",
        json_array(assembled.keys),
        stable_hash(assembled.trace.id),
    )
    return {row[0] for row in rows}


def claim_keys(index: Index, assembled: Assembled) -> None:
    index.query(
        "INSERT OR IGNORE INTO event_keys (key, owner) SELECT value, ? FROM json_each(?)",
        stable_hash(assembled.trace.id),
        json_array(assembled.keys),
    )


def is_forgotten(index: Index, trace: Trace) -> bool:
    return bool(index.query("SELECT 1 FROM forgotten WHERE id IN (?, ?)", trace.id, trace.parent))


def put_trace(index: Index, stored: Stored, blobs: list[bytes]) -> None:
    """Store a trace in place of any that has its id. `keeping` decides what it should hold."""
    trace, seen = stored.trace, encode(stored.seen_project)
    with changing(index):
        old, placed = None, False
        placing = {"project": seen, "project_id": stored.seen_project.id, "placed_by": "", "tree": stored.tree}
        for record, seen_before, work, *columns in index.query(
            f"SELECT record, seen_project, work, {', '.join(placing)} FROM traces WHERE id = ?", trace.id
        ):
            old = index.decode(record, Trace)
            if seen_before == seen:
                placing = dict(zip(placing, columns, strict=True))
                placing["tree"] = stored.tree or placing["tree"]
                # A session that only grew changes no project, unless a rule has gone by its events.
                placed = not work and _folder(old) == _folder(trace)
        _replace_chunks(index, old, trace, blobs)
        index.put_row(
            "traces",
            id=trace.id,
            harness=trace.harness,
            session_id=trace.info.session_id,
            parent=trace.parent,
            started_at=trace.started_at,
            ended_at=trace.ended_at,
            event_count=trace.event_count,
            digest=trace.digest,
            **stored.source._asdict(),
            redactors=stored.redactors,
            seen_project=seen,
            **placing,
            folder=_folder(trace),
            work="",
            record=encode(trace),
            last_read=encode(stored.last_read),
            imported_from=stored.imported_from,
        )
        put_fact(index, "indexed_at" if placed else "unplaced", now())


def _folder(trace: Trace) -> str:
    return trace.info.cwd or trace.info.root


def put_fact(index: Index, name: str, value: str) -> None:
    index.put_row("facts", name=name, value=value)


def put_source(index: Index, key: SourceKey, state: SourceState) -> None:
    index.put_row("sources", **key._asdict(), **asdict(state))


def put_bookmark(index: Index, key: SourceKey, record: bytes) -> None:
    """Replace a source's bookmark, or remove it if `record` is empty."""
    index.query("DELETE FROM bookmarks WHERE (normalizer, path, part) = (?, ?, ?)", *key)
    if record:
        index.put_row("bookmarks", **key._asdict(), record=record)


def drop_from_backlog(index: Index, key: SourceKey) -> None:
    index.query("DELETE FROM backlog WHERE (normalizer, path, part) = (?, ?, ?)", *key)
    if index.query("SELECT changes()")[0][0]:
        mark_unplaced(index)


def note_if_traceless(index: Index, key: SourceKey, outcome: Outcome) -> None:
    """Say why a source that gave a trace no longer has one."""
    index.query(
        """UPDATE sources SET outcome = ?4 WHERE (normalizer, path, part) = (?1, ?2, ?3)
        AND NOT EXISTS (SELECT 1 FROM traces WHERE (normalizer, path, part) = (?1, ?2, ?3))""",
        *key,
        outcome,
    )


def drop_sources(index: Index, gone: Iterable[SourceKey]) -> None:
    """Forget sources that have gone. Their traces stay."""
    with changing(index):
        for key in gone:
            index.query("DELETE FROM sources WHERE (normalizer, path, part) = (?, ?, ?)", *key)
            put_bookmark(index, key, b"")


def add_location(index: Index, normalizer: str, path: Path) -> None:
    if path not in index.locations(normalizer):
        index.put_row("locations", normalizer=normalizer, path=storable(path))


def mark_unplaced(index: Index) -> None:
    """The next sync works out each trace's project again."""
    put_fact(index, "unplaced", now())


def redact_again(index: Index, trace_id: str, redact: Redaction, redactors: str) -> None:
    """Put a stored trace through today's redactors, for when its source cannot be read again."""
    with changing(index):
        if not (old := index.stored(trace_id)):
            return
        rows = (row for blob in index.blobs(trace_id) for row in index.unpack(blob))
        blobs = chunks.pack_all(row | {k: redact(row[k]) for k in chunks.FREE_TEXT if k in row} for row in rows)
        facts: dict[str, Any] = {name: redact(getattr(old.trace.info, name)) for name in _FREE_INFO}
        trace = summarise(evolve(old.trace.info, **facts), blobs)
        seen = projects.redacted(old.seen_project, redact)
        put_trace(index, evolve(old, trace=trace, redactors=redactors, seen_project=seen, tree=redact(old.tree)), blobs)
        mark_unplaced(index)  # Its project may be named after a path that only placing has seen.


def delete_trace(index: Index, trace_id: str, outcome: Outcome | None = None) -> None:
    """`outcome` is what to say of its source from now on. Call `erase` afterwards if its words must go."""
    with changing(index):
        if stored := index.stored(trace_id):
            _replace_chunks(index, stored.trace, stored.trace, [])
            index.query("DELETE FROM traces WHERE id = ?", trace_id)
            if outcome:
                note_if_traceless(index, stored.source, outcome)


def drop_traces(index: Index, ids: Sequence[str]) -> None:
    """Delete traces that later syncs may read again, should their sources come back."""
    with changing(index):
        for trace_id in ids:
            delete_trace(index, trace_id)
        # A fork may still hold these events, and owns them from now on.
        _drop_keys(index, "IN", ids)
        mark_all_changed(index)


def keep_out(index: Index, ids: Sequence[str]) -> None:
    """Later syncs leave out these traces, and their subagents."""
    with changing(index):
        for trace_id in ids:
            index.put_row("forgotten", id=trace_id)
        index.save_forgotten()


def _drop_keys(index: Index, test: str, ids: Iterable[str]) -> None:
    owners = json_array(map(stable_hash, ids))
    index.query(f"DELETE FROM event_keys WHERE owner {test} (SELECT value FROM json_each(?))", owners)


def allow_again(index: Index, wanted: str) -> str:
    """Undo `keep_out` for the trace with this id or id prefix."""
    with changing(index):
        ids = index.forgotten()
        matches = [each for each in ids if each.startswith(wanted) or each.split(":", 2)[-1].startswith(wanted)]
        found = database.only_match("forgotten trace", wanted, matches, "give the id that `forget` printed")
        index.query("DELETE FROM forgotten WHERE id = ?", found)
        index.put_row("facts", name=f"allowed {found}", value="yes")  # So that an older backup does not overrule it.
        index.save_forgotten()
        mark_all_changed(index)
    return found


def mark_all_changed(index: Index) -> None:
    index.query("DELETE FROM facts WHERE name LIKE 'listing %'")
    index.query("UPDATE sources SET stamp = ''")
    index.query("DELETE FROM bookmarks")


def clear(index: Index) -> None:
    """Empty the index, but for the list of forgotten traces."""
    with changing(index):
        for table in (
            "sources",
            "locations",
            "traces",
            "chunks",
            "observations",
            "findings",
            "bookmarks",
            "backlog",
            "facts",
        ):
            index.query(f"DELETE FROM {table}")
        # A forgotten trace keeps its keys, so that a fork's copy of it stays out too.
        _drop_keys(index, "NOT IN", index.forgotten())
        index.query("INSERT INTO search (search) VALUES ('delete-all')")
    index.query("VACUUM")


def rebuild_search(index: Index) -> None:
    with changing(index), index.decoding():
        fulltext.rebuild(index.connection)


def erase(index: Index) -> None:
    """Leave no copy of deleted traces or words, and compact the file."""
    index.query("DELETE FROM bookmarks")
    erase_words(index)
    index.query("VACUUM")


def erase_words(index: Index) -> None:
    """Leave no copy of words that were taken out of events: FTS5 only marks them until its segments are merged."""
    with changing(index):
        index.query("DELETE FROM findings")
        index.query("INSERT INTO search (search) VALUES ('optimize')")
        index.query("DELETE FROM facts WHERE name = 'unerased'")


def _replace_chunks(index: Index, old: Trace | None, new: Trace, blobs: list[bytes]) -> None:
    unchanged, old_chunks = set(), index.query("SELECT id, position FROM chunks WHERE trace = ?", new.id)
    for rowid, position in old_chunks:
        if old is None:
            raise database.DamagedError(index.path, "it holds events that belong to no trace")
        [(blob,)] = index.query("SELECT data FROM chunks WHERE id = ?", rowid)
        if blobs[position : position + 1] == [blob] and (position or (old.title, old.info) == (new.title, new.info)):
            unchanged.add(position)
            continue
        fulltext.remove(index.connection, rowid, fulltext.columns(old, position, index.unpack(blob)))
        index.query("DELETE FROM chunks WHERE id = ?", rowid)
    # Those of the last chunk saw the trace's summary, and so go even if its events stay.
    outdated = next(each for each in count() if each not in unchanged or each + 1 in (len(blobs), len(old_chunks)))
    index.query("DELETE FROM observations WHERE trace = ? AND last_chunk >= ?", new.id, outdated)
    for position, blob in enumerate(blobs):
        if position not in unchanged:
            rowid = index.put_row("chunks", trace=new.id, position=position, data=blob)
            fulltext.add(index.connection, rowid, fulltext.columns(new, position, index.unpack(blob)))
