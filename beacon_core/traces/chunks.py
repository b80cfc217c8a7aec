"""Events at rest: runs of up to `SIZE`, as zstd-compressed JSON. This is a stored format."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import msgspec

from beacon_core.model.event import Event, stored_event

Row: TypeAlias = dict[str, Any]
"""An `Event`'s fields, less its number and those at their defaults.

Not a record: a sync makes one for every event, and it goes to JSON and back with no conversion.
"""
SIZE = 256
FREE_TEXT = ("text", "command", "cwd", "path", "diff", "server", "tool", "arguments", "output")
LOST: Row = {"type": "session", "text": "This event was lost when the trace index was damaged"}
"""Holds the place of an event, so that those after it keep their numbers."""


def pack(rows: list[Row]) -> bytes:
    return compress(msgspec.json.encode(rows))


def unpack(blob: bytes) -> list[Row]:
    rows: list[Row] = msgspec.json.decode(decompress(blob))
    return rows


def spelling(text: str) -> bytes:
    """Return `text` as it stands inside a string of JSON."""
    return msgspec.json.encode(text)[1:-1]


def compress(data: bytes) -> bytes:
    import zstandard

    # Copied, since zstandard's result keeps the memory that the worst case would have needed.
    return bytes(memoryview(zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)))


def decompress(blob: bytes) -> bytes:
    import zstandard

    try:
        return zstandard.decompress(blob)
    except zstandard.ZstdError as error:
        raise ValueError("stored events do not unpack") from error


def pack_all(rows: Iterable[Row]) -> list[bytes]:
    remaining, blobs = iter(rows), []
    while run := list(islice(remaining, SIZE)):
        blobs.append(pack(run))
    return blobs


def rows(blobs: Iterable[bytes]) -> Iterator[Row]:
    for blob in blobs:
        yield from unpack(blob)


def events(rows: list[Row], position: int) -> list[Event]:
    """The events of a trace's chunk number `position`, counted from 0."""
    return [stored_event(row, number) for number, row in enumerate(rows, position * SIZE + 1)]


def join(blobs: Iterable[bytes], first: int = 0) -> Iterable[Event]:
    """The events of a trace's chunks from number `first` on."""
    for position, blob in enumerate(blobs, first):
        yield from events(unpack(blob), position)


def digest(blobs: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(blob).digest() for blob in blobs)).hexdigest()[:32]
