"""Bringing the index up to date with the harnesses' files."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import chain, takewhile
from pathlib import Path
from typing import TypeAlias

from attrs import Factory, define, evolve

from beacon_core.environment import Environment
from beacon_core.errors import describe
from beacon_core.interfaces import Normalizer
from beacon_core.model.codec import encode
from beacon_core.model.times import timestamp
from beacon_core.model.trace import Item, Skipped, Source, Trace
from beacon_core.registry import Registry
from beacon_core.text.redaction import RedactionError
from beacon_core.traces import assemble, chunks, listing, projects, workers, writing
from beacon_core.traces.assemble import Assembled, Reading
from beacon_core.traces.index import Index, SourceState
from beacon_core.traces.workers import Job

Progress: TypeAlias = Callable[[int, int], None]
"""Called with bytes done and bytes to do."""


@define
class HarnessReport:
    name: str
    locations: list[Path] = Factory(list)
    sources: int = 0
    sources_read: int = 0
    sources_understood: int = 0
    traces: int = 0
    traces_changed: int = 0
    skipped: list[Skipped] = Factory(list)
    """Everything that cannot be read now, whenever that was found."""
    newly_skipped: int = 0

    @property
    def warning(self) -> str:
        if self.sources and not self.sources_understood:
            return (
                f"{self.name} has history files, but no session could be read from them. "
                "Its format may have changed: upgrade its plugin, and see `beacon doctor`"
            )
        return ""


class Sync:
    """One run. It can be killed at any point: each batch of sources is one transaction."""

    def __init__(self, index: Index, environment: Environment, registry: Registry, analyse: workers.Analyse) -> None:
        self._index = index
        self._environment = environment
        self._reader = workers.Reader(environment, registry, analyse)
        self._redact = self._reader.redact
        self._redact_name = lru_cache(4096)(self._redact)
        self._redactors = "\n".join(sorted(self._redact.versions))
        self._reports: dict[str, HarnessReport] = {}
        self._versions: dict[str, str] = {}
        self._known: dict[str, dict[tuple[str, str], SourceState]] = {}

    def run(
        self, normalizers: Iterable[Normalizer], paths: Sequence[Path] = (), progress: Progress | None = None
    ) -> list[HarnessReport]:
        """With `paths`, read those instead of the usual locations, and remember them for later runs."""
        outdated = self._outdated_redactors()
        jobs = [job for normalizer in normalizers for job in self._plan(normalizer, paths)]
        jobs.sort(key=_modified)
        done, total = 0, sum(source.size + 1 for _, source in jobs)
        forks: list[tuple[Job, Reading]] = []
        for batch in self._reader.all(jobs):
            forks += [pair for pair in batch if _forked_from(pair[1])]
            self._store([pair for pair in batch if not _forked_from(pair[1])])
            done += sum(source.size + 1 for (_, source), _ in batch)
            if progress:
                progress(done, total)
        self._store_forks(forks)
        self._redact_kept_traces(outdated)
        writing.settle_projects(self._index, self._environment.home)
        counts = self._index.trace_counts()
        for report in self._reports.values():
            report.traces = counts.get(report.name, 0)
            for path in paths if report.sources_understood else ():
                writing.add_location(self._index, report.name, path)
        return list(self._reports.values())

    def _plan(self, normalizer: Normalizer, paths: Sequence[Path]) -> list[Job]:
        name = normalizer.name
        report = self._reports[name] = HarnessReport(name)
        version = self._versions[name] = f"{normalizer.version}/{assemble.VERSION}"
        known = self._known[name] = self._index.sources(name)
        found = _list_sources(normalizer, report, paths, self._environment, self._index)
        report.newly_skipped = len(report.skipped)
        if not paths and (gone := known.keys() - found.keys()):
            writing.drop_sources(self._index, name, gone)
        jobs = []
        for key, source in found.items():
            state = known.get(key)
            if state and (state.stamp, state.version) == (source.stamp, version) and self._covers(state.redactors):
                report.sources_understood += state.understood
                report.skipped += state.problems()
            else:
                jobs.append((name, source))
        return jobs

    def _covers(self, redactors: str) -> bool:
        """A redactor that has gone is no reason to read again: that would bring back what it hid."""
        return redactors == self._redactors or self._redact.versions <= set(redactors.split("\n"))

    def _store_forks(self, forks: list[tuple[Job, Reading]]) -> None:
        """After their parents, so that the parents own the events that they share."""
        while forks:
            waiting = {each.trace.info.session_id for _, reading in forks for each in reading.traces}
            ready = [pair for pair in forks if not _forked_from(pair[1]) & waiting] or forks
            self._store(ready)
            stored = {id(pair) for pair in ready}
            forks = [pair for pair in forks if id(pair) not in stored]

    def _store(self, batch: list[tuple[Job, Reading]]) -> None:
        if not batch:
            return
        with writing.changing(self._index):
            for job, reading in batch:
                if copies := {key for each in reading.traces for key in writing.copies(self._index, each)}:
                    reading = self._reader.one(job, copies)
                self._store_reading(*job, reading)

    def _store_reading(self, name: str, source: Source, reading: Reading) -> None:
        report, path = self._reports[name], writing.storable(source.path)
        skipped = [evolve(each, path=each.path or path) for each in reading.skipped]
        # A harness creates its file before it writes the first line.
        if not (reading.understood or skipped or source.size or source.part):
            reading = evolve(reading, understood=True)
        if not reading.understood and not skipped:
            skipped.append(Skipped(path=path, reason=f"holds no session that {name} can read; upgrade its plugin"))
        earlier = self._known[name].get((path, source.part))
        for each in reading.traces:
            # Half a reading must not replace a whole one.
            if not reading.complete and any(
                old.event_count > each.trace.event_count for old in self._index.traces([each.trace.id])
            ):
                continue
            each = self._with_earlier_events(each) if each.trace.info.partial else each
            seen = projects.project_of(each.place, self._environment.home, each.trace.started_at)
            try:
                seen = projects.redacted(seen, self._redact_name)
            except RedactionError as error:
                skipped.append(Skipped(path=path, reason=str(error)))
                continue
            report.traces_changed += writing.put_trace(self._index, each, name, source, seen, self._redactors)
        state = SourceState(
            stamp=source.stamp if reading.complete else "",
            version=self._versions[name],
            redactors=self._redactors,
            understood=reading.understood,
            skipped=encode(skipped) if skipped else "",
        )
        writing.put_source(self._index, name, source, state)
        report.sources_read += 1
        report.sources_understood += reading.understood
        report.skipped += skipped
        report.newly_skipped += len(set(skipped) - set(earlier.problems() if earlier else ()))

    def _with_earlier_events(self, new: Assembled) -> Assembled:
        trace = new.trace
        for old in self._index.traces([trace.id]):
            if old.info.partial and old.started_at < trace.started_at:
                earlier = takewhile(lambda event: event.timestamp < trace.started_at, self._index.events(trace.id))
                items: Iterable[Item] = chain([old.info, trace.info], earlier, chunks.join(new.blobs))
                joined = assemble.assemble(partial(iter, items), trace.harness, self._redact)
                return evolve(joined.traces[0], place=new.place) if joined.complete else new
        return new

    def _outdated_redactors(self) -> list[str]:
        rows = self._index.query("SELECT DISTINCT redactors FROM traces")
        return [row[0] for row in rows if not self._covers(row[0])]

    def _redact_kept_traces(self, outdated: list[str]) -> None:
        for redactors in outdated:
            for (trace_id,) in self._index.query("SELECT id FROM traces WHERE redactors = ?", redactors):
                writing.redact_again(self._index, trace_id, self._redact, self._redactors)
        if outdated:
            writing.erase(self._index)


def survey(normalizer: Normalizer, environment: Environment, index: Index) -> HarnessReport:
    """What the last sync found, for when the index is not to be written."""
    report = HarnessReport(normalizer.name, traces=index.trace_counts().get(normalizer.name, 0))
    known = index.sources(normalizer.name)
    for key in _list_sources(normalizer, report, (), environment, index):
        report.sources_understood += known[key].understood if key in known else 1
        report.skipped += known[key].problems() if key in known else []
    return report


def _list_sources(
    normalizer: Normalizer,
    report: HarnessReport,
    paths: Sequence[Path],
    environment: Environment,
    index: Index,
) -> dict[tuple[str, str], Source]:
    """Find a normalizer's sources, noting in `report` where it looked and what went wrong."""
    found: dict[tuple[str, str], Source] = {}
    try:
        usual = paths or [*normalizer.locations(environment), *index.locations(normalizer.name)]
        report.locations = list(dict.fromkeys(usual))
    except (Exception, SystemExit) as error:
        report.skipped.append(Skipped(path=normalizer.name, reason=f"its plugin failed: {describe(error)}"))
    for location in report.locations:
        try:
            for source in listing.sources(normalizer, location, index) if location.exists() else ():
                if isinstance(source, Skipped):
                    report.skipped.append(evolve(source, path=source.path or str(location)))
                else:
                    found[writing.storable(source.path), source.part] = source
        except (Exception, SystemExit) as error:
            report.skipped.append(Skipped(path=str(location), reason=f"cannot list sessions: {describe(error)}"))
    report.sources = len(found)
    return found


def _forked_from(reading: Reading) -> set[str]:
    return {_original(each.trace) for each in reading.traces if each.keys} - {""}


def _original(trace: Trace) -> str:
    """A session with events older than itself is a copy, even if it does not say of which."""
    return trace.info.forked_from or ("?" if "" < trace.started_at < timestamp(trace.info.started_at) else "")


def _modified(job: Job) -> float:
    """Oldest first, so that where a copy does not name its original, the original usually comes first."""
    try:
        return job[1].path.stat().st_mtime
    except OSError:
        return 0
