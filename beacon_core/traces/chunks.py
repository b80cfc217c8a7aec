"""Events at rest: runs of up to `SIZE`, as zstd-compressed JSON. This is a stored format."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import orjson

from beacon_core.model.event import Event

Row: TypeAlias = dict[str, Any]
"""An `Event`'s fields, less its number and those at their defaults."""
SIZE = 256


def pack(rows: list[Row]) -> bytes:
    import zstandard

    return zstandard.compress(orjson.dumps(rows), 3)


def unpack(blob: bytes) -> list[Row]:
    import zstandard

    rows: list[Row] = orjson.loads(zstandard.decompress(blob))
    return rows


def events(blob: bytes, position: int) -> list[Event]:
    """The events of a trace's chunk number `position`, counted from 0."""
    return [Event(number=number, **row) for number, row in enumerate(unpack(blob), position * SIZE + 1)]


def join(blobs: Iterable[bytes]) -> Iterable[Event]:
    for position, blob in enumerate(blobs):
        yield from events(blob, position)
