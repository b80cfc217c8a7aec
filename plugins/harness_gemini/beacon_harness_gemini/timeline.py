"""The messages of a session in order, as they are rewritten, compressed and rewound."""

from collections.abc import Iterator

from beacon_core import Event, Item, Skipped


class Timeline:
    """Compression (0.72) writes a snapshot, a canned reply and the recent turns under new ids, and then
    removes all the originals. Only the originals have the tool calls, so they stay and the copies are emptied.
    """

    def __init__(self) -> None:
        self._messages: dict[str, list[Item]] = {}
        self._settled: set[str] = set()
        """Ids up to the end of the last compression, which replacing the list leaves alone."""
        self._copies: set[str] = set()
        self._suspects: dict[str, str] = {}
        """The timestamps, by id, of the new messages since a snapshot whose removal has not been seen."""
        self._snapshot_time: str | None = None

    def __contains__(self, key: str) -> bool:
        return key in self._messages

    def add(self, key: str, items: list[Item], *, timestamp: str, snapshot: bool, live: bool) -> None:
        """The last version of a message wins, at its first position. A `live` one came from the model just now."""
        new = key not in self._messages
        if new and (live or snapshot):
            self._end_unconfirmed()
        if self._snapshot_time is not None:
            if not new:
                return
            self._suspects[key] = timestamp
        elif new and snapshot and any(self._messages.values()):
            # With nothing before the snapshot, the copies are all that is left of the recent turns.
            self._snapshot_time = timestamp
        if problems := [each for each in items if isinstance(each, Skipped)]:
            # A garbled version must not take away what an earlier one held.
            earlier = [each for each in self._messages.get(key, ()) if not isinstance(each, Skipped)]
            if len(earlier) > len(items) - len(problems):
                items = [*earlier, *problems]
        self._messages[key] = items

    def end_compression(self) -> None:
        if self._snapshot_time is not None:
            self._copies.update(self._suspects)
            self._settled = set(self._messages)
            self._suspects, self._snapshot_time = {}, None

    def keep_only(self, ids: list[str]) -> None:
        self.end_compression()
        kept = [key for key in self._messages if key in self._settled] + ids
        self._messages = {key: self._messages[key] for key in kept if key in self._messages}

    def rewind(self, key: str) -> None:
        if key not in self._messages:
            raise LookupError("no such message")
        while self._messages.popitem()[0] != key:
            pass
        self._messages[f"rewind:{key}"] = [Event(type="session", text="Conversation rewound")]

    def items(self) -> Iterator[Item]:
        self._end_unconfirmed()
        for key, items in self._messages.items():
            if key not in self._copies:
                yield from items

    def _end_unconfirmed(self) -> None:
        """The removal was lost or is yet to be written: only what shares the snapshot's time is surely a copy."""
        self._suspects = {key: time for key, time in self._suspects.items() if time and time == self._snapshot_time}
        self.end_compression()
