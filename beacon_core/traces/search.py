"""Finding traces and events by their words."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.model.event import Event
from beacon_core.text.cleaning import one_line, plain
from beacon_core.traces import fulltext
from beacon_core.traces.index import Index, Selection

SNIPPET = 240

Keep = Callable[[Event], bool]


@frozen
class EventHit:
    trace_id: str
    event: Event
    snippet: str
    score: float


def ranked(index: Index, query: str, selection: Selection) -> dict[str, float]:
    """The selected traces that hold every word of `query`, best first; newest first if it is blank."""
    ids = index.ids(selection)
    if not query.strip():
        return dict.fromkeys(ids, 0.0)
    phrases = fulltext.phrases(plain(query))
    scores = dict.fromkeys(ids if phrases else (), 0.0)
    # A long trace spans several rows, so each word is looked up alone.
    for phrase in phrases:
        best: dict[str, float] = {}
        for trace, rank in index.query(
            f"SELECT trace, {fulltext.RANK} FROM search JOIN chunks ON chunks.id = search.rowid WHERE search MATCH ?",
            phrase,
        ):
            best[trace] = max(best.get(trace, 0.0), -rank)
        if not (scores := {trace: score + best[trace] for trace, score in scores.items() if trace in best}):
            break
    return dict(sorted(scores.items(), key=lambda pair: -pair[1])) or dict.fromkeys(_holding(index, query, ids), 0.0)


def _holding(index: Index, query: str, ids: list[str]) -> Iterator[str]:
    """The slow way, for the middle of a word or for punctuation."""
    words = _folded(plain(query)).split()[: fulltext.MAX_WORDS]
    for trace_id in ids if words else ():
        missing = words
        for rows in index.rows(trace_id):
            text = _folded("\n".join(fulltext.texts(rows)))
            if not (missing := [word for word in missing if word not in text]):
                yield trace_id
                break


def matching_events(index: Index, query: str, selection: Selection, types: Collection[str]) -> Iterator[EventHit]:
    """Events in which every word is a substring of some stored text, those of the best traces first."""
    words = _folded(plain(query)).split()
    scores = ranked(index, query, selection)
    for trace_id in dict.fromkeys([*scores, *index.ids(selection)]):
        for event in of_types(index.events(trace_id), types):
            fields = (event.text, event.command, event.path, event.server, event.tool, event.arguments)
            text = "\n".join(filter(None, (*fields, event.diff, event.output)))
            folded = _folded(text)
            if all(word in folded for word in words):
                yield EventHit(trace_id, event, _snippet(text, words[0] if words else ""), scores.get(trace_id, 0.0))


def _folded(text: str) -> str:
    return fulltext.normalised(text).lower()


def _snippet(text: str, word: str) -> str:
    """As it was written, unless `word` is there only in another normal form."""
    shown = text if word in text.lower() else fulltext.normalised(text)
    start = max(shown.lower().find(word) - SNIPPET // 4, 0)
    return one_line(shown[start : start + 4 * SNIPPET], SNIPPET)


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
