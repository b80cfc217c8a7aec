"""Lessons' vectors, kept between runs. Losing them costs only time, so no failure here is an error.

A ranker is shown one project's lessons, of every kind or of one. So there is a file for each project and kind, and
whatever it holds beyond the lessons shown belongs to one that was forgotten, edited or superseded.
"""

import hashlib
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from beacon_core import Memory
from beacon_recall_semantic.encoder import Encoder, Vector
from beacon_recall_semantic.locations import make_private

_HASH_BYTES = 32
_UNUSED_SECONDS = 30 * 24 * 3600


class VectorCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, dict[bytes, Vector]] = {}

    def vectors(self, encoder: Encoder, memories: Sequence[Memory], texts: Sequence[Sequence[str]]) -> Vector:
        """An array by memory, then by its text. Each memory has the same number of texts."""
        keys = [[_hash(encoder.identity + text) for text in each] for each in texts]
        wanted: dict[str, dict[bytes, str]] = defaultdict(dict)
        for memory, own_keys, own_texts in zip(memories, keys, texts, strict=True):
            name = f"{_hash(memory.project.id).hex()[:16]}-{_hash(memory.lesson.kind).hex()[:8]}"
            wanted[name].update(zip(own_keys, own_texts, strict=True))
        found: dict[bytes, Vector] = {}
        for name, each in wanted.items():
            found |= self._refresh(name, each, encoder)
        self._sweep(set(wanted), every_kind=len({memory.lesson.kind for memory in memories}) > 1)
        return np.array([[found[key] for key in each] for each in keys], dtype=np.float32)

    def _refresh(self, name: str, texts: Mapping[bytes, str], encoder: Encoder) -> dict[bytes, Vector]:
        path = self._folder / name
        stored = _read(path, encoder.dimensions)
        known = stored | self._held.get(name, {})
        current = {key: known[key] if key in known else encoder.encode(text) for key, text in texts.items()}
        self._held[name] = current
        with suppress(OSError):
            if current.keys() == stored.keys():
                os.utime(path)
            else:
                _write(path, current)
        return current

    def _sweep(self, used: set[str], *, every_kind: bool) -> None:
        """Remove the files of kinds that a project no longer has, and those long unused."""
        projects = tuple(name.partition("-")[0] for name in used) if every_kind else ()
        with suppress(OSError):
            for path in self._folder.iterdir():
                if path.name not in used and (
                    path.name.startswith(projects) or time.time() - path.stat().st_mtime > _UNUSED_SECONDS
                ):
                    path.unlink()


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


def _read(path: Path, dimensions: int) -> dict[bytes, Vector]:
    """A file is a checksum, then records of a key and a vector."""
    try:
        data = path.read_bytes()
    except OSError:
        return {}
    body, size = data[_HASH_BYTES:], _HASH_BYTES + 4 * dimensions
    if len(body) % size or hashlib.sha256(body).digest() != data[:_HASH_BYTES]:
        return {}
    return {
        body[start : start + _HASH_BYTES]: np.frombuffer(body, np.float32, dimensions, start + _HASH_BYTES)
        for start in range(0, len(body), size)
    }


def _write(path: Path, vectors: Mapping[bytes, Vector]) -> None:
    body = b"".join(key + vector.tobytes() for key, vector in vectors.items())
    make_private(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(hashlib.sha256(body).digest() + body)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
