"""Bringing the index up to date with the harnesses' files."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from attrs import evolve

from beacon_core.environment import Environment
from beacon_core.errors import describe
from beacon_core.interfaces import Normalizer
from beacon_core.model.codec import encode
from beacon_core.model.times import timestamp
from beacon_core.model.trace import Skipped, Source, Trace
from beacon_core.registry import Registry
from beacon_core.system.database import DamagedError
from beacon_core.text.redaction import RedactionError
from beacon_core.traces import assemble, backlog, imports, listing, placement, writing
from beacon_core.traces.backlog import Backlog, Focus
from beacon_core.traces.index import Index
from beacon_core.traces.jobs import Done, Job, Task, read
from beacon_core.traces.keeping import Cited, Keeper
from beacon_core.traces.projects.disk import Disk
from beacon_core.traces.records import Outcome, SourceKey, SourceState, storable
from beacon_core.traces.report import HarnessReport, Shrunk
from beacon_core.traces.workers import Workers
from beacon_core.traces.writers import Writer

Progress: TypeAlias = Callable[[int, int], None]
"""Called with bytes done and bytes to do."""


class Sync:
    """One run. It can be killed at any point: each batch of sources is one transaction."""

    def __init__(
        self,
        index: Index,
        environment: Environment,
        registry: Registry,
        *,
        disk: Disk,
        remembered: placement.Remembered,
        cited: Cited,
        started: float,
        config: str,
        focus: Focus | None = None,
    ) -> None:
        """`started` is when the process loaded its code, and `config` the digest of the file that `registry` read.

        With a `focus`, sources that are certainly of another project may be left for later.
        """
        self._index = index
        self._environment = environment
        self._disk = disk
        self._remembered = remembered
        self._cited = cited
        self._registry = registry
        self._workers = Workers(environment, registry)
        self._redact = registry.redaction()
        self._keeper = Keeper(index, self._redact, disk, cited)
        self._backlog = Backlog(index, self._workers, self._keeper, focus)
        self._versions = {name: f"{each.version}/{assemble.VERSION}" for name, each in registry.all(Normalizer).items()}
        self._writer = Writer(
            started=started, config=config, redactors=sorted(self._redact.versions), normalizers=self._versions
        )
        self._reports: dict[str, HarnessReport] = {}
        self._known: dict[SourceKey, SourceState] = {}
        self._listed: dict[SourceKey, SourceState | None] = {}
        """Each source that is there now, with its state when this run last saw it."""
        self._outranked: dict[str, list[Job]] = defaultdict(list)
        """By trace id, the sources that lost to another of the same session."""

    def run(
        self, normalizers: Iterable[Normalizer], paths: Sequence[Path] = (), progress: Progress | None = None
    ) -> list[HarnessReport]:
        """With `paths`, read those instead of the usual locations, and remember them for later runs."""
        self._writer.check(self._index)
        must_erase = bool(self._outdated_redactors())
        backlog.drop_outdated(self._index, self._keeper)
        jobs = [job for normalizer in normalizers for job in self._plan(normalizer, paths)]
        jobs.sort(key=Job.modified)  # An original then usually comes before its copy.
        due = self._backlog.leave_others(jobs, self._claim)
        while True:
            self._read(due, progress)
            imports.leave_out_where_the_original_came(self._index, self._cited)
            self._redact_what_was_not_read()
            unread = self._backlog.trace_ids()
            wanted = placement.place_traces(self._index, self._disk, self._remembered, self._redact, unread)
            if not (due := self._backlog.take_traces(wanted) or self._backlog.take_the_projects()):
                break
        if must_erase:
            writing.erase(self._index)
        elif self._index.fact("unerased"):
            writing.erase_words(self._index)
        if self._index.fact("redacted_for") != self._writer.config:
            writing.put_fact(self._index, "redacted_for", self._writer.config)
        self._finish_reports([job for job in jobs if job.key not in self._backlog.sources()], paths)
        return list(self._reports.values())

    def _claim(self) -> None:
        self._writer.claim(self._index, self._environment)

    def _plan(self, normalizer: Normalizer, paths: Sequence[Path]) -> list[Job]:
        report = self._reports[normalizer.name] = HarnessReport(normalizer.name)
        known = self._index.sources(normalizer.name)
        self._known |= known
        found = _list_sources(normalizer, report, paths, self._environment, self._index)
        report.newly_skipped = len(report.skipped)
        if not paths and (gone := known.keys() - found.keys()):
            writing.drop_sources(self._index, gone)
        self._listed |= {key: known.get(key) for key in found}
        changed = {key: source for key, source in found.items() if not self._is_current(key, source, known.get(key))}
        if not paths and (settled := self._index.backlog(normalizer.name) - changed.keys()):
            with writing.changing(self._index):
                for key in settled:
                    writing.drop_from_backlog(self._index, key)
        return [Job(normalizer.name, source) for source in changed.values()]

    def _is_current(self, key: SourceKey, source: Source, state: SourceState | None) -> bool:
        if state is None or (state.stamp, state.version) != (source.stamp, self._versions[key.normalizer]):
            return False
        return self._keeper.covers(state.redactors)

    def _read(self, jobs: list[Job], progress: Progress | None) -> None:
        forks: list[Done] = []
        continuations: list[Done] = []
        while jobs:
            originals: set[str] = set()
            for batch in self._batches(jobs, progress):
                continuations += [done for done in batch if _continued(done)]
                forks += [done for done in batch if _forked_from(done) and not _continued(done)]
                self._store([done for done in batch if not (_forked_from(done) or _continued(done))])
                originals.update(*map(_sessions_named, batch))
            # A session keeps the events that another has copied, whatever their projects.
            jobs = self._backlog.take_sessions(originals)
        self._store_forks(forks)
        self._store_continuations(continuations)

    def _batches(self, jobs: list[Job], progress: Progress | None) -> Iterator[list[Done]]:
        size_done, total = 0, sum(job.source.size + 1 for job in jobs)
        tasks = (Task.of(self._index, job) for job in jobs)
        for results in self._workers.run(read, tasks, lambda task: task.job.source.size, total):
            yield [Done(task.job, reading) for task, reading in results]
            size_done += sum(task.job.source.size + 1 for task, _ in results)
            if progress:
                progress(size_done, total)

    def _store_forks(self, forks: list[Done]) -> None:
        """Store forks after their parents, so that the parents own the events that they share."""
        while forks:
            waiting = {each.trace.info.session_id for done in forks for each in done.reading.traces}
            ready = [done for done in forks if not _forked_from(done) & waiting] or forks
            self._store(ready)
            stored = {id(done) for done in ready}
            forks = [done for done in forks if id(done) not in stored]

    def _store_continuations(self, continuations: list[Done]) -> None:
        """Store continuations last and in order of time, so that each follows what it continues."""
        self._store(sorted(continuations, key=lambda done: (done.reading.traces[0].trace.started_at, done.job.key)))
        # A session's start may have lost to a continuation that was stored before its reader knew it for one.
        starts = [job for done in continuations for name in _continued(done) for job in self._outranked.pop(name, ())]
        self._store([self._read_whole(job) for job in starts])

    def _store(self, batch: list[Done]) -> None:
        if not batch:
            return
        with writing.changing(self._index):
            self._claim()
            for done in batch:
                job = done.job
                # Another process has stored this source meanwhile, perhaps from a later state of it.
                if (state := self._index.source(job.key)) != self._listed[job.key]:
                    if self._is_current(job.key, job.source, state):
                        continue
                    done = self._read_whole(job)
                self._store_reading(self._without_copies(done))

    def _read_whole(self, job: Job, copies: Container[int] = ()) -> Done:
        return Done(job, read(self._registry, Task(job, copies=copies)))

    def _without_copies(self, done: Done) -> Done:
        """Read it again if other traces hold some of its events. A resumed reading names only the latest of those."""
        copies: set[int] = set()
        while more := {key for each in done.reading.traces for key in writing.copies(self._index, each)} - copies:
            copies |= more
            done = self._read_whole(done.job, copies)
        return done

    def _store_traces(self, done: Done) -> tuple[list[Outcome], list[Skipped]]:
        """Store each trace of a reading. Return what came of each, and all that was skipped."""
        job, reading, report = done.job, done.reading, self._reports[done.job.normalizer]
        outcomes: list[Outcome] = []
        skipped = [*reading.skipped]
        for each in reading.traces:
            try:
                verdict = self._keeper.keep(each, done)
            except RedactionError as error:
                skipped.append(Skipped(reason=str(error)))
                outcomes.append("unread")
                continue
            outcomes.append(verdict.outcome)
            report.traces_changed += verdict.outcome == "trace"
            if verdict.newly_missing:
                report.shrunk.append(Shrunk(job.key, each.trace.id, verdict.newly_missing))
            if verdict.outcome == "copy":
                self._outranked[each.trace.id].append(job)
        return outcomes, skipped

    def _store_reading(self, done: Done) -> None:
        job, reading, report = done.job, done.reading, self._reports[done.job.normalizer]
        outcomes, skipped = self._store_traces(done)
        outcome = "trace" if "trace" in outcomes else outcomes[0] if outcomes else _why_no_trace(done)
        skipped = _with_explanation(skipped, done, outcome)
        state = self._listed[job.key] = SourceState(
            stamp=job.source.stamp if reading.complete and "unread" not in outcomes else "",
            version=self._versions[job.normalizer],
            redactors=self._keeper.redactors,
            outcome=outcome,
            understood=outcome != "drifted" and (reading.understood or outcome == "empty"),
            skipped=encode(skipped) if skipped else "",
        )
        writing.put_source(self._index, job.key, state)
        writing.put_bookmark(self._index, job.key, reading.bookmark if set(outcomes) == {"trace"} else b"")
        writing.drop_from_backlog(self._index, job.key)
        earlier = self._known.get(job.key)
        if earlier and earlier.outcome == "trace" and earlier.stamp not in ("", job.source.stamp):
            emptied = outcome in ("empty", "unread") and reading.complete and not reading.traces
            report.shrunk += self._keeper.note_emptied(job.key) if emptied else []
        report.newly_skipped += len(set(skipped) - set(earlier.problems() if earlier else ()))

    def _outdated_redactors(self) -> list[str]:
        rows = self._index.query("SELECT DISTINCT redactors FROM traces")
        return [row[0] for row in rows if not self._keeper.covers(row[0])]

    def _redact_what_was_not_read(self) -> None:
        for redactors in self._outdated_redactors():
            for (trace_id,) in self._index.query("SELECT id FROM traces WHERE redactors = ?", redactors):
                with writing.changing(self._index):
                    self._claim()
                    writing.redact_again(self._index, trace_id, self._redact, self._keeper.redactors)

    def _finish_reports(self, jobs: list[Job], paths: Sequence[Path]) -> None:
        taken, counts, states = {job.key for job in jobs}, self._index.trace_counts(), self._known
        if jobs:  # Storing one source can change what came of another.
            states = {key: state for name in self._reports for key, state in self._index.sources(name).items()}
        with self._index.decoding():
            for key in self._listed:
                if state := states.get(key):
                    self._reports[key.normalizer].add(key, state, replayed=key not in taken)
                elif key in self._backlog.sources():
                    self._reports[key.normalizer].sources_understood += 1
        for report in self._reports.values():
            report.traces = counts.get(report.name, 0)
            for path in paths if report.sources_understood else ():
                writing.add_location(self._index, report.name, path)


def harness_report(normalizer: Normalizer, environment: Environment, index: Index) -> HarnessReport:
    """What the last sync found, for when the index is not to be written."""
    report = HarnessReport(normalizer.name, traces=index.trace_counts().get(normalizer.name, 0))
    known = index.sources(normalizer.name)
    for key in _list_sources(normalizer, report, (), environment, index):
        if state := known.get(key):
            report.add(key, state, replayed=True)
        else:
            report.sources_understood += 1
            report.traceless[key] = "unread"
    return report


def _list_sources(
    normalizer: Normalizer,
    report: HarnessReport,
    paths: Sequence[Path],
    environment: Environment,
    index: Index,
) -> dict[SourceKey, Source]:
    """Find a normalizer's sources, noting in `report` where it looked and what went wrong."""
    found: dict[SourceKey, Source] = {}
    remembered = index.locations(normalizer.name)
    try:
        report.locations = list(dict.fromkeys(paths or [*normalizer.locations(environment), *remembered]))
    except (Exception, SystemExit) as error:
        report.skipped.append(Skipped(path=normalizer.name, reason=f"its plugin failed: {describe(error)}"))
    for location in report.locations:
        try:
            for source in listing.sources(normalizer, location, index) if location.exists() else ():
                if isinstance(source, Skipped):
                    report.skipped.append(evolve(source, path=source.path or str(location)))
                else:
                    found[SourceKey(normalizer.name, storable(source.path), source.part)] = source
        except DamagedError:
            raise
        except (Exception, SystemExit) as error:
            report.skipped.append(Skipped(path=str(location), reason=f"cannot list sessions: {describe(error)}"))
    report.sources = len(found)
    return found


def _why_no_trace(done: Done) -> Outcome:
    reading, source = done.reading, done.job.source
    if reading.holds_messages and reading.complete:
        return "drifted"
    if reading.copied:
        return "copy"
    # A harness creates its file before it writes the first line.
    just_created = not (source.size or source.part)
    return "empty" if not reading.skipped and (reading.understood or just_created) else "unread"


def _with_explanation(skipped: list[Skipped], done: Done, outcome: Outcome) -> list[Skipped]:
    """Return what was skipped, each with a path, after a reason if the source gave nothing and should have."""
    job = done.job
    if done.reading.holds_messages and done.reading.complete:
        what = f"{job.source.part} holds" if job.source.part else "holds"
        reason = f"{what} messages, but {job.normalizer} read no event from them; upgrade its plugin"
        skipped = [Skipped(reason=reason), *skipped]
    elif outcome == "unread" and not skipped:
        skipped = [Skipped(reason=f"holds no session that {job.normalizer} can read; upgrade its plugin")]
    return [evolve(each, path=each.path or job.key.path) for each in skipped]


def _forked_from(done: Done) -> set[str]:
    return {_original(each.trace) for each in done.reading.traces if each.keys} - {""}


def _sessions_named(done: Done) -> set[str]:
    infos = (each.trace.info for each in done.reading.traces)
    return {name for info in infos for name in (info.session_id, info.forked_from, info.imported_from)}


def _original(trace: Trace) -> str:
    """Return the session that a trace was forked from, or `?` if only its events' age shows that it is a copy."""
    return trace.info.forked_from or ("?" if "" < trace.started_at < timestamp(trace.info.started_at) else "")


def _continued(done: Done) -> list[str]:
    return [each.trace.id for each in done.reading.traces if each.trace.info.continues]
