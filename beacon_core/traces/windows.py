"""Choosing a run of one trace's events."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.model.event import Event
from beacon_core.traces import chunks
from beacon_core.traces.index import Index

Keep = Callable[[Event], bool]


def events_at(index: Index, trace_id: str, numbers: Iterable[int]) -> list[Event]:
    """Those of these numbers that the trace has, in the order given."""
    run_at = lru_cache(1)(lambda position: next(index.rows(trace_id, position), []))
    places = ((number, *divmod(number - 1, chunks.SIZE)) for number in numbers)
    return [
        Event(number=number, **run_at(run)[row]) for number, run, row in places if run >= 0 and row < len(run_at(run))
    ]


def of_types(events: Iterable[Event], types: Collection[str]) -> Iterator[Event]:
    return (event for event in events if not types or event.type in types)


@frozen(kw_only=True)
class Window:
    events: list[Event]
    offset: int
    total: int


def window(
    index: Index, trace_id: str, total: int, types: Collection[str], offset: int, limit: int, keep: Keep | None = None
) -> Window:
    """`limit` events from the `offset`th of those that have one of `types` and that `keep` accepts."""
    if not types and not keep:
        return Window(events=list(islice(index.events(trace_id, offset), limit)), offset=offset, total=total)
    events, total = [], 0
    for total, event in enumerate(filter(keep, of_types(index.events(trace_id), types)), 1):
        if offset <= total < offset + limit:
            events.append(event)
    return Window(events=events, offset=offset, total=total)


def window_around(
    index: Index,
    trace_id: str,
    total: int,
    types: Collection[str],
    number: int,
    before: int,
    after: int,
    keep: Keep | None = None,
) -> Window:
    if not 1 <= number <= total:
        raise BeaconError(f"{trace_id} has no event {number}; give a number from 1 to {total}")
    chosen = filter(keep, of_types(index.events(trace_id), types))
    numbers = [event.number for event in chosen] if types or keep else range(1, total + 1)
    earlier = sum(each < number for each in numbers)
    first = max(earlier - before, 0)
    return window(index, trace_id, total, types, first + 1, earlier - first + (number in numbers) + after, keep)
