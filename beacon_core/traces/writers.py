"""Keeping a process that has run for a while from undoing the work of one that started later."""

import time
from collections.abc import Mapping

import msgspec
from attrs import asdict, frozen

from beacon_core.environment import Environment
from beacon_core.system.config import config_digest
from beacon_core.system.database import UnwritableError
from beacon_core.traces import writing
from beacon_core.traces.index import Index


class ConfigChangedError(UnwritableError):
    """What was read under the old patterns must not be stored."""


class OutdatedError(UnwritableError):
    """Beacon or a plugin was changed after this process loaded it."""


@frozen(kw_only=True)
class Writer:
    """A process, and all that decides what it would store."""

    started: float
    """In seconds since the epoch."""
    config: str
    redactors: list[str]
    normalizers: Mapping[str, str]
    """Their versions, by name."""

    def check(self, index: Index) -> "Writer | None":
        """Refuse if a later process wrote with other code. Returns the writer that the index has on record."""
        if not (record := index.fact("writer")):
            return None
        with index.decoding():
            other = Writer(**msgspec.json.decode(record))
        if self.started < other.started <= time.time() and self._would_undo(other):
            raise OutdatedError(
                "Beacon or a plugin has changed since this process started, and a newer one has written to the "
                "trace index; start this one again"
            )
        return other

    def claim(self, index: Index, environment: Environment) -> None:
        """Record this process as the writer. Call it under the write lock, before storing any text."""
        if config_digest(environment) != self.config:
            raise ConfigChangedError(f"{environment.config_path} changed during the sync; run it again")
        other = self.check(index)
        if not other or (other.config, other.redactors, other.normalizers) != self._work():
            writing.put_fact(index, "writer", msgspec.json.encode(asdict(self)).decode())

    def _work(self) -> tuple[object, ...]:
        return self.config, self.redactors, self.normalizers

    def _would_undo(self, other: "Writer") -> bool:
        # A redactor's version may depend on the config, so under another config it says nothing of the code.
        hides_more = other.config == self.config and not set(other.redactors) <= set(self.redactors)
        reads_otherwise = any(other.normalizers.get(name, own) != own for name, own in self.normalizers.items())
        return hides_more or reads_otherwise
