"""Choosing the memories to hand to an agent."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from beacon_core.errors import BeaconError, describe
from beacon_core.interfaces import Ranker
from beacon_core.memory.ranking import matching
from beacon_core.memory.ranking.live import Entry, LiveMemories
from beacon_core.memory.storage.documents import text_of
from beacon_core.model.memory import Match
from beacon_core.text.cleaning import cut_middle, plain
from beacon_core.text.terms import terms

CONTEXT_LIMIT = 5
SEARCH_LIMIT = 20
MAX_QUERY = 1_000_000
"""Characters accepted."""
_QUERY_BYTES = 16_000
"""Of a longer query, only the start and the end are matched."""


class Hit(NamedTuple):
    entry: Entry
    match: Match
    stale: str = ""


def searched_text(query: str) -> str:
    if len(query) > MAX_QUERY:
        raise BeaconError(f"the query is over the limit of {MAX_QUERY:,} characters; pass the relevant part")
    return cut_middle(plain(query), _QUERY_BYTES).strip()


def hits_for(text: str, memories: LiveMemories, rankers: Iterable[Ranker], warn: Callable[[str], None]) -> list[Hit]:
    """The related memories, best first; with a blank text, all of them, newest first."""
    if not text:
        return [Hit(each, Match(memory_id=each.id, score=0, why="most recent")) for each in memories.entries]
    if not memories:
        return []
    return _ranked(text, memories, rankers, warn) or _containing(text, memories)


def with_files_first(hits: list[Hit], memories: LiveMemories, files: Sequence[str], shown: int) -> list[Hit]:
    """Return `hits` after the lessons whose `paths` cover any of `files`, which are from the repository's root.

    The last of the `shown` places is kept for a strong match, since an error in hand may be about no file.
    """
    from beacon_core.text import globs

    ranks = {hit.entry.id: rank for rank, hit in enumerate(hits)}
    first = []
    for entry in sorted(memories.entries, key=lambda each: ranks.get(each.id, len(ranks))):
        if entry.lesson.paths and (
            file := next((each for each in files if globs.matches(entry.lesson.paths, each)), "")
        ):
            first.append(Hit(entry, Match(memory_id=entry.id, score=0, strong=True, why=f"its paths cover {file}")))
    scoped = {hit.entry.id for hit in first}
    rest = [hit for hit in hits if hit.entry.id not in scoped]
    if rest and rest[0].match.strong:
        first.insert(max(shown - 1, 1), rest.pop(0))
    return first + rest


def next_best(text: str, memories: LiveMemories, hits: Sequence[Hit], shown: int) -> list[Entry]:
    """Every memory but the first `shown` of `hits`: the rest of those, then the ones that no ranker matched."""
    matched = {hit.entry.id for hit in hits}
    unmatched = matching.likeliest_first(text, memories) if len(matched) < len(memories) else []
    return [hit.entry for hit in hits[shown:]] + [each for each in unmatched if each.id not in matched]


def _ranked(text: str, memories: LiveMemories, rankers: Iterable[Ranker], warn: Callable[[str], None]) -> list[Hit]:
    by_id = {entry.id: entry for entry in memories.entries}
    for ranker in sorted(rankers, key=lambda each: -each.priority):
        try:
            hits = {match.memory_id: Hit(by_id[match.memory_id], match) for match in ranker.rank(text, memories)}
            return sorted(hits.values(), key=lambda hit: -hit.match.score)
        except Exception as error:
            warn(f"ranker {ranker.name} was passed over: {describe(error)}")
    raise BeaconError("no ranker is working; see `beacon plugins`")


def _containing(text: str, memories: LiveMemories) -> list[Hit]:
    """Return the lessons that hold each word as it is, since the original's callers search by id or part of a word."""
    words = text.casefold().split()
    if len(words) > 4 or min(map(len, words)) < 3 or not terms(text):
        return []
    texts = ((each, f"{each.id} {each.lesson.kind} {text_of(each.lesson)}".casefold()) for each in memories.entries)
    found = (entry for entry, whole in texts if all(word in whole for word in words))
    return [Hit(each, Match(memory_id=each.id, score=0, why="contains the query's text")) for each in found]
