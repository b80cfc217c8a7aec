"""Telling a file that has only grown from one that was cut, zeroed or written anew."""

import zlib
from pathlib import Path

from attrs import frozen

from beacon_core.model.trace import Source

_BLOCK = 1 << 18


@frozen
class Checksum:
    size: int
    crc: int


def checksum(source: Source) -> Checksum | None:
    """None for a part of a file, and for what cannot be read as one."""
    return None if source.part else _of_start(source.path, None)


def starts_with(path: Path, earlier: Checksum) -> bool:
    return _of_start(path, earlier.size) == earlier


def _of_start(path: Path, length: int | None) -> Checksum | None:
    size = crc = 0
    try:
        if not path.is_file():
            return None
        length = path.stat().st_size if length is None else length
        with path.open("rb", buffering=0) as stream:
            while block := stream.read(min(_BLOCK, length - size)):
                size, crc = size + len(block), zlib.crc32(block, crc)
    except OSError:
        return None
    return Checksum(size, crc)
