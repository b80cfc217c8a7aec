"""Reading one source, which may happen in another process."""

from collections.abc import Container
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from attrs import evolve, frozen

from beacon_core.interfaces import Normalizer
from beacon_core.model.trace import Source
from beacon_core.reading.files import open_source
from beacon_core.registry import Registry
from beacon_core.traces import drift, growth
from beacon_core.traces.assemble import VERSION, Reading, assemble
from beacon_core.traces.assemble.builder import Settings
from beacon_core.traces.index import Index
from beacon_core.traces.records import SourceKey, storable

# Imported where they are used: most sources are short.
if TYPE_CHECKING:
    from beacon_core.traces.bookmarks import Found
    from beacon_core.traces.resuming import LongFile

LONG = 2 << 20
"""Bytes from which a file gets a bookmark."""


@frozen
class Job:
    normalizer: str
    source: Source

    @property
    def key(self) -> SourceKey:
        return SourceKey(self.normalizer, storable(self.source.path), self.source.part)

    def modified(self) -> float:
        """Return the modification time of the source's file, or 0 if it has none."""
        try:
            return self.source.path.stat().st_mtime
        except OSError:
            return 0


class Done(NamedTuple):
    job: Job
    reading: Reading


class Task(NamedTuple):
    job: Job
    found: "Found | None" = None
    """The source's bookmark."""
    copies: Container[int] = ()
    """The key hashes of the events to leave out."""

    @classmethod
    def of(cls, index: Index, job: Job) -> Self:
        if job.source.size < LONG:
            return cls(job)
        from beacon_core.traces.bookmarks import Found

        return cls(job, Found.of(index, job.key))


def read(registry: Registry, task: Task) -> Reading:
    normalizer, source = registry.all(Normalizer)[task.job.normalizer], task.job.source
    reading = _read(normalizer, Settings(normalizer.name, registry.redaction(), task.copies), task)
    if not (reading.traces or reading.copied or reading.holds_messages):
        return evolve(reading, holds_messages=drift.holds_a_reply(source, normalizer))
    return reading


def _read(normalizer: Normalizer, settings: Settings, task: Task) -> Reading:
    source = task.job.source
    file = _long_file(normalizer, source, settings)
    if file and task.found and (resumed := file.resume(task.found)):
        return resumed
    checksum = growth.checksum(source)
    if file and checksum:
        return file.read_whole(checksum)
    reading = assemble(partial(normalizer.read, source), normalizer.name, settings.redact, task.copies)
    return evolve(reading, checksum=checksum)


def _long_file(normalizer: Normalizer, source: Source, settings: Settings) -> "LongFile | None":
    """Return None for a source that is not worth a bookmark, or cannot have one."""
    if source.size < LONG or source.part:
        return None
    from beacon_core.traces.resuming import LongFile

    try:
        with open_source(source.path) as stream:
            reader = normalizer.resumable(source) if stream.seekable() else None
    except (Exception, SystemExit):  # Reading it in the usual way reports whatever is wrong.
        return None
    made_by = "\n".join((normalizer.version, VERSION, *sorted(settings.redact.versions)))
    return LongFile(source.path, reader, settings, made_by) if reader else None
