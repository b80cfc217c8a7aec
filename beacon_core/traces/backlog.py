"""Sources that a command about one project leaves unread, because they are certainly another's.

A session is left only if its folder is in a repository on disk, which settles its project whatever its events hold.
The index notes that repository, so that the sessions that were read are placed just as if all had been.
"""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from beacon_core.interfaces import Normalizer
from beacon_core.model.codec import encode, json_array
from beacon_core.model.event import Event
from beacon_core.model.project import Project
from beacon_core.model.times import now, timestamp
from beacon_core.model.trace import Item, Source
from beacon_core.registry import Registry
from beacon_core.text.redaction import Redaction, RedactionError
from beacon_core.traces import writing
from beacon_core.traces.assemble import assemble
from beacon_core.traces.assemble.builder import Assembled
from beacon_core.traces.index import Index
from beacon_core.traces.jobs import Job
from beacon_core.traces.keeping import Keeper
from beacon_core.traces.projects.disk import Seen
from beacon_core.traces.records import SourceKey
from beacon_core.traces.workers import Workers

WORTH_LEAVING = 16 << 20
"""Fewer bytes than this are just read."""
_LONGEST_WAIT = timedelta(days=7)
_LIFETIME = timedelta(days=30)
"""Harnesses delete a transcript this long after its last change, and the index can keep only what it has read."""
_START_BYTES = 64 << 10
_SCAN_SPEEDUP = 16


class Focus(NamedTuple):
    project: Project
    ids: Callable[[Index], Collection[str]]
    """Every id that the project's traces may carry, as the index now stands."""


class Start(NamedTuple):
    """A source up to its first event, not yet redacted."""

    session: Assembled
    is_settled: bool
    """The rest is known to change nothing about where the source's sessions ran."""


class Entry(NamedTuple):
    """A row of `backlog`. `placement` keeps its `project` up to date, as it does a trace's."""

    stamp: str
    id: str
    session_id: str
    first_key: int | None
    parent: str
    started_at: str
    folder: str
    seen_project: str
    tree: str
    redactors: str


class Backlog:
    """For one sync."""

    def __init__(self, index: Index, workers: Workers, keeper: Keeper, focus: Focus | None) -> None:
        """Without a `focus`, nothing is left."""
        self._index, self._workers, self._keeper, self._focus = index, workers, keeper, focus
        self._left: dict[SourceKey, tuple[Job, Entry]] = {}

    def sources(self) -> Collection[SourceKey]:
        return self._left.keys()

    def trace_ids(self) -> set[str]:
        return {entry.id for _, entry in self._left.values()}

    def leave_others(self, jobs: Sequence[Job], claim: Callable[[], None]) -> list[Job]:
        """Return the jobs to do now. `claim` is called under the write lock, before any text is stored."""
        if not self._focus or sum(job.source.size for job in jobs) < WORTH_LEAVING or self._is_overdue():
            return list(jobs)
        rows = self._index.query(f"SELECT normalizer, path, part, {', '.join(Entry._fields)} FROM backlog")
        noted = {SourceKey(*row[:3]): Entry(*row[3:]) for row in rows}
        stamps = {job.key: job.source.stamp for job in jobs}
        entries = {key: each for key, each in noted.items() if each.stamp == stamps.get(key)}
        elsewhere = set(entries)
        for job, start in self._starts([job for job in jobs if job.key not in entries], self._focus.project):
            # With no time to go by, a checkout counts only if it has the remote that the session recorded.
            try:
                seen = self._keeper.seen_by(start.session.place, started_at="")
                entries[job.key] = self._entry(job, start.session, seen, noted.get(job.key))
            except RedactionError:
                continue  # Reading it reports that.
            if start.is_settled and start.session.place.cwd and seen.tree and seen.project.id != self._focus.project.id:
                elsewhere.add(job.key)
        alone = elsewhere.intersection(self._sharing_nothing(entries))
        self._left = {job.key: (job, entries[job.key]) for job in jobs if job.key in alone and not _may_expire(job)}
        if changed := {key: entry for key, (_, entry) in self._left.items() if entry != noted.get(key)}:
            with writing.changing(self._index):
                claim()
                self._put(changed)
        return [job for job in jobs if job.key not in self._left]

    def take_sessions(self, session_ids: Container[str]) -> list[Job]:
        return self._take(lambda entry: entry.session_id in session_ids)

    def take_traces(self, trace_ids: Container[str]) -> list[Job]:
        return self._take(lambda entry: entry.id in trace_ids)

    def take_the_projects(self) -> list[Job]:
        """Return those that turn out to be the project's after all, as by a link, a move or another clone."""
        if not (self._focus and self._left):
            return []
        rows = self._index.query(
            """SELECT id FROM backlog LEFT JOIN traces USING (id) WHERE EXISTS (
                SELECT 1 FROM json_each(?) WHERE value IN (backlog.project_id, traces.project_id))""",
            json_array(self._focus.ids(self._index)),
        )
        return self.take_traces({row[0] for row in rows})

    def _is_overdue(self) -> bool:
        limit = timestamp((datetime.now(UTC) - _LONGEST_WAIT).isoformat())
        return not self._is_empty() and self._index.fact("backlog_since") < limit

    def _is_empty(self) -> bool:
        return not self._index.query("SELECT 1 FROM backlog LIMIT 1")

    def _take(self, is_wanted: Callable[[Entry], bool]) -> list[Job]:
        return [self._left.pop(key)[0] for key, (_, entry) in list(self._left.items()) if is_wanted(entry)]

    def _starts(self, jobs: Sequence[Job], project: Project) -> Iterator[tuple[Job, Start]]:
        def size_of(job: Job) -> int:
            return _START_BYTES + job.source.size // _SCAN_SPEEDUP

        normalizers = self._workers.registry.all(Normalizer)
        able = [job for job in jobs if _can_tell(normalizers[job.normalizer])]
        for batch in self._workers.run(partial(_start, project.path), able, size_of, sum(map(size_of, able))):
            yield from ((job, start) for job, start in batch if start)

    def _entry(self, job: Job, session: Assembled, seen: Seen, earlier: Entry | None) -> Entry:
        trace, keys = session.trace, session.keys
        entry = Entry(
            stamp=job.source.stamp,
            id=trace.id,
            session_id=trace.info.session_id,
            first_key=keys[0] if keys else None,
            parent=trace.parent,
            started_at=trace.started_at,
            folder=self._keeper.redact_name(trace.info.cwd),
            seen_project=encode(seen.project),
            tree=seen.tree,
            redactors=self._keeper.redactors,
        )
        if earlier and (earlier.id, earlier.folder) == (entry.id, entry.folder):
            return entry._replace(seen_project=earlier.seen_project, tree=earlier.tree)
        return entry

    def _sharing_nothing(self, entries: dict[SourceKey, Entry]) -> Iterator[SourceKey]:
        """Yield those with no rival or copy. Which of two such sources keeps an event depends on their order."""
        ids = Counter(each.id for each in entries.values())
        first_keys = Counter(each.first_key for each in entries.values() if each.first_key is not None)
        stored = {row[0]: row[1:] for row in self._index.query("SELECT id, normalizer, path, part FROM traces")}
        forgotten = set(self._index.forgotten())
        for key, each in entries.items():
            is_unique = ids[each.id] == 1 and first_keys[each.first_key or 0] <= 1 and stored.get(each.id, key) == key
            if is_unique and forgotten.isdisjoint((each.id, each.parent)):
                yield key

    def _put(self, entries: dict[SourceKey, Entry]) -> None:
        if self._is_empty():
            writing.put_fact(self._index, "backlog_since", now())
        for key, entry in entries.items():
            project_id = self._index.decode(entry.seen_project, Project).id
            placing = {"project": entry.seen_project, "project_id": project_id, "placed_by": ""}
            self._index.put_row("backlog", **key._asdict(), **entry._asdict(), **placing)
        writing.mark_unplaced(self._index)


def drop_outdated(index: Index, keeper: Keeper) -> None:
    """Forget the entries that have not been through today's redactors. Their sources are looked at again."""
    for (redactors,) in index.query("SELECT DISTINCT redactors FROM backlog"):
        if not keeper.covers(redactors):
            index.query("DELETE FROM backlog WHERE redactors = ?", redactors)


def _may_expire(job: Job) -> bool:
    """Whether its harness may delete it before the backlog is due. A file that is long past that age is being kept."""
    age = datetime.now(UTC).timestamp() - job.modified()
    return abs(age - _LIFETIME.total_seconds()) <= _LONGEST_WAIT.total_seconds()


def _can_tell(normalizer: Normalizer) -> bool:
    return type(normalizer).starts_with_its_folder is not Normalizer.starts_with_its_folder


def _start(own_folder: str, registry: Registry, job: Job) -> Start | None:
    """Return None if anything is amiss, which reading the source will then report."""
    normalizer, source = registry.all(Normalizer)[job.normalizer], job.source
    reading = assemble(lambda: _to_first_event(normalizer.read(source)), normalizer.name, Redaction([]))
    if len(reading.traces) != 1 or reading.skipped:
        return None
    [session] = reading.traces
    # Asking may take a pass over the file, which is wasted on one that will be read anyway.
    is_own = PurePath(session.place.cwd).is_relative_to(own_folder)
    return Start(session, not is_own and _is_settled(normalizer, source))


def _is_settled(normalizer: Normalizer, source: Source) -> bool:
    try:
        return normalizer.starts_with_its_folder(source)
    except (Exception, SystemExit):
        return False


def _to_first_event(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items up to the first event, and of that only its time and key, so that nothing need be redacted."""
    for item in items:
        if isinstance(item, Event):
            yield Event(type="interruption", timestamp=item.timestamp, key=item.key)
            return
        yield item
