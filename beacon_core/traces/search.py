"""Finding traces and events by their words."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from attrs import frozen

from beacon_core.model.event import Event, stored_event
from beacon_core.traces import chunks, fulltext
from beacon_core.traces.index import Index, Selection
from beacon_core.traces.query import Query, Term, fold, parse
from beacon_core.traces.windows import of_types

MOST_PARTIAL = 10
_EXCERPT = 240
_CHUNKS_READ = 4
_NEAR = 40
"""Words within which terms count as said together."""


@frozen
class EventHit:
    trace_id: str
    event: Event
    snippet: str


class Ranking(NamedTuple):
    scores: dict[str, float]
    """By trace id, best first."""
    query: str
    """What they were found by: the query, or its words without its numbers."""
    partial: bool = False
    """No trace holds every term, and these hold the most."""


def best_traces(index: Index, text: str, selection: Selection) -> Ranking:
    """Return the traces that `ranked` finds or, if there are none, the best partial matches."""
    query = parse(text)
    if (scores := ranked(index, text, selection)) or not query.terms:
        return Ranking(scores, text)
    # An error comes back with another line number, port or duration.
    loose = query.without_numbers()
    if loose and (scores := {trace: each for trace, each in ranked(index, loose, selection).items() if each > 1}):
        return Ranking(scores, loose, partial=True)
    ids = set(index.ids(selection))
    for quoted in (each for each in query.terms if each.quoted and " " in each.text):
        ids &= _scores(index, _phrase(quoted)).keys()
    # Pairs of neighbours favour the same error with another name in it over its words far apart.
    pairs = [Term(f"{first.text} {second.text}") for first, second in pairwise(query.terms)]
    found = _scores(index, _any_of([*query.terms, *pairs]))
    best = Counter({trace: score for trace, score in found.items() if trace in ids}).most_common(MOST_PARTIAL)
    return Ranking({trace: _below_one(score) for trace, score in best}, text, partial=bool(best))


def ranked(index: Index, text: str, selection: Selection) -> dict[str, float]:
    """Return the selected traces that hold every term, best first; newest first if `text` is blank.

    A score is over 2 if the trace has the terms as a phrase, and over 1 if it has them near each other.
    """
    ids, query = index.ids(selection), parse(text)
    if not text.strip():
        return dict.fromkeys(ids, 0.0)
    phrases = _phrases(query.terms)
    totals = dict.fromkeys(ids if phrases else (), 0.0)
    # A long trace spans several rows, so each term is looked up alone.
    for phrase in phrases:
        found = _scores(index, phrase)
        if not (totals := {trace: total + found[trace] for trace, total in totals.items() if trace in found}):
            break
    if not totals:
        return dict.fromkeys(_holding(index, query, ids), 0.0)
    scores = {trace: _below_one(total) for trace, total in totals.items()}
    if len(query.terms) > 1 or query.terms[0].quoted:
        for tier, match in enumerate((_near(phrases), _phrase(query.phrase)), 1):
            scores |= {
                trace: tier + _below_one(each) for trace, each in _scores(index, match).items() if trace in totals
            }
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))


def traces_with(index: Index, word: str) -> set[str]:
    """Return the ids of the traces in which the full-text table finds `word`."""
    return set(_scores(index, fulltext.phrase(word)))


def best_events(index: Index, text: str, trace_ids: Sequence[str], most: int) -> dict[str, list[EventHit]]:
    """Return for each trace that a search found the events that show why, best first."""
    query = parse(text)
    if not query.terms or not trace_ids:
        return {}
    # So that a long trace is not read whole.
    positions: dict[str, list[int]] = {trace_id: [] for trace_id in trace_ids}
    for match in dict.fromkeys((_phrase(query.phrase), _near(_phrases(query.terms)), _any_of(query.terms))):
        for trace_id, position, _ in _chunks(index, match):
            if trace_id in positions and position not in positions[trace_id]:
                positions[trace_id].append(position)
    return {each: _best_of(index, each, found[:_CHUNKS_READ], query, most) for each, found in positions.items()}


def matching_events(index: Index, text: str, trace_ids: Iterable[str], types: Collection[str]) -> Iterator[EventHit]:
    """Yield the events in which every term is a substring of some stored text."""
    query = parse(text)
    for trace_id in dict.fromkeys(trace_ids):
        for event in of_types(index.events(trace_id), types):
            folded = fold(whole := _text(event))
            if all(each.text in folded for each in query.terms):
                yield EventHit(trace_id, event, query.excerpt(whole, _EXCERPT))


def numbers_holding(events: Iterable[Event], text: str) -> tuple[list[int], bool]:
    """Return the numbers of the events that hold the phrase, or else every term, and True.

    A trace is also found by terms that lie in different events. Then return those that hold any, and False.
    """
    query = parse(text)
    if not query.terms:
        return [each.number for each in events], True
    phrase, every, some = [], [], []
    for event in events:
        if held := query.held_by(whole := _text(event)):
            some.append(event.number)
            if len(held) == len({each.text for each in query.terms}):
                every.append(event.number)
            if query.is_phrase_in(whole):
                phrase.append(event.number)
    return phrase or every or some, bool(phrase or every or not some)


def snippet_json(hit: EventHit) -> dict[str, Any]:
    return {"number": hit.event.number, "type": hit.event.type, "text": hit.snippet}


def _phrase(term: Term) -> str:
    return fulltext.phrase(term.text, whole=term.quoted)


def _phrases(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_phrase, terms))))


def _any_of(terms: Iterable[Term]) -> str:
    return " OR ".join(_phrases(terms))


def _near(phrases: Sequence[str]) -> str:
    return f"NEAR({' '.join(phrases)}, {_NEAR})" if len(phrases) > 1 else "".join(phrases)


def _chunks(index: Index, match: str) -> list[tuple[str, int, float]]:
    """Return the trace, position and score of each chunk that an FTS expression matches, best first."""
    sql = f"""SELECT trace, position, -{fulltext.RANK} FROM search CROSS JOIN chunks ON chunks.id = search.rowid
        WHERE search MATCH ? ORDER BY 3 DESC"""
    return index.query(sql, match) if match else []


def _scores(index: Index, match: str) -> dict[str, float]:
    """Return for each trace that matches the score of its best chunk."""
    return {trace: score for trace, _, score in reversed(_chunks(index, match))}


def _below_one(score: float) -> float:
    return score / (1 + score)


def _holding(index: Index, query: Query, ids: list[str]) -> Iterator[str]:
    """Yield the traces that have each term as a substring: the slow way, for the middle of a word or punctuation."""
    for trace_id in ids if query.terms else ():
        missing = [each.text for each in query.terms]
        for rows in index.rows(trace_id):
            text = fold("\n".join(fulltext.texts(rows)))
            if not (missing := [term for term in missing if term not in text]):
                yield trace_id
                break


@frozen
class _Match:
    event: Event
    text: str
    terms: frozenset[str]
    is_phrase: bool


def _best_of(index: Index, trace_id: str, positions: list[int], query: Query, most: int) -> list[EventHit]:
    """Return the events with the phrase, failures first; if there are none, those that add the most terms."""
    found = list(_matches(index, trace_id, positions, query))
    found = [each for each in found if each.is_phrase] or found
    unshown = {each.text for each in query.terms}

    def worth(match: _Match) -> tuple[int, int, bool, int]:
        event = match.event
        is_failure = bool(event.output) and event.output in match.text  # No other output is indexed.
        return sum(map(len, match.terms & unshown)), sum(map(len, match.terms)), is_failure, -event.number

    hits: list[EventHit] = []
    for _ in range(min(most, len(found))):
        best = max(found, key=worth)
        found.remove(best)
        unshown -= best.terms
        hits.append(EventHit(trace_id, best.event, query.excerpt(best.text, _EXCERPT)))
    return hits


def _matches(index: Index, trace_id: str, positions: list[int], query: Query) -> Iterator[_Match]:
    """Yield the events of these chunks, or of all if none is given, whose indexed text holds a term."""
    chosen = ((each, next(index.rows(trace_id, each), [])) for each in positions)
    for position, rows in chosen if positions else enumerate(index.rows(trace_id)):
        for number, row in enumerate(rows, position * chunks.SIZE + 1):
            text = "".join(fulltext.texts([row]))
            if terms := query.held_by(text):
                yield _Match(stored_event(row, number), text, terms, query.is_phrase_in(text))


def _text(event: Event) -> str:
    fields = (event.text, event.command, event.path, event.server, event.tool, event.arguments)
    return "\n".join(filter(None, (*fields, event.diff, event.output)))
