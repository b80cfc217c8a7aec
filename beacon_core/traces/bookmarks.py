"""Where the reading of a long file stood, so that only what is added to it need be read next time.

A bookmark is a pickle of the normalizer's reader and of the traces so far. Like all of the index it holds no text that
a redactor would hide. The secrets whose copies must go on being hidden are noted by their place in the file.
"""

import io
import pickle
import sys
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

import msgspec

from beacon_core.interfaces import Resumable
from beacon_core.reading.jsonl import Position
from beacon_core.text.cleaning import plain
from beacon_core.text.redaction import Redaction, RedactionError
from beacon_core.traces import chunks, growth
from beacon_core.traces.assemble import Assembly
from beacon_core.traces.assemble.builder import Assembled, Settings
from beacon_core.traces.growth import Checksum
from beacon_core.traces.index import Index
from beacon_core.traces.records import SourceKey

Place: TypeAlias = tuple[int, int]
"""An offset and a length in a file."""
_STANDARD = frozenset((("builtins", "range"), ("collections", "deque")))
_OF_THE_CORE = ("beacon_core.model.", "beacon_core.traces.assemble", "beacon_core.reading.jsonl")


class State(NamedTuple):
    reader: Resumable
    position: Position
    assembly: Assembly


class Bookmark(msgspec.Struct, frozen=True):
    made_by: str
    """The versions of the normalizer and the redactors."""
    modules: dict[str, int]
    """When the file of each class in the pickle was last changed."""
    checksum: Checksum
    digests: dict[str, str]
    """Of the traces that the reading gave, by their ids."""
    pickled: bytes
    pieces: list[bytes | int]
    """The pickle's byte strings. A number stands for one of those traces' stored chunks, counted through them all."""
    secrets: list[Place]
    """Where the file has each."""

    def packed(self) -> bytes:
        return chunks.compress(msgspec.msgpack.encode(self))


class Found(NamedTuple):
    bookmark: Bookmark
    blobs: list[bytes]

    @classmethod
    def of(cls, index: Index, key: SourceKey) -> Self | None:
        """Return a source's bookmark, unless it is damaged or its traces have been changed since."""
        for (record,) in index.query("SELECT record FROM bookmarks WHERE (normalizer, path, part) = (?, ?, ?)", *key):
            try:
                bookmark = msgspec.msgpack.decode(chunks.decompress(record), type=Bookmark)
            except (ValueError, TypeError):
                return None
            stored = {trace_id: index.blobs(trace_id) for trace_id in bookmark.digests}
            if {trace_id: chunks.digest(blobs) for trace_id, blobs in stored.items()} == bookmark.digests:
                return cls(bookmark, [blob for blobs in stored.values() for blob in blobs])
        return None

    def secrets(self, path: Path) -> dict[str, Place]:
        """Read them from the file, which must not have changed but by growing. Return each with its place."""
        found = {}
        with path.open("rb") as stream:
            for offset, length in self.bookmark.secrets:
                stream.seek(offset)
                found[msgspec.json.decode(b'"%b"' % stream.read(length), type=str)] = offset, length
        return found

    def state(self, package: str, settings: Settings, secrets: Iterable[str]) -> State:
        """Raise if the code that made it has changed. `package` is that of the normalizer's reader."""
        pieces = [self.blobs[each] if isinstance(each, int) else each for each in self.bookmark.pieces]
        outside: dict[str, Sequence[object]] = {"settings": [settings], "piece": pieces, "secret": list(secrets)}
        return State(*_Unpickler(self.bookmark, package, outside).load())


class Draft:
    """A reading's state, taken before its reader is told that the file has ended."""

    def __init__(self, state: State, package: str) -> None:
        self._redact = state.assembly.settings.redact
        self._secrets = sorted(state.assembly.secrets())
        self._pickled = io.BytesIO()
        self._pickler = _Pickler(self._pickled, package, self._secrets)
        self._pickler.dump((state.reader, state.position, state.assembly.snapshot()))

    def bookmark(
        self, path: Path, checksum: Checksum, made_by: str, traces: Sequence[Assembled], places: Mapping[str, Place]
    ) -> Bookmark | None:
        """Return None if it would hold a secret, or lose track of one. `places` are those of secrets found before."""
        secrets = [places.get(each) or _place_of(each, path, checksum.size) for each in self._secrets]
        if None in secrets or not _are_harmless(self._pickler.texts, self._redact, self._secrets):
            return None
        numbers = {blob: number for number, blob in enumerate(blob for each in traces for blob in each.blobs)}
        return Bookmark(
            made_by=made_by,
            modules=self._pickler.modules,
            checksum=checksum,
            digests={each.trace.id: each.trace.digest for each in traces},
            pickled=self._pickled.getvalue(),
            pieces=[numbers.get(each, each) for each in self._pickler.pieces],
            secrets=list(filter(None, secrets)),
        )


def _place_of(secret: str, path: Path, size: int) -> Place | None:
    spelling = chunks.spelling(secret)
    offset = growth.find(path, spelling, size)
    return None if offset is None else (offset, len(spelling))


def _are_harmless(texts: Iterable[str], redact: Redaction, secrets: Sequence[str]) -> bool:
    try:
        return all(redact(text, set(secrets)) == plain(text) for text in texts)
    except RedactionError:
        return False


def _may_load(module: str, name: str, package: str) -> bool:
    return (module, name) in _STANDARD or module.partition(".")[0] == package or module.startswith(_OF_THE_CORE)


def _edited_at(module: str) -> int:
    file = getattr(sys.modules[module], "__file__", None)
    return Path(file).stat().st_mtime_ns if file else 0


class _Pickler(pickle.Pickler):
    """Notes every text and class that it meets, and sets aside what must not, or need not, be in the pickle."""

    def __init__(self, stream: io.BytesIO, package: str, secrets: Sequence[str]) -> None:
        super().__init__(stream, protocol=5)
        self.texts: set[str] = set()
        self.pieces: list[bytes] = []
        self.modules: dict[str, int] = {}
        self._package = package
        self._secrets = {secret: number for number, secret in enumerate(secrets)}

    def persistent_id(self, value: object) -> tuple[str, int] | None:
        if type(value) is int:  # Most of them.
            return None
        if isinstance(value, str):
            if value in self._secrets:
                return "secret", self._secrets[value]
            self.texts.add(value)
        elif isinstance(value, bytes):
            self.pieces.append(value)
            return "piece", len(self.pieces) - 1
        elif isinstance(value, Settings):
            return "settings", 0
        elif isinstance(value, list | deque) and all(isinstance(each, str) for each in value):
            self.texts.add("".join(value))  # Output that came in pieces may have split a secret.
        elif callable(value):
            module, name = getattr(value, "__module__", ""), getattr(value, "__qualname__", "")
            if not (isinstance(value, type) and _may_load(module, name, self._package)):
                raise pickle.PicklingError(f"a bookmark cannot hold {module}.{name}")
            self.modules[module] = self.modules.get(module) or _edited_at(module)
        return None


class _Unpickler(pickle.Unpickler):
    """Makes only plain data, the core's records and the classes of the normalizer's own package."""

    def __init__(self, bookmark: Bookmark, package: str, outside: Mapping[str, Sequence[object]]) -> None:
        super().__init__(io.BytesIO(bookmark.pickled))
        self._modules, self._package, self._outside = bookmark.modules, package, outside

    def persistent_load(self, key: tuple[str, int]) -> object:
        return self._outside[key[0]][key[1]]

    def find_class(self, module: str, name: str) -> type:
        found = super().find_class(module, name) if _may_load(module, name, self._package) else None
        if not (isinstance(found, type) and found.__module__ == module and _edited_at(module) == self._modules[module]):
            raise pickle.UnpicklingError(f"{module}.{name} is not the class that was kept")
        return found
