"""Keeping what a model is to read within a number of tokens."""

from collections.abc import Iterable

_BYTES_A_TOKEN = 2.8
"""Low enough for commands, ids and Chinese. English prose is nearer 4."""


def tokens(lines: Iterable[str]) -> int:
    """An estimate, on the high side."""
    return int(sum(len(line.encode(errors="replace")) + 1 for line in lines) / _BYTES_A_TOKEN) + 1
