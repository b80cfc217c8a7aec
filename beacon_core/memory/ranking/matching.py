"""Ranking memories with no model: which of the scored lessons are matches, how strong, and why."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

from beacon_core.memory.ranking import live
from beacon_core.memory.ranking.corpus import Corpus
from beacon_core.memory.ranking.live import Entry, LiveMemories
from beacon_core.memory.ranking.scoring import CONTENDERS, Question, Scores, score
from beacon_core.memory.ranking.vocabulary import ROUTINE
from beacon_core.memory.storage.documents import Document, text_of
from beacon_core.model.memory import Match, Memory
from beacon_core.text.terms import terms, words

_SAME_ERROR = 1000.0
"""Added to the score of a memory that is about the very error in the query."""
_LEAST_RELATED = 0.3
"""As a share of the best score."""
_NAMED_WORDS = 5
_STANDING_KINDS = ("correction", "convention", "workflow")
"""These say how work is done here, so they may bear on a task that shares no word with them."""


def keyword_matches(query: str, memories: Sequence[Memory]) -> list[Match]:
    """The related memories, best first. A score of 1 is about that of one rare word found once."""
    if not memories:
        return []
    memories = live.indexed(memories)
    scores = score(query, memories)
    by_error = [_error_match(number, scores, memories) for number in sorted(scores.same_error)]
    related = (number for number in _near_the_best(scores) if _is_related(number, scores))
    others = (number for number in related if number not in scores.same_error)
    by_words = [_word_match(number, scores, memories) for number in islice(others, CONTENDERS)]
    return sorted(by_error + by_words, key=lambda match: -match.score)


def likeliest_first(query: str, memories: LiveMemories) -> list[Entry]:
    """Every memory: by its score, however low, and then those that share nothing with the query."""
    totals = score(query, memories).totals
    unscored = (entry for number, entry in enumerate(memories.entries) if number not in totals)
    scored = [memories.entries[number] for number in totals]
    return scored + sorted(unscored, key=lambda entry: entry.lesson.kind not in _STANDING_KINDS)


def _error_match(number: int, scores: Scores, memories: LiveMemories) -> Match:
    total = _SAME_ERROR + scores.totals.get(number, 0)
    return Match(memory_id=memories.entries[number].id, score=total, strong=True, why="it is about this same error")


def _word_match(number: int, scores: Scores, memories: LiveMemories) -> Match:
    entry = memories.entries[number]
    return Match(
        memory_id=entry.id,
        score=scores.totals[number],
        strong=_is_strong(number, scores, memories.corpus),
        why=_why(entry, _shared_terms(number, scores), scores.question, memories.corpus),
    )


def _best(scores: Scores) -> float:
    return next(iter(scores.totals.values()), 0)


def _near_the_best(scores: Scores) -> list[int]:
    least = _LEAST_RELATED * _best(scores)
    return [number for number, total in scores.totals.items() if total >= least]


def _telling(shared: Iterable[str], scores: Scores) -> list[str]:
    return [term for term in shared if term not in ROUTINE and term not in scores.question.project_terms]


def _coverage(gains: dict[str, float], weights: dict[str, float]) -> float:
    """The share of a query's weight that a lesson has. A synonym or a prefix covers only part of a term."""
    covered = sum(min(weights[term], 1.5 * gain) for term, gain in gains.items())
    return covered / (sum(weights.values()) or 1)


def _is_related(number: int, scores: Scores) -> bool:
    """It has all of the query, or a telling word that is rare or is a good part of the query."""
    gains = scores.gains[number]
    coverage = _coverage(gains, scores.question.weights)
    return coverage >= 0.99 or (bool(_telling(gains, scores)) and (scores.totals[number] >= 0.7 or coverage >= 0.3))


def _is_strong(number: int, scores: Scores, corpus: Corpus) -> bool:
    """It is the one best match, and has nearly all of the query or several rare words of it."""
    question, gains, total = scores.question, scores.gains[number], scores.totals[number]
    if total < _best(scores) or scores.same_error:
        return False
    # Any lesson here might share the project's name, or a word that many of them have.
    common = {term for term in gains if term not in ROUTINE and corpus.is_common(term)} - question.project_terms
    everywhere = common | question.project_terms
    distinctive = [term for term in gains if term not in everywhere and term not in ROUTINE]
    if not _forms_in_lesson(distinctive, corpus.documents[number], corpus):
        return False
    earned = {term: gain for term, gain in gains.items() if term not in everywhere}
    # The project's path stays in the whole, or the package at its end would be most of a one-line error.
    coverage = _coverage(earned, {term: weight for term, weight in question.weights.items() if term not in common})
    total -= sum(gain for term, gain in gains.items() if term in everywhere)
    if coverage >= 0.75:
        return True
    telling_words = (word for word in question.words if not word.isdisjoint(distinctive))
    return _has_several(telling_words, set(gains)) and total * (coverage + 0.3) >= 1.7


def _has_several(words: Iterable[frozenset[str]], shared: set[str]) -> bool:
    """Whether three of a query's words are shared, or two of which one is a compound, such as a path.

    However many parts of a compound are shared it is one word, and a single part is none: `js` is not `js-yaml`.
    """
    found = [word for word in words if word <= shared or len(word & shared) >= 2]
    return len(found) >= (2 if any(len(word) > 1 for word in found) else 3)


def _forms_in_lesson(asked: Iterable[str], document: Document, corpus: Corpus) -> list[str]:
    """The terms of the lesson itself, and not of its evidence, that stand for any of `asked`."""
    own = document.lesson_terms()
    return [form for term in asked for form, _ in corpus.forms(term) if form in own]


def _shared_terms(number: int, scores: Scores) -> list[str]:
    """The query's terms that counted for a lesson, the weightiest first; the telling ones alone, if any are."""
    gains = scores.gains[number]
    shared = sorted(gains, key=lambda term: -gains[term])
    return _telling(shared, scores) or shared


def _why(entry: Entry, shared: Sequence[str], question: Question, corpus: Corpus) -> str:
    """Say why a lesson matched, naming only words that it has."""
    own = entry.document.lesson_terms()
    if same := [term for term in shared if term in own]:
        return f"shares {_spelled(same, entry, question)}"
    if alike := _forms_in_lesson(shared, entry.document, corpus):
        return f"mentions {_spelled(alike, entry, question)}"
    return "it came from a similar task or error"


def _spelled(wanted: Sequence[str], entry: Entry, question: Question) -> str:
    """Return terms as the lesson spells them, but in the query's case where that has the same word."""
    runs = text_of(entry.lesson).split()
    found = (_spelling(term, runs) for term in wanted[:_NAMED_WORDS])
    return ", ".join(dict.fromkeys(question.spellings.get(word.lower(), word) for word in found))


def _spelling(term: str, runs: Sequence[str]) -> str:
    """The first word that gives `term`. Most start as it does, so those are tried before the rest are stemmed."""
    start = term[:3]
    likely = (run for run in runs if start in run.casefold())
    return next((word for run in chain(likely, runs) for word in words(run) if term in terms(word)), term)
