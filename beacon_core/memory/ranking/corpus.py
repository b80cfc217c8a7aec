"""A project's lessons as an index: which of them hold a term, and what BM25 makes of that."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from beacon_core.memory.ranking.vocabulary import ROUTINE, synonyms
from beacon_core.memory.storage.documents import Document
from beacon_core.text.terms import is_unspaced

SLIGHT = 0.3
"""What a word that says little counts for, beside one that is as rare."""
_K1, _B = 1.2, 0.5
# In a store of three, a word found in two would otherwise count for nothing.
_LEAST_STORE = 100
_SYNONYM, _PREFIX = 0.5, 0.4


class Corpus:
    """Documents are known by their number."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self._weights = [each.weights() for each in documents]
        lengths = [sum(each.values()) for each in self._weights]
        mean = sum(lengths) / max(len(lengths), 1) or 1
        self._damping = [_K1 * (1 - _B + _B * length / mean) for length in lengths]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, weights in enumerate(self._weights):
            for term in weights:
                self._holders[term].append(number)
        self._sorted_terms = sorted(self._holders)
        self._frequencies: dict[str, dict[int, float]] = {}

    def frequencies(self, term: str) -> dict[int, float]:
        """BM25's damped frequency of one of the `forms`, in each document that holds it."""
        if term not in self._frequencies:
            weights = ((number, self._weights[number][term]) for number in self._holders[term])
            self._frequencies[term] = {
                number: weight * (_K1 + 1) / (weight + self._damping[number]) for number, weight in weights
            }
        return self._frequencies[term]

    def rarity(self, term: str) -> float:
        """IDF, as a share of a unique word's, so that thresholds hold for a store of any size."""
        size = max(len(self.documents), _LEAST_STORE)
        share = _idf(max(len(self._holders.get(term, ())), 1), size) / _idf(1, size)
        says_little = term in ROUTINE or len(term) == 1 or (term.isdigit() and len(term) < 3)
        return share * SLIGHT if says_little else share

    def is_common(self, term: str) -> bool:
        return len(self._holders.get(term, ())) >= max(len(self.documents) / 4, 3)

    def forms(self, term: str) -> Iterator[tuple[str, float]]:
        """The terms here that may stand for `term`, each with what it counts for."""
        if term in self._holders:
            yield term, 1.0
        yield from ((each, _SYNONYM) for each in synonyms(term) if each in self._holders)
        if (len(term) >= 4 and term.isalpha() and term not in ROUTINE) or is_unspaced(term):
            yield from ((each, _PREFIX) for each in self._longer_and_shorter(term) if each not in ROUTINE)

    def _longer_and_shorter(self, term: str) -> list[str]:
        """Terms that start with `term`, and terms that it starts with."""
        start = bisect_left(self._sorted_terms, term)
        longer = [each for each in self._sorted_terms[start : start + 8] if each.startswith(term) and each != term]
        shorter = [term[:end] for end in range(max(4, len(term) // 2), len(term)) if term[:end] in self._holders]
        return longer + shorter


def _idf(holders: int, size: int) -> float:
    return math.log(1 + (size - holders + 0.5) / (holders + 0.5))
