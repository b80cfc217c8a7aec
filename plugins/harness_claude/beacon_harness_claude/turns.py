"""Which turns of a transcript the person took back.

A rewind writes nothing: the next prompt just descends from an earlier record. Records branch for other
reasons too (parallel calls, hooks, progress), but those stay inside one turn, so only whole turns count.
"""

from functools import lru_cache

from attrs import define

from beacon_core import Record, Rewind, stable_hash


@lru_cache(16)  # A record's uuid is asked for twice, and then as the next record's parent.
def record_key(uuid: object) -> int:
    return stable_hash(str(uuid))


@define
class _Turn:
    """A prompt and what descends from it, as positions among the trace's events."""

    start: int
    stop: int


class Turns:
    def __init__(self) -> None:
        self.of_record: dict[int, int] = {}
        """Each record's turn, by the hash of its uuid. This is the largest thing that grows with the file."""
        self._turns = [_Turn(0, 0)]
        self._latest = 0
        self._floor = 0
        """The turn in which the chain last started afresh, as on compaction. No rewind reaches past it."""
        self._first_prompt_is_root = False
        self._left: dict[range, Rewind] = {}
        self._in_parallel = False

    def link(self, record: Record) -> int:
        """Note a record that is no prompt, since later ones may descend from it. Gives its turn."""
        parent = record.get("parentUuid", "")
        if parent is None and not record.get("isSidechain"):
            self._floor = self._latest
        # When the parent's line is lost, the latest turn is the guess that takes nothing back.
        turn = self.of_record[record_key(record.get("uuid"))] = self.of_record.get(
            record_key(parent or ""), self._latest
        )
        return turn

    def extend(self, record: Record, stop: int) -> None:
        """Note a record whose events end at `stop`."""
        self._turns[self.link(record)].stop = stop

    def begin(self, record: Record, position: int) -> None:
        """Note a prompt, and the position of its event."""
        is_root = record.get("parentUuid", "") is None
        if is_root and self._first_prompt_is_root and not self._floor:
            self._go_on_from(0)
        else:
            self._first_prompt_is_root |= is_root and not self._latest
            self._go_on_from(self.link(record))
        self._latest = self.of_record[record_key(record.get("uuid"))] = len(self._turns)
        self._turns.append(_Turn(position, position + 1))

    def rewinds(self) -> list[Rewind]:
        return list(self._left.values())

    def _go_on_from(self, turn: int) -> None:
        if turn == self._latest or turn < self._floor:
            return
        if resumed := [skipped for skipped in self._left if turn in skipped]:
            # A branch that goes on was not taken back: the session is open in two terminals.
            self._in_parallel = True
            for skipped in resumed:
                del self._left[skipped]
        elif not self._in_parallel:
            rewind = Rewind(start=self._turns[turn + 1].start, stop=self._turns[self._latest].stop)
            self._left[range(turn + 1, self._latest + 1)] = rewind
