"""What a person typed into a search, and where a text holds it."""

import re
from functools import cached_property, lru_cache

from attrs import frozen

from beacon_core.text.cleaning import one_line, plain
from beacon_core.traces.fulltext import normalised

MAX_TERMS = 64
_TERM = re.compile(r'(?<!\S)["“]([^"“”]*)["”](?!\S)|(\S+)')
_PIECE = re.compile(r"([^\W_]+)")
_NUMBER = re.compile(r"(?<![^\W_])\d[^\W_]*")
# Of the scripts that put spaces between words. In the others, a word can start anywhere.
_LETTER = "[0-9A-Za-z\u00c0-\u052f]"
_FEWEST_WORDS = 3
_SHORT = 3
"""Among other terms, one of this length counts only as a whole word: `not` is not in `notes`."""

Span = tuple[int, int]


@frozen
class Term:
    text: str
    """A word, or the words between a pair of quotes, in lower case."""
    quoted: bool = False


@frozen(slots=False)
class Query:
    terms: tuple[Term, ...]

    @property
    def phrase(self) -> Term:
        """All of the terms, one after another."""
        return Term(" ".join(each.text for each in self.terms), self.terms[-1].quoted)

    def without_numbers(self) -> str:
        """Return the words between its numbers as quoted phrases; "" if it has no number, or little else."""
        runs = [_PIECE.findall(each) for each in _NUMBER.split(self.phrase.text)]
        if len(runs) == 1 or sum(map(len, runs)) < _FEWEST_WORDS:
            return ""
        return " ".join(f'"{" ".join(words)}"' for words in runs if words)

    def held_by(self, text: str) -> frozenset[str]:
        """Return the terms that `text` holds."""
        folded = fold(text)
        return frozenset(
            term for term, pattern in self._patterns.items() if _clue(term) in folded and pattern.search(folded)
        )

    def is_phrase_in(self, text: str) -> bool:
        return bool(self._phrase_pattern.search(fold(text)))

    def spans(self, text: str) -> list[Span]:
        """Return what to highlight, in order: the whole phrase if `text` has it, and otherwise each term."""
        if not self.terms:
            return []
        found = [each.span() for each in self._phrase_pattern.finditer(text)]
        return found or [each.span() for each in self._any_pattern.finditer(text)]

    def excerpt(self, text: str, width: int) -> str:
        """Return on one line the part of `text` that holds the most terms."""
        if not (spans := self.spans(text)):
            spans = self.spans(text := normalised(text))
        spans = spans[:200]

        def terms_after(span: Span) -> int:
            near = {text[start:end].lower() for start, end in spans if span[0] <= start < span[0] + width * 3 // 4}
            return sum(map(len, near))

        first = max(spans, key=terms_after, default=(0, 0))[0]
        line_start = text.rfind("\n", 0, first) + 1
        if first - line_start <= width // 3:
            return one_line(text[line_start : line_start + 4 * width], width)
        start = text.find(" ", first - width // 4, first) + 1 or first
        return one_line("…" + text[start : start + 4 * width], width)

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        if len(self.terms) == 1:
            return {self.terms[0].text: self._phrase_pattern}
        return {
            each.text: re.compile(_source(each.text, whole=each.quoted or len(each.text) <= _SHORT), re.IGNORECASE)
            for each in self.terms
        }

    @cached_property
    def _any_pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self._patterns, key=len, reverse=True)
        return re.compile("|".join(self._patterns[each].pattern for each in longest_first), re.IGNORECASE)

    @cached_property
    def _phrase_pattern(self) -> re.Pattern[str]:
        phrase = self.phrase
        is_one_word = len(self.terms) == 1 and not phrase.quoted
        return re.compile(_source(phrase.text, whole=phrase.quoted, anywhere=is_one_word), re.IGNORECASE)


@lru_cache(8)
def parse(text: str) -> Query:
    """Return the first `MAX_TERMS` words and quoted phrases. A quote that has no partner is part of its word."""
    found = _TERM.findall(fold(plain(text)))
    terms = [Term(word) if word else Term(" ".join(quoted.split()), quoted=True) for quoted, word in found]
    return Query(tuple(each for each in terms if each.text)[:MAX_TERMS])


def fold(text: str) -> str:
    return normalised(text).lower()


def _source(text: str, *, whole: bool, anywhere: bool = False) -> str:
    """Return a regular expression for `text` that, as the full-text table does, takes any punctuation for any other.

    Unless it must be `whole`, it matches the start of a word and takes in the rest. `anywhere` allows the middle too.
    """
    lead, *parts = _PIECE.split(text)
    if not parts:
        return re.escape(text)
    pieces, tail = parts[::2], parts[-1]
    source = r"[\W_]+".join(map(re.escape, pieces))
    if re.match(_LETTER, pieces[0]) and not anywhere:
        source = f"(?<!{_LETTER}){source}"
    if re.match(_LETTER, pieces[-1][-1]):
        source += f"(?!{_LETTER})" if whole else f"{_LETTER}*"
    return _optional(lead) + source + _optional(tail)


def _optional(punctuation: str) -> str:
    return f"(?:{re.escape(punctuation)})?" if punctuation else ""


@lru_cache(256)
def _clue(term: str) -> str:
    """Return a piece that any text with this term has. Looking for it is far quicker than the pattern."""
    return max(_PIECE.findall(term), key=len, default=term)
