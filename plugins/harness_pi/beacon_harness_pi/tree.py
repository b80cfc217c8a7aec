"""Which events of a session are off its live path: the last entry and its ancestors."""

from collections.abc import Iterator
from itertools import groupby

from beacon_core import Record, Rewind


class Tree:
    def __init__(self) -> None:
        self.events = 0
        """How many have been yielded."""
        self._positions: dict[str, int] = {}
        self._parents: list[int | None] = []
        self._starts: list[int] = []
        """For each entry, how many events came before it."""

    def add(self, record: Record) -> bool:
        """Note an entry before its events are yielded. False if it repeats an earlier one."""
        entry, parent = record.get("id"), record.get("parentId", "")
        if not isinstance(entry, str):  # Version 1 has no ids, and so no branches.
            return True
        if entry in self._positions:
            return False
        position = len(self._parents)
        # When a parent's line is damaged, the entry before is the best guess, and keeps the history above it.
        before = position - 1 if position else None
        self._parents.append(None if parent is None else self._positions.get(str(parent), before))
        self._starts.append(self.events)
        self._positions[entry] = position
        return True

    def rewinds(self) -> Iterator[Rewind]:
        live = set()
        position = len(self._parents) - 1 if self._parents else None
        while position is not None:  # A parent is always an earlier position, so this ends.
            live.add(position)
            position = self._parents[position]
        for is_live, run in groupby(range(len(self._parents)), live.__contains__):
            positions = list(run)
            if not is_live and (start := self._starts[positions[0]]) < (stop := self._starts[positions[-1] + 1]):
                yield Rewind(start=start - self.events, stop=stop - self.events or None)
