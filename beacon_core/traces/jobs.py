"""Reading one source, which may happen in another process."""

from collections.abc import Container
from functools import partial
from typing import NamedTuple

from attrs import evolve, frozen

from beacon_core.interfaces import Normalizer
from beacon_core.model.trace import Source
from beacon_core.registry import Registry
from beacon_core.traces import drift, growth
from beacon_core.traces.assemble import Reading, assemble
from beacon_core.traces.records import SourceKey, storable


@frozen
class Job:
    normalizer: str
    source: Source

    @property
    def key(self) -> SourceKey:
        return SourceKey(self.normalizer, storable(self.source.path), self.source.part)


class Done(NamedTuple):
    job: Job
    reading: Reading


def read(registry: Registry, job: Job, copies: Container[int] = ()) -> Reading:
    """Read a job's source, leaving out the events whose key hash is in `copies`."""
    normalizer, source = registry.all(Normalizer)[job.normalizer], job.source
    checksum = growth.checksum(source)
    reading = assemble(partial(normalizer.read, source), normalizer.name, registry.redaction(), copies)
    if not (reading.traces or reading.copied or reading.holds_messages):
        return evolve(reading, holds_messages=drift.holds_a_reply(source, normalizer))
    return evolve(reading, checksum=checksum)
