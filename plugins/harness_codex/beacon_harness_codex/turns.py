"""Which events a rollback takes back. Codex counts it in messages from the person, mid-turn ones too."""

from collections import deque

from beacon_core import Rewind

_MAX_TURNS = 10_000


class Turns:
    def __init__(self) -> None:
        self.events = 0
        """How many have been yielded."""
        self._starts: deque[int] = deque(maxlen=_MAX_TURNS)

    def begin(self) -> None:
        """Call it just before a prompt is yielded."""
        self._starts.append(self.events)

    def roll_back(self, count: int) -> list[Rewind]:
        starts = [self._starts.pop() for _ in range(min(count, len(self._starts)))]
        return [Rewind(start=starts[-1] - self.events)] if starts and starts[-1] < self.events else []
