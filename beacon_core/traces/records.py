"""What the index knows of each source and each trace. Field names are a stored format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from attrs import frozen

from beacon_core.model.codec import decode
from beacon_core.model.project import Project
from beacon_core.model.trace import Skipped, Trace
from beacon_core.traces.growth import Checksum

Columns: TypeAlias = Mapping[str, Any]
"""A row of the index, by column name."""
UNREADABLE = (ValueError, TypeError, LookupError, AttributeError)
"""What taking a damaged record apart raises."""

Outcome: TypeAlias = Literal["trace", "copy", "empty", "forgotten", "unread", "drifted"]
"""What came of a source.

trace      it gave at least one
copy       all that it holds is in other traces
empty      its session has no events
forgotten  the person had its session erased
unread     nothing in it could be read
drifted    it holds messages, and gave no event
"""


def storable(path: Path) -> str:
    """Return a path as text that SQLite can hold. A file's name need not be valid Unicode."""
    return str(path).encode(errors="backslashreplace").decode()


class SourceKey(NamedTuple):
    normalizer: str
    path: str
    part: str

    @classmethod
    def of_row(cls, row: Columns) -> Self:
        return cls(row["normalizer"], row["path"], row["part"])

    def __str__(self) -> str:
        return f"{self.path} ({self.part})" if self.part else self.path


@frozen(kw_only=True)
class SourceState:
    stamp: str
    """Empty if the source is to be read again."""
    version: str
    redactors: str
    outcome: Outcome
    understood: bool
    skipped: str
    """As JSON, since a sync that finds no change should not have to load the converter."""

    @classmethod
    def of_row(cls, row: Columns) -> Self:
        return cls(
            stamp=row["stamp"],
            version=row["version"],
            redactors=row["redactors"],
            outcome=row["outcome"],
            understood=bool(row["understood"]),
            skipped=row["skipped"],
        )

    def problems(self) -> list[Skipped]:
        return decode(self.skipped, list[Skipped]) if self.skipped else []


@frozen(kw_only=True)
class LastRead:
    """How a trace stood to its source when it was stored. With the defaults, nothing is known of that."""

    stamp: str = ""
    checksum: Checksum | None = None
    skipped: int = 0
    """How many lines or records could not be read."""
    missing: int = 0
    """How many of the trace's events the source did not hold."""
    kept_until: int = 0
    """The events after this number are just as the source gave them. Those up to it must outlive any reading."""


@frozen(kw_only=True)
class Stored:
    """A trace, with all that the index holds of it but its events."""

    trace: Trace
    source: SourceKey
    """The one that it was last read from."""
    last_read: LastRead
    redactors: str
    """The names and versions of those that it has been through, one on a line."""
    seen_project: Project
    """What this trace alone says of its project. The `project` column adds what other traces say."""
    tree: str = ""
    """See `Trace.tree`."""
    imported_from: str = ""
    """The session that some of its events came from, while the index lacks that."""

    @classmethod
    def of_row(cls, row: Columns) -> Self:
        return cls(
            trace=decode(row["record"], Trace),
            source=SourceKey.of_row(row),
            last_read=decode(row["last_read"], LastRead),
            redactors=row["redactors"],
            seen_project=decode(row["seen_project"], Project),
            tree=row["tree"],
            imported_from=row["imported_from"],
        )
