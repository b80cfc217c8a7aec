"""Sessions: where they are read from, and what the index holds of each."""

from pathlib import Path
from typing import Self, TypeAlias

from attrs import frozen

from beacon_core.model.event import Event, Result, Rewind, require_text
from beacon_core.model.project import Project


@frozen(kw_only=True)
class Source:
    """The unit of re-reading: a file, or one conversation in a shared database."""

    path: Path
    stamp: str
    """Cheap to compute, and different whenever the content is."""
    part: str = ""
    """Which part of `path`, when several sources share it."""
    size: int = 0
    """Rough bytes to read; it drives the progress bar and the choice to use several processes."""

    @classmethod
    def of(cls, path: Path) -> Self:
        """A whole file, stamped with its size and modification time."""
        stat = path.stat()
        return cls(path=path, stamp=f"{stat.st_size}:{stat.st_mtime_ns}", size=stat.st_size)


@frozen(kw_only=True)
class TraceInfo:
    """Says which session the events after it belong to.

    Yield it again with the same `session_id` to add facts found later: the first value of each field
    wins. Another `session_id` switches to that trace.
    """

    session_id: str
    harness: str = ""
    """Only for a source that holds other harnesses' sessions; the default is the normalizer's name."""
    harness_version: str = ""
    title: str = ""
    """Used only when the trace has no prompt or task to take a title from."""
    model: str = ""
    started_at: str = ""
    cwd: str = ""
    root: str = ""
    """The repository's main checkout, if the harness recorded it."""
    remote_url: str = ""
    branch: str = ""
    worktree: bool = False
    """The harness recorded that `cwd` is in a linked worktree."""
    parent_id: str = ""
    """For a subagent, the `session_id` of the session that started it."""
    forked_from: str = ""
    """For a fork, the `session_id` that it continues; that session keeps any events they share."""
    priority: int = 0
    """Of several sources for one session the highest wins, and among equals the one with most events."""
    partial: bool = False
    """The source may have lost the session's start, as a rotated log does, and that is no cause for a warning."""
    continues: bool = False
    """The source holds a later stretch of a session that began in another. Its events follow that one's."""
    imported_from: str = ""
    """The `session_id`, in another harness, that the events marked `imported` were copied from.

    They count once, in that session, so they are kept here only if it is named and Beacon never read it.
    """
    holds_messages: bool = False
    """The session has messages, understood or not, so it is reported if it gives no event.

    Beacon looks for itself in a source that is one file of JSON. Say so for any other, such as a database.
    """

    def __attrs_post_init__(self) -> None:
        require_text(
            self.session_id, self.harness, self.harness_version, self.title, self.model, self.started_at,
            self.cwd, self.root, self.remote_url, self.branch, self.parent_id, self.forked_from, self.imported_from,
        )  # fmt: skip
        if not self.session_id:
            raise ValueError("a session has no id")


@frozen(kw_only=True)
class Skipped:
    """Something that could not be read. The reason must not quote the file, which may hold secrets."""

    reason: str
    line: int | None = None
    path: str = ""
    """Defaults to the path of the source being read."""

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.reason}"


Item: TypeAlias = TraceInfo | Event | Result | Rewind | Skipped
"""What `Normalizer.read` yields."""


@frozen(kw_only=True)
class Trace:
    """The summary of an indexed session."""

    id: str
    info: TraceInfo
    title: str = ""
    preview: str = ""
    started_at: str = ""
    ended_at: str = ""
    event_count: int = 0
    message_count: int = 0
    redacted: bool = False
    truncated: bool = False
    digest: str = ""
    """Changes whenever the stored events do."""
    project: Project = Project()
    tree: str = ""
    """The root of the working tree that it worked in, if known: a worktree's own, or one below `info.cwd`."""

    @property
    def harness(self) -> str:
        return self.info.harness

    @property
    def richness(self) -> tuple[int, int]:
        """Decides between two sources of one session."""
        return self.info.priority, self.event_count

    @property
    def parent(self) -> str:
        """The trace id of the session that started this subagent, or ""."""
        return trace_id(self.harness, self.info.parent_id) if self.info.parent_id else ""


def trace_id(harness: str, session_id: str) -> str:
    return f"session:{harness}:{session_id}"


def event_id(trace: str, number: int) -> str:
    return f"{trace}#{number}"
