"""Which entries of a session file are off its live path."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from beacon_core import Item, Record, read_jsonl


def abandoned_entries(path: Path) -> set[int]:
    """Positions, among the file's JSON objects, of the entries that the last one does not descend from."""
    tree = _Tree()
    deque(read_jsonl(path, tree.add), maxlen=0)  # Bad lines are reported by the pass that reads the messages.
    tree.close()
    return tree.abandoned


class _Tree:
    def __init__(self) -> None:
        self.abandoned: set[int] = set()
        self._position = -1
        self._positions: dict[str, int] = {}
        self._parents: dict[int, int | None] = {}
        self._last: int | None = None

    def add(self, record: Record) -> Iterable[Item]:
        self._position += 1
        entry, parent = record.get("id"), record.get("parentId", "")
        if record.get("type") == "session":
            self.close()
        elif isinstance(entry, str):  # Version 1 has no ids, and so no branches.
            if entry in self._positions:
                self.abandoned.add(self._position)
                return ()
            # When a parent's line is damaged, the entry before is the best guess, and keeps the history above it.
            self._parents[self._position] = None if parent is None else self._positions.get(str(parent), self._last)
            self._positions[entry] = self._last = self._position
        return ()

    def close(self) -> None:
        # A parent is always an earlier position, so this ends.
        while self._last is not None:
            self._last = self._parents.pop(self._last)
        self.abandoned.update(self._parents)
        self._parents.clear()
        self._positions.clear()
