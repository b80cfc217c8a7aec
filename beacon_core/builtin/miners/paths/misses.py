"""A path that gave trouble, in its place in the history, and which paths were seen to exist."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence

from attrs import frozen

from beacon_core.builtin.miners import places
from beacon_core.builtin.miners.paths.observing import Note
from beacon_core.model.pattern import Observed
from beacon_core.model.trace import Trace


@frozen
class Miss:
    trace: Trace
    origin: str
    note: Note
    path: str
    meant: str

    @classmethod
    def of(cls, session: Observed[Note], note: Note) -> "Miss":
        trace = session.trace
        return cls(trace, session.origin, note, places.relative(note.path, trace), places.relative(note.meant, trace))

    @property
    def is_elsewhere(self) -> bool:
        """It was missed in a worktree, and then read at the same place in another checkout."""
        return self.meant == self.path and not places.in_main_checkout(self.note.path, self.trace)


class Presence:
    """When each path, and each folder above one, was last seen to exist."""

    def __init__(self, history: Sequence[Observed[Note]]) -> None:
        self._last: dict[str, str] = defaultdict(str)
        for session in reversed(history):
            for path in (each for note in session.observations for each in note.present):
                path = places.relative(path, session.trace)
                while path and path not in self._last:
                    self._last[path] = session.trace.started_at or "-"
                    path = posixpath.dirname(path.rstrip("/"))

    def last_seen(self, path: str) -> str:
        return self._last.get(path, "")

    def first_absent(self, path: str) -> str:
        """The highest folder of `path` that was never seen while the one above it was; or else the path."""
        highest = path
        while (folder := posixpath.dirname(highest)) and folder not in self._last and folder != highest:
            highest = folder
        return highest if folder in self._last and places.is_inside(path) else path


def sessions(misses: Iterable[Miss]) -> int:
    return len({miss.origin for miss in misses})
