"""The ranker: meaning and keywords together."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from beacon_core import Environment, Match, Memory, Ranker, keyword_matches
from beacon_recall_semantic import locations, scoring
from beacon_recall_semantic.loading import load_encoder

if TYPE_CHECKING:
    from beacon_recall_semantic.cache import VectorCache


class SemanticRanker(Ranker):
    name = "semantic"
    priority = 10

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def rank(self, query: str, memories: Sequence[Memory]) -> list[Match]:
        encoder = load_encoder(self._environment)
        if not memories:
            return []
        vectors = self._cache.vectors(encoder, memories, [scoring.passages(memory) for memory in memories])
        closest = (vectors @ encoder.encode(query)).max(axis=1).tolist()
        cosines = {memory.id: cosine for memory, cosine in zip(memories, closest, strict=True)}
        return scoring.blend(query, cosines, keyword_matches(query, memories))

    @cached_property
    def _cache(self) -> "VectorCache":
        from beacon_recall_semantic.cache import VectorCache

        return VectorCache(locations.vector_folder(self._environment))
