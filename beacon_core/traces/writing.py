"""Changing `trace-index.db`. Each public function is one transaction, or joins its caller's."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import orjson
from attrs import evolve

from beacon_core.model.codec import decode, encode
from beacon_core.model.project import Project
from beacon_core.model.times import now
from beacon_core.model.trace import Source, Trace
from beacon_core.system import database
from beacon_core.text.redaction import Redaction
from beacon_core.traces import chunks, fulltext, projects
from beacon_core.traces.assemble import Assembled, headline, key_hash
from beacon_core.traces.index import Index, SourceState

_SEARCH_COLUMNS = "rowid, summary, prompts, actions, replies"
_FREE_TEXT = ("text", "command", "cwd", "path", "diff", "server", "tool", "arguments", "output")
_FREE_INFO = ("title", "cwd", "root", "remote_url", "branch", "model", "harness_version")


def changing(index: Index) -> AbstractContextManager[None]:
    return database.transaction(index.connection, index.path)


def storable(path: Path) -> str:
    """A file name need not be valid Unicode, but SQLite text must be."""
    return str(path).encode(errors="backslashreplace").decode()


def copies(index: Index, assembled: Assembled) -> set[int]:
    """The keys of the events that another trace already holds."""
    if not assembled.keys:
        return set()
    rows = index.query(
        "SELECT event_keys.key FROM json_each(?) JOIN event_keys ON event_keys.key = value WHERE owner != ?",
        orjson.dumps(assembled.keys).decode(),
        key_hash(assembled.trace.id),
    )
    return {row[0] for row in rows}


def put_trace(
    index: Index, assembled: Assembled, normalizer: str, source: Source, sighting: Project, redactors: str
) -> bool:
    """Store a trace, unless it was forgotten or a richer source already supplied it."""
    trace, origin = assembled.trace, (normalizer, storable(source.path), source.part)
    with changing(index):
        index.query(
            "INSERT OR IGNORE INTO event_keys SELECT value, ? FROM json_each(?)",
            key_hash(trace.id),
            orjson.dumps(assembled.keys).decode(),
        )
        if index.query("SELECT 1 FROM forgotten WHERE id IN (?, ?)", trace.id, trace.parent):
            return False
        old = settled = None
        for record, seen, project, project_id, *other in index.query(
            "SELECT record, sighting, project, project_id, normalizer, path, part FROM traces WHERE id = ?", trace.id
        ):
            old = decode(record, Trace)
            same_source = tuple(other) == origin and trace.info.priority >= old.info.priority
            if not same_source and trace.richness < old.richness:
                return False
            # The folder may have been removed or moved since it was first seen.
            if not sighting.checkout and (earlier := decode(seen, Project)).checkout:
                sighting = earlier
            # Projects follow from the sightings alone, so a session that only grew changes none.
            settled = (project, project_id) if encode(sighting) == seen else None
        _replace_chunks(index, old, trace, assembled.blobs)
        index.query(
            "INSERT OR REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(trace.id, trace.harness, trace.info.session_id, trace.parent, trace.started_at, trace.ended_at),
            *(trace.event_count, trace.digest, *origin, redactors),
            *(encode(sighting), *(settled or (encode(sighting), sighting.id)), encode(trace)),
        )
        if assembled.findings:
            put_findings(index, trace.id, *assembled.findings)
        index.query("INSERT OR REPLACE INTO facts VALUES (?, ?)", "indexed_at" if settled else "unsettled", now())
    return True


def put_findings(index: Index, trace_id: str, stamp: str, record: str | bytes) -> None:
    index.query("INSERT OR REPLACE INTO findings SELECT id, ?, ? FROM traces WHERE id = ?", stamp, record, trace_id)


def put_source(index: Index, normalizer: str, source: Source, state: SourceState) -> None:
    index.query(
        "INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        *(normalizer, storable(source.path), source.part),
        *(state.stamp, state.version, state.redactors, state.understood, state.skipped),
    )


def drop_sources(index: Index, normalizer: str, gone: Iterable[tuple[str, str]]) -> None:
    """Their traces stay."""
    with changing(index):
        for path, part in gone:
            index.query("DELETE FROM sources WHERE (normalizer, path, part) = (?, ?, ?)", normalizer, path, part)


def add_location(index: Index, normalizer: str, path: Path) -> None:
    index.query("INSERT OR IGNORE INTO locations VALUES (?, ?)", normalizer, storable(path))


def settle_projects(index: Index, home: Path) -> None:
    """Finish a sync, this one or one that was killed."""
    if not index.fact("unsettled"):
        return
    with changing(index):
        stored = {decode(row[0], Project): row[0] for row in index.query("SELECT DISTINCT sighting FROM traces")}
        for sighting, project in projects.settle(stored, home).items():
            index.query(
                "UPDATE traces SET project = ?1, project_id = ?2 WHERE sighting = ?3 AND project != ?1",
                *(encode(project), project.id, stored[sighting]),
            )
        index.query("DELETE FROM facts WHERE name = 'unsettled'")
        index.query("INSERT OR REPLACE INTO facts VALUES ('indexed_at', ?)", now())


def redact_again(index: Index, trace_id: str, redact: Redaction, redactors: str) -> None:
    """For a trace that cannot be read again from its source."""
    with changing(index):
        for record, seen in index.query("SELECT record, sighting FROM traces WHERE id = ?", trace_id):
            old, blobs = decode(record, Trace), []
            for (blob,) in index.query("SELECT data FROM chunks WHERE trace = ? ORDER BY position", trace_id):
                rows = index.unpack(blob)
                blobs.append(chunks.pack([r | {k: redact(r[k]) for k in _FREE_TEXT if k in r} for r in rows]))
            facts: dict[str, Any] = {name: redact(getattr(old.info, name)) for name in _FREE_INFO}
            info = evolve(old.info, **facts)
            title, preview = headline((row for blob in blobs for row in chunks.unpack(blob)), info.title)
            new = evolve(old, info=info, title=title, preview=preview, digest=chunks.digest(blobs))
            _replace_chunks(index, old, new, blobs)
            index.query(
                "UPDATE traces SET record = ?1, digest = ?2, redactors = ?3, sighting = ?4, project = ?4 WHERE id = ?5",
                *(
                    encode(new),
                    new.digest,
                    redactors,
                    encode(projects.redacted(decode(seen, Project), redact)),
                ),
                trace_id,
            )
            index.query("INSERT OR REPLACE INTO facts VALUES ('unsettled', 'yes')")


def drop_traces(index: Index, ids: Sequence[str], keep_out: Sequence[str] = ()) -> None:
    """Later syncs leave out `keep_out`, and their subagents. Call `erase` afterwards."""
    with changing(index):
        for trace in index.traces(ids):
            _replace_chunks(index, trace, trace, [])
            index.query("DELETE FROM traces WHERE id = ?", trace.id)
        for trace_id in keep_out:
            index.query("INSERT OR IGNORE INTO forgotten VALUES (?)", trace_id)
        if keep_out:
            index.save_forgotten()
        else:
            # A fork may still hold these events, and owns them from now on.
            _drop_keys(index, "IN", ids)
            mark_all_changed(index)


def _drop_keys(index: Index, test: str, ids: Iterable[str]) -> None:
    owners = orjson.dumps([key_hash(each) for each in ids]).decode()
    index.query(f"DELETE FROM event_keys WHERE owner {test} (SELECT value FROM json_each(?))", owners)


def allow_again(index: Index, wanted: str) -> str:
    """Undo `keep_out` for the trace with this id or id prefix."""
    with changing(index):
        ids = [row[0] for row in index.query("SELECT id FROM forgotten")]
        matches = [each for each in ids if each.startswith(wanted) or each.split(":", 2)[2].startswith(wanted)]
        found = database.only_match("forgotten trace", wanted, matches, "give the id that `forget` printed")
        index.query("DELETE FROM forgotten WHERE id = ?", found)
        index.save_forgotten()
        mark_all_changed(index)
    return found


def mark_all_changed(index: Index) -> None:
    index.query("DELETE FROM facts WHERE name LIKE 'listing %'")
    index.query("UPDATE sources SET stamp = ''")


def clear(index: Index) -> None:
    """Empty the index, but for the list of forgotten traces."""
    with changing(index):
        for table in ("sources", "locations", "traces", "chunks", "findings", "facts"):
            index.query(f"DELETE FROM {table}")
        # A forgotten trace keeps its keys, so that a fork's copy of it stays out too.
        _drop_keys(index, "NOT IN", (row[0] for row in index.query("SELECT id FROM forgotten")))
        index.query("INSERT INTO search (search) VALUES ('delete-all')")
    index.query("VACUUM")


def rebuild_search(index: Index) -> None:
    with changing(index):
        index.query("INSERT INTO search (search) VALUES ('delete-all')")
        for (rowid,) in index.query("SELECT id FROM chunks"):
            [(record, position, blob)] = index.query(
                "SELECT record, position, data FROM chunks JOIN traces ON traces.id = trace WHERE chunks.id = ?",
                rowid,
            )
            _add_words(index, rowid, decode(record, Trace), position, blob)


def erase(index: Index) -> None:
    """Leave no copy of deleted words: FTS5 only marks them deleted until its segments are merged."""
    index.query("INSERT INTO search (search) VALUES ('optimize')")
    index.query("VACUUM")


def _replace_chunks(index: Index, old: Trace | None, new: Trace, blobs: list[bytes]) -> None:
    # Findings quote events, and a session's take in its subagents'.
    index.query(
        """WITH RECURSIVE above (id) AS (VALUES (?) UNION SELECT parent FROM traces JOIN above USING (id))
        DELETE FROM findings WHERE trace IN above""",
        new.id,
    )
    unchanged = set()
    for rowid, position in index.query("SELECT id, position FROM chunks WHERE trace = ?", new.id) if old else ():
        assert old is not None
        [(blob,)] = index.query("SELECT data FROM chunks WHERE id = ?", rowid)
        if blobs[position : position + 1] == [blob] and (position or (old.title, old.info) == (new.title, new.info)):
            unchanged.add(position)
            continue
        words = fulltext.columns(old, position, index.unpack(blob))
        index.query(f"INSERT INTO search (search, {_SEARCH_COLUMNS}) VALUES ('delete', ?, ?, ?, ?, ?)", rowid, *words)
        index.query("DELETE FROM chunks WHERE id = ?", rowid)
    for position, blob in enumerate(blobs):
        if position not in unchanged:
            index.query("INSERT INTO chunks (trace, position, data) VALUES (?, ?, ?)", new.id, position, blob)
            _add_words(index, index.query("SELECT last_insert_rowid()")[0][0], new, position, blob)


def _add_words(index: Index, rowid: int, trace: Trace, position: int, blob: bytes) -> None:
    words = fulltext.columns(trace, position, index.unpack(blob))
    index.query(f"INSERT INTO search ({_SEARCH_COLUMNS}) VALUES (?, ?, ?, ?, ?)", rowid, *words)
