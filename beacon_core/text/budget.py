"""Keeping what a model is to read within a number of tokens."""

from collections.abc import Iterable

_BYTES_A_TOKEN = 2.8
"""Low enough for commands, ids and Chinese. English prose is nearer 4."""


def tokens(lines: Iterable[str]) -> int:
    """Estimate the tokens in these lines, on the high side."""
    return tokens_in(sum(len(line.encode(errors="replace")) + 1 for line in lines))


def tokens_in(size: int) -> int:
    """Return the estimate for this many bytes."""
    return int(size / _BYTES_A_TOKEN) + 1


def bytes_in(tokens: int) -> int:
    """Return how many bytes are likely to fit in this many tokens."""
    return int(tokens * _BYTES_A_TOKEN)
