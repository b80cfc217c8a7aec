"""Finding traces and events by their words."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

import msgspec
from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.model.event import Event
from beacon_core.text.cleaning import one_line, plain
from beacon_core.traces import chunks, fulltext
from beacon_core.traces.index import Index, Selection

SNIPPET = 240
_SHORT_SNIPPET = 160
_CHUNKS_READ = 4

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


def traces_with(index: Index, word: str) -> set[str]:
    """Return the ids of the traces in which the full-text table finds `word`."""
    sql = "SELECT DISTINCT trace FROM search JOIN chunks ON chunks.id = search.rowid WHERE search MATCH ?"
    return {trace for phrase in fulltext.phrases(word) for (trace,) in index.query(sql, phrase)}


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
            folded = _folded(text := _text(event))
            if all(word in folded for word in words):
                yield EventHit(trace_id, event, _snippet(text, words[0] if words else ""), scores.get(trace_id, 0.0))


def numbers_holding(events: Iterable[Event], query: str) -> tuple[list[int], bool]:
    """Of the events that hold every word, and True. A trace is found by words that lie in different events too, so
    failing that, of those that hold any, and False.
    """
    words = _folded(plain(query)).split()[: fulltext.MAX_WORDS]
    held = {each.number: sum(map(_folded(_text(each)).__contains__, words)) if words else 0 for each in events}
    whole = [number for number, count in held.items() if count == len(words)]
    some = [number for number, count in held.items() if count]
    return whole or some, bool(whole or not some)


def best_events(index: Index, query: str, trace_ids: Sequence[str], most: int) -> dict[str, list[EventHit]]:
    """For each trace that `ranked` found, the events that show why: those that add the most words first."""
    words = _folded(plain(query)).split()[: fulltext.MAX_WORDS]
    if not words or not trace_ids:
        return {}
    # The full-text table ignores punctuation, so it finds `go test` for `go-test`.
    pieces = re.findall(r"[^\W_]+", " ".join(words))
    positions = _best_chunks(index, query, trace_ids)
    return {
        trace_id: _best_of(index, trace_id, positions[trace_id], words, most)
        or _best_of(index, trace_id, positions[trace_id], pieces, most)
        for trace_id in trace_ids
    }


def _best_chunks(index: Index, query: str, trace_ids: Sequence[str]) -> dict[str, list[int]]:
    """So that a long trace is not read whole. None where only `_holding` found it."""
    found: dict[str, list[int]] = {trace_id: [] for trace_id in trace_ids}
    if phrases := fulltext.phrases(plain(query)):
        for trace_id, position in index.query(
            f"""SELECT trace, position FROM search CROSS JOIN chunks ON chunks.id = search.rowid
            WHERE search MATCH ? AND trace IN (SELECT value FROM json_each(?)) ORDER BY {fulltext.RANK}""",
            " OR ".join(phrases),
            msgspec.json.encode(list(trace_ids)).decode(),
        ):
            found[trace_id].append(position)
    return {trace_id: positions[:_CHUNKS_READ] for trace_id, positions in found.items()}


def _best_of(index: Index, trace_id: str, positions: list[int], words: list[str], most: int) -> list[EventHit]:
    runs = ((each, next(index.rows(trace_id, each), [])) for each in positions)
    found: list[tuple[list[str], int, chunks.Row]] = []
    for position, rows in runs if positions else enumerate(index.rows(trace_id)):
        for number, row in enumerate(rows, position * chunks.SIZE + 1):
            text = _folded("".join(fulltext.texts([row])))
            if held := [word for word in words if word in text]:
                found.append((held, number, row))
        if sum(held == words for held, *_ in found) >= most:
            break
    hits: list[EventHit] = []
    unshown = set(words)
    while found and len(hits) < most:
        best = max(found, key=lambda each: (len(unshown.intersection(each[0])), len(each[0]), -each[1]))
        found.remove(best)
        held, event = best[0], Event(number=best[1], **best[2])
        word = next((each for each in held if each in unshown), held[0])
        hits.append(EventHit(trace_id, event, _snippet(_text(event), word, _SHORT_SNIPPET, "…"), len(held)))
        unshown -= set(held)
    return hits


def events_at(index: Index, trace_id: str, numbers: Iterable[int]) -> list[Event]:
    """Those of these numbers that the trace has, in the order given."""
    run_at = lru_cache(1)(lambda position: next(index.rows(trace_id, position), []))
    places = ((number, *divmod(number - 1, chunks.SIZE)) for number in numbers)
    return [Event(number=number, **run_at(run)[row]) for number, run, row in places if row < len(run_at(run))]


def _text(event: Event) -> str:
    fields = (event.text, event.command, event.path, event.server, event.tool, event.arguments)
    return "\n".join(filter(None, (*fields, event.diff, event.output)))


def _folded(text: str) -> str:
    return fulltext.normalised(text).lower()


def _snippet(text: str, word: str, width: int = SNIPPET, cut: str = "") -> str:
    """As it was written, unless `word` is there only in another normal form. `cut` stands for a lost start."""
    shown = text if word in text.lower() else fulltext.normalised(text)
    start = max(shown.lower().find(word) - width // 4, 0)
    return one_line(cut * bool(start) + shown[start : start + 4 * width], width)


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
