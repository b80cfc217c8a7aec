"""Finding and opening harness files, for normalizers."""

import fnmatch
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import BinaryIO, cast

import webencodings

from beacon_core.errors import BeaconError
from beacon_core.model.trace import Skipped, Source

_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_BUFFER = 1 << 16
# What a compressed file may unpack to. Transcripts compress about tenfold.
ALWAYS_UNPACKED, MAX_RATIO, MAX_UNPACKED = 256 << 20, 500, 16 << 30


def find_sources(location: Path, *patterns: str) -> Iterator[Source | Skipped]:
    """Each file at or below `location` whose name fits a glob pattern, alone or with `.gz` or `.zst`.

    As in `Path.rglob`, a pattern may name the folders just above the file too: `chats/*.json`.
    A plain file wins over its compressed twin. If `location` is a file, it is taken whatever its name.
    """
    if location.is_file():
        yield Source.of(location)
        return
    fits = _matcher(location, patterns)
    folders, seen = [str(location)], set()
    while folders:
        folder = folders.pop()
        try:
            stat = os.stat(folder)  # noqa: PTH116
            if (identity := (stat.st_dev, stat.st_ino or folder)) in seen:
                continue  # A symbolic link led back here.
            seen.add(identity)
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            yield Skipped(path=folder, reason=f"cannot list it ({error.strerror}); check its permissions")
            continue
        parent = Path(folder)  # Joining a name to it is quicker than parsing each file's whole path.
        for name, entry in sorted(entries.items()):
            try:
                if entry.is_dir():
                    folders.append(entry.path)
                elif fits(folder, name) and not (name.endswith((".gz", ".zst")) and name.rpartition(".")[0] in entries):
                    source = Source.of(parent / name)
                    yield source if entry.is_file() else Skipped(path=entry.path, reason="not a regular file")
            except OSError as error:
                yield Skipped(path=entry.path, reason=f"cannot read it ({error.strerror}); check the file")


def _matcher(location: Path, patterns: tuple[str, ...]) -> Callable[[str, str], bool]:
    """A test of a file's folder and name."""
    globs = [_relative(pattern) + suffix for pattern in patterns for suffix in ("", ".gz", ".zst")]
    name_fits = re.compile("|".join(fnmatch.translate(glob.rpartition("/")[2]) for glob in globs)).match
    if not any("/" in glob for glob in globs):
        return lambda _, name: name_fits(name) is not None

    def fits(folder: str, name: str) -> bool:
        return bool(name_fits(name)) and any(map(PurePath(folder, name).relative_to(location).match, globs))

    return fits


def _relative(pattern: str) -> str:
    pattern = pattern.removeprefix("**/")
    if "/" in pattern and not {"", ".", "..", "**"}.isdisjoint(pattern.split("/")):
        raise BeaconError(
            f"find_sources cannot match `{pattern}`; it searches every folder below the location, "
            "so give only the end of the path, such as `chats/*.json`"
        )
    return pattern


@contextmanager
def open_source(path: Path) -> Iterator[BinaryIO]:
    """Open a file read-only as UTF-8 bytes, undoing gzip, zstd, UTF-16 and a byte-order mark."""
    with path.open("rb", _BUFFER) as file:
        stream = file
        magic = stream.read(4)
        stream.seek(0)
        if magic.startswith(_GZIP) or magic == _ZSTD:
            pieces = _unzstd(stream) if magic == _ZSTD else _ungzip(stream)
            limit = min(max(path.stat().st_size * MAX_RATIO, ALWAYS_UNPACKED), MAX_UNPACKED)
            stream = io.BufferedReader(_Pieces(_at_most(pieces, limit)), _BUFFER)
        # Plain UTF-8, which every harness writes, is not worth decoding and encoding again.
        if not cast(io.BufferedReader, stream).peek(1)[:1].isascii():
            texts, _ = webencodings.iter_decode(iter(partial(stream.read, _BUFFER), b""), "utf-8")
            stream = io.BufferedReader(_Pieces(map(str.encode, texts)), _BUFFER)
        yield stream


def _at_most(pieces: Iterator[bytes], limit: int) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > limit:
            raise EOFError(
                f"it unpacks to more than its limit of {limit >> 20:,} MB; if it is genuine, unpack it first"
            )
        yield piece


def _ungzip(stream: BinaryIO) -> Iterator[bytes]:
    import gzip
    import zlib

    with gzip.open(stream) as unpacked:
        try:
            yield from iter(lambda: unpacked.read1(_BUFFER), b"")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise EOFError("the gzip data is damaged or cut off; restore the file") from error


def _unzstd(stream: BinaryIO) -> Iterator[bytes]:
    """Yield unpacked pieces. Unlike zstandard's own reader, this notices a frame that is cut off."""
    import zstandard

    frame = None
    # A block can grow 32,000 times, so small reads are what bounds memory.
    while data := stream.read(1024):
        while data:
            frame = frame or zstandard.ZstdDecompressor().decompressobj()
            try:
                yield frame.decompress(data)
            except zstandard.ZstdError as error:
                raise EOFError("the zstd data is damaged; restore the file") from error
            frame, data = (None, frame.unused_data) if frame.eof else (frame, b"")
    if frame is not None:
        raise EOFError("the zstd data is cut off; restore the file")


class _Pieces(io.RawIOBase):
    """An iterator of bytes as a readable stream."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while not self._rest:
            if (piece := next(self._pieces, None)) is None:
                return 0
            self._rest = memoryview(piece)
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
