"""Ranking memories with no model: BM25 over weighted fields, and error signatures."""

import heapq
import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from attrs import frozen

from beacon_core.learning import symptoms
from beacon_core.model.memory import Match, Memory
from beacon_core.text.regex import lazy
from beacon_core.text.terms import is_unspaced, terms

_K1, _B = 1.2, 0.5
# In a store of three, a word found in two would otherwise count for nothing.
_LEAST_STORE = 100
_MOST = 50
_SURE = 1000.0
"""Added to the score of a memory that is about the very error in the query."""
# Words of any request or error. A small store cannot learn that they are common.
_ROUTINE = frozenset(
    terms(
        """add bug change check code confirm could create error exception exit fail failure file find first fix get go
        help issue keep print
        last let line look make need new old one problem put recent run see set show start still take tell thing
        time traceback try two update use want way work write"""
    )
)
_FRAME = lazy(r'^\s*(?:at \S.*[:(].*|File ".*", line \d+.*|\S+\.go:\d+ \+0x\w+|#\d+ .*)$', re.MULTILINE)
_NOISE = lazy(
    r"\d{4}-\d\d-\d\d[T ]?[\d:.,]*Z?|\b0x[0-9a-f]+|\b(?=[a-f-]{0,8}\d)[0-9a-f-]{8,}\b|\b\d+(?:\.\d+)?m?s\b"
    r"|/(?:home|Users|tmp|var/folders)/[^/\s]+|(?<=[a-z]):\d+:\d+"
)


@frozen
class _Document:
    weights: dict[str, float]
    fields: list[list[str]]
    signatures: frozenset[str]


class _Corpus:
    def __init__(self, documents: Sequence[_Document]) -> None:
        self.documents = documents
        lengths = [sum(each.weights.values()) for each in documents]
        mean = sum(lengths) / len(lengths) or 1
        self._damping = [_K1 * (1 - _B + _B * length / mean) for length in lengths]
        self.holders: dict[str, list[int]] = defaultdict(list)
        self.errors: dict[str, list[int]] = defaultdict(list)
        for number, document in enumerate(documents):
            for term in document.weights:
                self.holders[term].append(number)
            for signature in document.signatures:
                self.errors[signature].append(number)
        self._frequencies: dict[str, list[tuple[int, float]]] = {}
        self._sorted = sorted(self.holders)
        self._size = max(len(documents), _LEAST_STORE)

    def frequencies(self, term: str) -> list[tuple[int, float]]:
        """BM25's damped frequency of `term`, in each document that holds it."""
        if term not in self._frequencies:
            weights = ((number, self.documents[number].weights[term]) for number in self.holders[term])
            self._frequencies[term] = [(n, weight * (_K1 + 1) / (weight + self._damping[n])) for n, weight in weights]
        return self._frequencies[term]

    def rarity(self, term: str) -> float:
        """IDF, as a share of a unique word's, so that thresholds hold for a store of any size."""
        holders = max(len(self.holders.get(term, ())), 1)
        plain = math.log(1 + (self._size - holders + 0.5) / (holders + 0.5)) / math.log(1 + (self._size - 0.5) / 1.5)
        return plain * (0.3 if term in _ROUTINE or len(term) == 1 or (term.isdigit() and len(term) < 3) else 1)

    def forms(self, term: str) -> Iterator[tuple[str, float]]:
        """The term and, at a discount, its synonyms and the terms that it starts or that start it."""
        if term in self.holders:
            yield term, 1.0
        yield from ((each, 0.5) for each in _synonyms().get(term, ()) if each in self.holders)
        if (len(term) >= 4 and term.isalpha() and term not in _ROUTINE) or is_unspaced(term):
            start = bisect_left(self._sorted, term)
            longer = [each for each in self._sorted[start : start + 8] if each.startswith(term) and each != term]
            shorter = [term[:end] for end in range(max(4, len(term) // 2), len(term)) if term[:end] in self.holders]
            yield from ((each, 0.4) for each in (*longer, *shorter) if each not in _ROUTINE)


_corpora: dict[tuple[int, ...], tuple[Sequence[Memory], _Corpus]] = {}


def keyword_matches(query: str, memories: Sequence[Memory]) -> list[Match]:
    """The related memories, best first. A score of 1 is about that of one rare word found once."""
    if not memories:
        return []
    corpus = _corpus(memories)
    words = terms(_NOISE.sub(" ", _FRAME.sub("", query))) or terms(query)
    wanted = {term: corpus.rarity(term) for term in words}
    gains: dict[int, dict[str, float]] = defaultdict(dict)
    for term in wanted:
        for form, discount in corpus.forms(term):
            rarity = min(corpus.rarity(form), wanted[term]) * discount
            for number, frequency in corpus.frequencies(form):
                if (gain := rarity * frequency) > (gained := gains[number]).get(term, 0):
                    gained[term] = gain
    errors = symptoms.signature_keys(query) if corpus.errors else ()
    sure = {number for error in errors for number in corpus.errors.get(error, ())}
    pairs = {pair: min(map(wanted.__getitem__, pair)) for pair in pairwise(words)}
    scores = {number: sum(gained.values()) for number, gained in gains.items()}
    # Among the contenders, words that stand together as they do in the query count for more.
    for number in heapq.nlargest(_MOST, scores, key=scores.__getitem__):
        adjacent = {pair for field in corpus.documents[number].fields for pair in pairwise(field) if pair in pairs}
        scores[number] += 0.3 * sum(map(pairs.__getitem__, sorted(adjacent)))
    best = max(scores.values(), default=0)
    asked = sum(wanted.values()) or 1
    matches = [
        Match(memory_id=memories[n].id, score=_SURE + scores.get(n, 0), strong=True, why="it is about this same error")
        for n in sorted(sure)
    ]
    for number, score in sorted(scores.items(), key=lambda pair: (-pair[1], pair[0])):
        if score < 0.3 * best or len(matches) >= _MOST:
            break
        shared = sorted(gains[number], key=lambda term: -gains[number][term])
        covered = sum(min(wanted[term], 1.5 * gains[number][term]) for term in shared) / asked
        telling = [term for term in shared if term not in _ROUTINE]
        if number in sure or not (covered >= 0.99 or (telling and (score >= 0.7 or covered >= 0.3))):
            continue
        everywhere = len(telling) == 1 and len(corpus.holders.get(telling[0], ())) >= max(len(memories) / 4, 3)
        strong = score >= 0.7 * best and (
            (covered >= 0.6 and not everywhere) or (len(telling) >= 2 and score * (covered + 0.3) >= 1.7)
        )
        why = "shares " + ", ".join(
            dict.fromkeys(_spellings(query).get(term, term) for term in (telling or shared)[:5])
        )
        matches.append(Match(memory_id=memories[number].id, score=score, strong=strong and bool(telling), why=why))
    return sorted(matches, key=lambda match: -match.score)


def telling_terms(text: str) -> set[str]:
    return set(terms(text)) - _ROUTINE


@lru_cache(1)
def _synonyms() -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for line in Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8").splitlines()[1:]:
        group = {whole for word in line.split() for whole in terms(word)[-1:]} - _ROUTINE
        for term in group:
            found[term] |= group - {term}
    return dict(found)


@lru_cache(1)
def _spellings(query: str) -> dict[str, str]:
    """For each term, a word of the query that gives it."""
    words = sorted(set(re.findall(r"\w+(?:[-.]\w+)*", query)), key=lambda word: (-len(word), word))
    return {term: word[:30] for word in words if not is_unspaced(word) for term in terms(word)}


def _corpus(memories: Sequence[Memory]) -> _Corpus:
    """A server is handed the same records on each call, so their index is kept."""
    key = tuple(map(id, memories))
    if key not in _corpora:
        if len(_corpora) >= 8:
            del _corpora[next(iter(_corpora))]
        # Holding the records keeps their ids from being reused.
        _corpora[key] = tuple(memories), _Corpus([_document(memory) for memory in memories])
    return _corpora[key][1]


def _document(memory: Memory) -> _Document:
    lesson = memory.lesson
    tasks = " ".join(dict.fromkeys(each.summary for each in memory.evidence))
    # The default tags say nothing about the lesson.
    tags = lesson.tags[3:] if lesson.tags[:2] == ("beacon", lesson.kind) else lesson.tags
    signature = "" if memory.signature.startswith(("sha256:", symptoms.SAID)) else memory.signature
    fields = [
        terms(text) for text in (lesson.title, lesson.applicability, " ".join(tags), lesson.body, tasks, signature)
    ]
    title, applicability, labels, body, task, error = fields
    weights: dict[str, Any] = Counter((title + applicability + labels) * 2 + body)
    for term in task + error:
        weights[term] += 0.7
    known = (memory.signature, *memory.other_signatures)
    return _Document(weights, fields, frozenset(map(symptoms.key, filter(None, known))))
