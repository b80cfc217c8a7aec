"""Whether instruction files already say what a draft does, and what else they say on its subject."""

import re
from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from beacon_core.memory.repository.intent import NEGATION, intent_of
from beacon_core.memory.repository.passages import MASK, SPAN, Passage, masked
from beacon_core.model.pattern import Pattern
from beacon_core.text.regex import lazy
from beacon_core.text.terms import terms

# How any advice is put, whatever it is about.
_FRAME = "run use call pass set create start keep heed rule writing work done ask try always possible"
_ASIDE = lazy(r", (?:not|without)\b|: ")
_WORDS_NEEDED = 0.75
"""Of a title that names no command or path."""


@frozen
class Statement:
    file: str
    passage: Passage
    text: str
    """On one line, with what introduces it if it is code."""
    terms: frozenset[str]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.passage.line}"


def statements(file: str, passages: Iterable[Passage]) -> Iterator[Statement]:
    for passage in passages:
        text = " ".join(f"{passage.lead if passage.language is not None else ''} {passage.text}".split())
        context = f"{passage.lead} {' '.join(passage.headings[-1:])}" if "`" in text or passage.language else ""
        yield Statement(file, passage, text, frozenset(terms(f"{context} {text}")))


def stating(pattern: Pattern, among: Sequence[Statement]) -> Statement | None:
    """The first that gives the advice of the pattern's draft. To name its command or path is not enough."""
    claims = list(_claims(pattern.draft.title)) if pattern.draft else []
    return next((each for claim in claims for each in among if claim.is_made_by(each)), None)


def bearing_on(pattern: Pattern, among: Sequence[Statement]) -> list[Statement]:
    """Return the statements that name a pattern's subject, or what its title names, most names first."""
    title = pattern.draft.title if pattern.draft else pattern.label
    names = {name for name in (pattern.subject, *_names(title)) if len(name) > 2}
    scored = [(sum(_mentions(each, name) for name in names if name in each.passage.text), each) for each in among]
    return [each for score, each in sorted(scored, key=lambda pair: -pair[0]) if score]


@frozen
class _Claim:
    names: tuple[tuple[str, ...], ...]
    """Each with its alternatives."""
    terms: frozenset[str]
    negative: bool

    def is_made_by(self, statement: Statement) -> bool:
        shared = len(self.terms & statement.terms)
        if not self.names:
            enough = shared > 1 and shared >= _WORDS_NEEDED * len(self.terms)
            return enough and statement.passage.language is None and self._agrees(statement, "")
        named = [next((name for name in group if _mentions(statement, name)), "") for group in self.names]
        enough = all(named) and (len(named) > 1 or 2 * shared >= len(self.terms))
        return enough and self._agrees(statement, named[0])

    def _agrees(self, statement: Statement, name: str) -> bool:
        passage = statement.passage
        start = passage.text.find(name)
        warns = bool(name) and start >= 0 and intent_of(passage, start, start + len(name)).warns
        if self.negative:
            return warns or bool(NEGATION.search(statement.text))
        return not warns if name else not NEGATION.match(passage.text.lstrip("*_"))


def _claims(title: str) -> Iterator[_Claim]:
    """Its first clause, and any other that says what to use."""
    prose, frame = masked(title), frozenset(terms(_FRAME))
    cuts = list(_ASIDE.finditer(prose))
    for start, end in zip((0, *(each.end() for each in cuts)), (*(each.start() for each in cuts), None), strict=True):
        if start and not prose.startswith(f"use {MASK}", start):
            continue
        clause, words = title[start:end], prose[start:end]
        groups = (_names(clause[slice(*each.span())]) for each in re.finditer(f"{MASK}+(?: or {MASK}+)*", words))
        plain_words = frozenset(terms(words.replace(MASK, " "))) - frame
        yield _Claim(tuple(groups), plain_words, bool(NEGATION.search(words)))


def _names(text: str) -> tuple[str, ...]:
    return tuple(each[0].strip("` ") for each in SPAN.finditer(text))


def _mentions(statement: Statement, name: str) -> bool:
    """Whether a statement holds a name. One that is a plain word counts only as code."""
    name = name.rstrip("/")
    if not name or name not in statement.text:
        return False
    is_prose = name.isalpha() and statement.passage.language is None and "lint" not in statement.text.lower()
    text = " ".join(_names(statement.text)) if is_prose else statement.text
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-]|[.:]\w)", text))
