"""The default ranker."""

from collections.abc import Iterable, Iterator, Sequence

from beacon_core import Match, Memory, Ranker, hookimpl


class KeywordRanker(Ranker):
    name = "keywords"

    def rank(self, query: str, memories: Sequence[Memory]) -> Iterable[Match]:
        from beacon_core import keyword_matches

        return keyword_matches(query, memories)


@hookimpl
def beacon_rankers() -> Iterator[Ranker]:
    yield KeywordRanker()
