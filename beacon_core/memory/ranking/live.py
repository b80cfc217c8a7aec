"""A project's live memories, read only as far as recall needs."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, overload

import msgspec

from beacon_core.memory.ranking.corpus import Corpus
from beacon_core.memory.ranking.project_names import names_of
from beacon_core.memory.storage import documents
from beacon_core.memory.storage.documents import Document
from beacon_core.memory.storage.store import Store
from beacon_core.model.codec import converter, decode
from beacon_core.model.memory import Lesson, Memory, Reference
from beacon_core.system.database import DamagedError


class Entry(NamedTuple):
    """A memory without its evidence, which is most of its record."""

    id: str
    lesson: Lesson
    references: tuple[Reference, ...]
    document: Document


class Overlay(NamedTuple):
    """How the lessons of a trusted branch differ from the stored ones."""

    memories: tuple[Memory, ...] = ()
    """New or reworded."""
    retired: frozenset[str] = frozenset()
    current: frozenset[str] = frozenset()
    """The ids of those that the branch vouches for, whatever the working tree has."""
    problems: tuple[str, ...] = ()


class LiveMemories(Sequence[Memory]):
    """Keyword ranking reads `entries`. A memory is decoded whole only when a ranker takes it from the sequence."""

    def __init__(self, entries: Sequence[Entry], whole: Callable[[int], Memory], project_names: Collection[str]):
        self.entries = entries
        self.project_names = project_names
        self._whole = whole
        self._decoded: dict[int, Memory] = {}

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus([each.document for each in self.entries])

    def __len__(self) -> int:
        return len(self.entries)

    @overload
    def __getitem__(self, index: int) -> Memory: ...
    @overload
    def __getitem__(self, index: slice) -> list[Memory]: ...
    def __getitem__(self, index: int | slice) -> Memory | list[Memory]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        number = range(len(self))[index]
        if number not in self._decoded:
            self._decoded[number] = self._whole(number)
        return self._decoded[number]


def load(
    store: Store, project_ids: Collection[str], kind: str, project_names: Collection[str], overlay: Overlay
) -> LiveMemories:
    """Read a project's live memories, newest first. A blank `kind` means every kind."""
    added = [each for each in overlay.memories if kind in ("", each.lesson.kind)]
    replaced = overlay.retired.union(each.id for each in overlay.memories)
    records, entries = [], list(map(_entry_of, added))
    with _reporting_damage(store.path):
        for record in store.memory_records(project_ids):
            entry = _live_entry(record)
            if entry and kind in ("", entry.lesson.kind) and entry.id not in replaced:
                records.append(record)
                entries.append(entry)

    def whole(number: int) -> Memory:
        with _reporting_damage(store.path):
            return added[number] if number < len(added) else decode(records[number - len(added)], Memory)

    return LiveMemories(entries, whole, project_names)


_indexed: dict[tuple[int, ...], LiveMemories] = {}


def indexed(memories: Sequence[Memory]) -> LiveMemories:
    """Return the memories with their search index. A ranker tends to pass the same ones, so a few are kept."""
    if isinstance(memories, LiveMemories):
        return memories
    key = tuple(map(id, memories))
    if key not in _indexed:
        if len(_indexed) >= 8:
            del _indexed[next(iter(_indexed))]
        held = tuple(memories)  # Holding the records keeps their ids from being reused.
        names = {name for project in {each.project for each in held} for name in names_of(project)}
        _indexed[key] = LiveMemories([_entry_of(each) for each in held], held.__getitem__, names)
    return _indexed[key]


def _live_entry(record: bytes) -> Entry | None:
    """Decode what recall needs of a record, or return None if it is superseded."""
    fields = msgspec.json.decode(record)
    if fields.get("superseded_by"):
        return None
    if not (document := documents.from_stored(fields.get(documents.KEY))):
        return _entry_of(decode(record, Memory))
    lesson = converter().structure(fields["lesson"], Lesson)
    references = converter().structure(fields.get("references", ()), tuple[Reference, ...])
    return Entry(fields["id"], lesson, references, document)


def _entry_of(memory: Memory) -> Entry:
    return Entry(memory.id, memory.lesson, memory.references, documents.document_of(memory))


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise DamagedError(path, "a stored memory is unreadable") from error
