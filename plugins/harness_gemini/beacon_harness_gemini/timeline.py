"""The messages of a session in order, as they are rewritten, compressed and rewound."""

from collections.abc import Iterator

from attrs import evolve

from beacon_core import Event, Item
from beacon_harness_gemini.messages import Message


class Timeline:
    """Compression (0.72) writes a snapshot, a canned reply and the recent turns under new ids, and then
    removes all the originals. Only the originals have the tool calls, so they stay and the copies are emptied.
    """

    def __init__(self) -> None:
        self._messages: dict[str, Message] = {}
        self._rewound: set[str] = set()
        self._settled: set[str] = set()
        """Ids up to the end of the last compression, which replacing the list leaves alone."""
        self._copies: set[str] = set()
        self._suspects: dict[str, str] = {}
        """The timestamps, by id, of the new messages since a snapshot whose removal has not been seen."""
        self._snapshot_time: str | None = None

    def __contains__(self, key: str) -> bool:
        return key in self._messages

    def add(self, key: str, message: Message) -> None:
        """The last version of a message wins, at its first position."""
        new = key not in self._messages
        if new and (message.live or message.snapshot):
            self._end_unconfirmed()
        if self._snapshot_time is not None:
            if not new:
                return
            self._suspects[key] = message.timestamp
        elif new and message.snapshot and any(each.events() for each in self._messages.values()):
            # With nothing before the snapshot, the copies are all that is left of the recent turns.
            self._snapshot_time = message.timestamp
        if not new:
            message.keep_from(self._messages[key])
        self._messages[key] = message

    def end_compression(self) -> None:
        if self._snapshot_time is not None:
            self._copies.update(self._suspects)
            self._settled = set(self._messages)
            self._suspects, self._snapshot_time = {}, None

    def keep_only(self, ids: list[str]) -> None:
        self.end_compression()
        kept = self._settled.union(self._rewound, ids)
        self._messages = {key: message for key, message in self._messages.items() if key in kept}

    def rewind(self, key: str) -> None:
        if key not in self._messages:
            raise LookupError("it rewinds to a message that the file does not hold")
        keys = list(self._messages)
        self._rewound.update(keys[keys.index(key) :])
        note = f"rewind:{len(keys)}"
        self._messages[note] = Message("", said=[Event(type="session", text="Conversation rewound")])
        self._settled.add(note)

    def items(self) -> Iterator[Item]:
        self._end_unconfirmed()
        for key, message in self._messages.items():
            if key in self._copies:
                continue
            events = message.events()
            yield from (evolve(each, rewound=True) for each in events) if key in self._rewound else events
            yield from message.problems

    def _end_unconfirmed(self) -> None:
        """The removal was lost or is yet to be written: only what shares the snapshot's time is surely a copy."""
        self._suspects = {key: time for key, time in self._suspects.items() if time and time == self._snapshot_time}
        self.end_compression()
