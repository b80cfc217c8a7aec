"""Arithmetic on spans. Unless a function merges them itself, it takes them sorted and apart."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from beacon_core.builtin.redactor.rule import MARKER, Span


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result


def uncovered(spans: Iterable[Span], covers: Sequence[Span]) -> Iterator[Span]:
    """The spans, in any order, that lie inside none of `covers`."""
    for start, end in spans:
        index = bisect_right(covers, start, key=lambda cover: cover[0])
        if not index or covers[index - 1][1] < end:
            yield start, end


def without_markers(text: str, spans: list[Span]) -> list[Span]:
    """Drop spans that lie inside an earlier run's marker."""
    markers: list[Span] = []
    position = 0
    while (start := text.find(MARKER, position)) >= 0:
        position = start + len(MARKER)
        markers.append((start, position))
    return list(uncovered(spans, markers)) if markers else spans


def hidden(text: str, spans: Sequence[Span]) -> str:
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(text)]
    return MARKER.join(text[start:end] for start, end in zip(starts, ends, strict=True))


def restored(found: Iterable[Span], spans: Sequence[Span]) -> Iterator[Span]:
    """Turn offsets in `hidden(text, spans)` into offsets in `text`."""
    shifts = [0, *accumulate(end - start - len(MARKER) for start, end in spans)]
    markers = [start - shift for (start, _), shift in zip(spans, shifts, strict=False)]

    def original(offset: int) -> int:
        passed = bisect_right(markers, offset - 1)
        return max(offset + shifts[passed], spans[passed - 1][1]) if passed else offset

    return ((original(start), original(end)) for start, end in found)
