"""Telling a file that has only grown from one that was cut, zeroed or written anew."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from beacon_core.model.trace import Source

_BLOCK = 1 << 18


@frozen
class Checksum:
    size: int
    crc: int


_OF_NOTHING = Checksum(0, 0)


def checksum(source: Source) -> Checksum | None:
    """Return the checksum of a source's file, or None for a part of a file or what cannot be read as one."""
    return None if source.part else _extended(source.path, _OF_NOTHING, None)


def starts_with(path: Path, earlier: Checksum) -> bool:
    return _extended(path, _OF_NOTHING, earlier.size) == earlier


def continued(path: Path, earlier: Checksum) -> Checksum | None:
    """Return the file's checksum if it still starts with the bytes of `earlier`."""
    return _extended(path, earlier, None) if starts_with(path, earlier) else None


def find(path: Path, wanted: bytes, stop: int) -> int | None:
    """Return the offset at which `wanted` first stands in the file's first `stop` bytes, if it does."""
    offset, window = 0, b""
    try:
        for block in _blocks(path, 0, stop):
            kept = window[-len(wanted) :]
            offset, window = offset + len(window) - len(kept), kept + block
            if wanted in window:
                return offset + window.index(wanted)
    except OSError:
        return None
    return None


def _extended(path: Path, start: Checksum, stop: int | None) -> Checksum | None:
    size, crc = start.size, start.crc
    try:
        if not path.is_file():
            return None
        for block in _blocks(path, size, path.stat().st_size if stop is None else stop):
            size, crc = size + len(block), zlib.crc32(block, crc)
    except OSError:
        return None
    return Checksum(size, crc)


def _blocks(path: Path, start: int, stop: int) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as stream:
        stream.seek(start)
        while start < stop and (block := stream.read(min(_BLOCK, stop - start))):
            start += len(block)
            yield block
