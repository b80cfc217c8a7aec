"""Choosing the memories to hand to an agent."""

from collections.abc import Callable, Iterable, Sequence

from attrs import frozen

from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import Ranker
from beacon_core.memory import lessons
from beacon_core.model.memory import Match, Memory
from beacon_core.text.cleaning import cut_middle, plain
from beacon_core.text.terms import terms

CONTEXT_LIMIT = 5
SEARCH_LIMIT = 20
MAX_QUERY = 1_000_000
"""Characters accepted."""
_QUERY_BYTES = 16_000
"""Of a longer query, only the start and the end are matched."""


@frozen
class Hit:
    memory: Memory
    match: Match
    stale: str = ""


def recall(
    query: str, memories: Sequence[Memory], rankers: Iterable[Ranker], limit: int, warn: Callable[[str], None]
) -> list[Hit]:
    """The most relevant of `memories`, which come newest first; with a blank query, the newest."""
    if len(query) > MAX_QUERY:
        raise BeaconError(f"the query is over the limit of {MAX_QUERY:,} characters; pass the relevant part")
    query = cut_middle(plain(query), _QUERY_BYTES).strip()
    if not query:
        return [Hit(each, Match(memory_id=each.id, score=0, why="most recent")) for each in memories[:limit]]
    hits = _ranked(query, memories, rankers, warn) if memories else []
    # Callers of the original Beacon search by id, kind or part of a word.
    if not hits and len(words := query.split()) <= 4 and min(map(len, words)) >= 3 and terms(query):
        why = "contains the query's text"
        hits = [Hit(each, Match(memory_id=each.id, score=0, why=why)) for each in lessons.containing(memories, query)]
    return hits[:limit]


def _ranked(
    query: str, memories: Sequence[Memory], rankers: Iterable[Ranker], warn: Callable[[str], None]
) -> list[Hit]:
    by_id = {memory.id: memory for memory in memories}
    for ranker in sorted(rankers, key=lambda each: -each.priority):
        try:
            hits = {match.memory_id: Hit(by_id[match.memory_id], match) for match in ranker.rank(query, memories)}
            return sorted(hits.values(), key=lambda hit: -hit.match.score)
        except Exception as error:
            warn(f"ranker {ranker.name} was passed over: {describe(error)}")
    raise BeaconError("no ranker is working; see `beacon plugins`")
