"""The record that the index keeps of what was observed in one trace. It can always be made again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from types import GenericAlias
from typing import Self

import msgspec

from beacon_core.errors import describe
from beacon_core.interfaces import Miner
from beacon_core.model.event import MEMORY_ID, Event
from beacon_core.model.pattern import Observation
from beacon_core.text.regex import lazy
from beacon_core.traces import chunks

MOST = 20_000
"""Observations that one miner may keep of one trace."""
_RECALL = lazy(r"(?:get_memory|get_memory_context|search_memory)$|\bmemory +recall\b")


class MinerNotes(msgspec.Struct, frozen=True):
    version: str
    encoded: msgspec.Raw
    """Its observations, decoded only when they are wanted."""
    error: str = ""
    """Why the miner could not read the trace."""

    @classmethod
    def of(cls, miner: Miner, observations: Sequence[Observation], error: str) -> Self:
        try:
            if not error:
                kind = miner.observation_type()
                if wrong := [each for each in observations if not isinstance(each, kind)]:
                    raise TypeError(f"observe yielded a {type(wrong[0]).__name__}, not a {kind.__name__}")
                if any(not isinstance(each.events, tuple | list) for each in observations):
                    raise TypeError("an observation's `events` is a tuple, such as `(event.number,)`")
                return cls(str(miner.version), msgspec.Raw(msgspec.json.encode(observations)))
        except Exception as refused:
            error = describe(refused)
        return cls(str(miner.version), msgspec.Raw(b"[]"), error)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Return the first `MOST` observations of these parts, or else the first error."""
        if failed := next((each for each in parts if each.error), None):
            return failed
        found = (one for each in parts for one in msgspec.json.decode(each.encoded, type=list[msgspec.Raw]))
        return cls(parts[0].version, msgspec.Raw(msgspec.json.encode(list(islice(found, MOST)))))

    def observations(self, kind: type[Observation]) -> tuple[Observation, ...]:
        found: tuple[Observation, ...] = msgspec.json.decode(self.encoded, type=GenericAlias(tuple, (kind, ...)))
        return found


class Packable(msgspec.Struct, frozen=True):
    def packed(self) -> bytes:
        return chunks.compress(msgspec.json.encode(self))

    @classmethod
    def unpacked(cls, record: bytes) -> Self | None:
        """Return the record, or None if it is damaged."""
        try:
            return msgspec.json.decode(chunks.decompress(record), type=cls)
        except (ValueError, msgspec.DecodeError, TypeError):
            return None


class Notes(Packable, frozen=True):
    miners: dict[str, MinerNotes]
    recalled: list[str]
    """The ids of the memories that Beacon handed to it."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Return the notes of a whole trace, from those of its parts."""
        if len(parts) == 1:
            return parts[0]
        names = (name for name in parts[0].miners if all(name in each.miners for each in parts))
        miners = {name: MinerNotes.joined([each.miners[name] for each in parts]) for name in names}
        return cls(miners, sorted({memory_id for each in parts for memory_id in each.recalled}))

    def holds(self, miner: str, version: str) -> bool:
        """Whether it has this version of a miner's notes, and they are not an error."""
        notes = self.miners.get(miner)
        return notes is not None and notes.version == str(version) and not notes.error

    def added_to(self, earlier: "Notes") -> "Notes":
        return Notes(earlier.miners | self.miners, self.recalled)


def recalled_memories(events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        if "memory_" in event.output and _RECALL.search(event.tool or event.command):
            yield from MEMORY_ID.findall(event.output)
