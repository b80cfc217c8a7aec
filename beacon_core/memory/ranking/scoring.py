"""Scoring every lesson against a query, by the words and the errors that they share."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from beacon_core.memory.ranking.corpus import SLIGHT, Corpus
from beacon_core.memory.ranking.live import LiveMemories
from beacon_core.memory.ranking.project_names import without_names
from beacon_core.memory.storage.documents import Document
from beacon_core.text.regex import lazy
from beacon_core.text.terms import is_unspaced, terms, words

CONTENDERS = 50
"""How many of the best lessons get a closer look."""
_PHRASE_WEIGHT = 0.3
_STACK_FRAME = lazy(r'^\s*(?:at \S.*[:(].*|File ".*", line \d+.*|\S+\.go:\d+ \+0x\w+|#\d+ .*)$', re.MULTILINE)
# Times, addresses, hashes, durations, home folders and positions in a file.
_NOISE = lazy(
    r"\d{4}-\d\d-\d\d[T ]?[\d:.,]*Z?|\b0x[0-9a-f]+|\b(?=[a-f-]{0,8}\d)[0-9a-f-]{8,}\b|\b\d+(?:\.\d+)?m?s\b"
    r"|/(?:home|Users|tmp|var/folders)/[^/\s]+|(?<=[a-z]):\d+:\d+"
)


class Question(NamedTuple):
    """A query, as one project's lessons are searched for it."""

    weights: dict[str, float]
    """Of each of its terms. A word that just one lesson has weighs 1."""
    pairs: dict[tuple[str, str], float]
    """Of the terms that stand side by side."""
    project_terms: frozenset[str]
    """Those that it has only as part of the project's name or path."""
    words: frozenset[frozenset[str]]
    """The terms of each run of characters between spaces. In text without spaces, each term is a word."""
    spellings: dict[str, str]
    """Its words, under their lower case."""


class Scores(NamedTuple):
    """Lessons are known by their number in the corpus."""

    question: Question
    totals: dict[int, float]
    """Of each lesson that shares anything, best first. One rare word, found once, gives about 1."""
    gains: dict[int, dict[str, float]]
    """What each term of the query added to a lesson's total."""
    same_error: frozenset[int]


@lru_cache(1)  # A recall asks twice: for the matches, and for the order of the rest.
def score(query: str, memories: LiveMemories) -> Scores:
    corpus = memories.corpus
    question = _question(query, corpus, memories.project_names)
    gains = _gains(question, corpus)
    totals = _best_first({number: sum(gained.values()) for number, gained in gains.items()})
    for number in list(totals)[:CONTENDERS]:
        totals[number] += _phrase_bonus(question, corpus.documents[number])
    return Scores(question, _best_first(totals), gains, _about_the_same_error(query, corpus))


def _question(query: str, corpus: Corpus, project_names: Collection[str]) -> Question:
    text = _NOISE.sub(" ", _STACK_FRAME.sub("", query))
    if not (found := terms(text)):
        found = terms(text := query)
    project_terms = frozenset(found).difference(terms(without_names(text, project_names)))
    weights = {term: corpus.rarity(term) * (SLIGHT if term in project_terms else 1) for term in found}
    pairs = {(one, other): min(weights[one], weights[other]) for one, other in pairwise(found)}
    spellings = {word.lower(): word for word in words(text)}
    return Question(weights, pairs, project_terms, _terms_by_word(text), spellings)


def _terms_by_word(text: str) -> frozenset[frozenset[str]]:
    runs = [terms(run) for run in set(text.split())]
    spaced = (frozenset(term for term in run if not is_unspaced(term)) for run in runs)
    return frozenset((*filter(None, spaced), *(frozenset([term]) for run in runs for term in run if is_unspaced(term))))


def _gains(question: Question, corpus: Corpus) -> dict[int, dict[str, float]]:
    """BM25, in which each term counts once for a lesson, by the best of its forms there."""
    gains: dict[int, dict[str, float]] = defaultdict(dict)
    for term, weight in question.weights.items():
        for form, discount in corpus.forms(term):
            rarity = min(corpus.rarity(form), weight) * discount
            for number, frequency in corpus.frequencies(form).items():
                if (gain := rarity * frequency) > gains[number].get(term, 0):
                    gains[number][term] = gain
    return dict(gains)


def _phrase_bonus(question: Question, document: Document) -> float:
    """Words that stand together, as they do in the query, count for more."""
    shared = {pair for text in document.texts for pair in pairwise(text.split()) if pair in question.pairs}
    return _PHRASE_WEIGHT * sum(question.pairs[pair] for pair in sorted(shared))


def _about_the_same_error(query: str, corpus: Corpus) -> frozenset[int]:
    known = {number: each.error_keys for number, each in enumerate(corpus.documents) if each.error_keys}
    if not known:
        return frozenset()
    from beacon_core.learning.symptoms import signature_keys

    asked = signature_keys(query)
    return frozenset(number for number, keys in known.items() if not asked.isdisjoint(keys.split()))


def _best_first(totals: dict[int, float]) -> dict[int, float]:
    """Sort lessons by their totals. Of two that tie, the newer comes first."""
    return {number: totals[number] for number in sorted(sorted(totals), key=totals.__getitem__, reverse=True)}
