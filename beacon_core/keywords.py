"""Ranking memories by the words that they share with a query: BM25 over weighted fields."""

import math
from collections import defaultdict
from collections.abc import Sequence

from beacon_core.model.memory import Match, Memory
from beacon_core.terms import terms

_K1, _B = 1.2, 0.6
# In a store of three, a word found in two would otherwise count for nothing.
_LEAST_STORE = 100


def keyword_matches(query: str, memories: Sequence[Memory]) -> list[Match]:
    wanted = set(terms(query))
    documents = [_weighted_terms(memory) for memory in memories]
    size = max(len(memories), _LEAST_STORE)
    mean_length = sum(sum(each.values()) for each in documents) / len(documents) or 1
    holders = {term: sum(term in each for each in documents) for term in wanted}
    matches = []
    for memory, document in zip(memories, documents, strict=True):
        damping = _K1 * (1 - _B + _B * sum(document.values()) / mean_length)
        shared = sorted(wanted & document.keys())
        score = sum(
            math.log(1 + (size - holders[term] + 0.5) / (holders[term] + 0.5))
            * document[term] * (_K1 + 1) / (document[term] + damping)
            for term in shared
        )  # fmt: skip
        if shared:
            strong = len(shared) * 2 >= len(wanted)
            matches.append(
                Match(memory_id=memory.id, score=score, strong=strong, why=f"shares {', '.join(shared[:6])}")
            )
    return matches


def _weighted_terms(memory: Memory) -> dict[str, float]:
    lesson = memory.lesson
    weights: dict[str, float] = defaultdict(float)
    for text, weight in (
        (lesson.title, 2),
        (lesson.applicability, 2),
        (" ".join(lesson.tags), 2),
        (lesson.body, 1),
    ):
        for term in terms(text):
            weights[term] += weight
    return dict(weights)
