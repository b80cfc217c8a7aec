"""A short hash of text. The index stores these, so it must not change."""

import hashlib


def stable_hash(text: str) -> int:
    """Return 64 bits that, unlike those of `hash`, are the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)
