"""Finding the other places where a labelled secret appears."""

from collections.abc import Iterable, Iterator

from beacon_core.builtin.redactor.randomness import is_plain
from beacon_core.builtin.redactor.rule import MARKER, Span

_SHORTEST = 8
_FEW = 64


def is_telling(value: str) -> bool:
    """Whether its copies are secret too. Where `postgres` is a password, it is also an image, a user and a command."""
    return len(value) >= _SHORTEST and MARKER not in value and not is_plain(value)


def copies(text: str, values: Iterable[str]) -> Iterator[Span]:
    wanted = list(filter(is_telling, values))
    return _one_by_one(text, wanted) if len(wanted) <= _FEW else _all_at_once(text, wanted)


def _one_by_one(text: str, values: list[str]) -> Iterator[Span]:
    for value in values:
        end = 0
        while (start := text.find(value, end)) >= 0:
            end = start + len(value)
            yield start, end


def _all_at_once(text: str, values: list[str]) -> Iterator[Span]:
    """Find the values in one pass, however many there are. A splice of two that overlap is hidden too."""
    heads = {value[:_SHORTEST] for value in values}
    tails = {value[-_SHORTEST:] for value in values}
    pieces = {value[at : at + _SHORTEST] for value in values for at in range(len(value) - _SHORTEST + 1)}
    start = None
    for at in range(len(text) - _SHORTEST + 1):
        piece = text[at : at + _SHORTEST]
        if piece not in pieces:
            start = None
        elif start is None and piece in heads:
            start = at
        if start is not None and piece in tails:
            yield start, at + _SHORTEST
