"""Text as search terms."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, groupby

from beacon_core.text.regex import lazy

# Scripts that are written without spaces between words: kana, Han, Hangul and Thai.
_UNSPACED_RANGES = (
    ("\u3040", "\u30ff"),
    ("\u3400", "\u4dbf"),
    ("\u4e00", "\u9fff"),
    ("\uf900", "\ufaff"),
    ("\uac00", "\ud7af"),
    ("\u0e00", "\u0e7f"),
)
UNSPACED = lazy(f"([{''.join(map('-'.join, _UNSPACED_RANGES))}])")
_WORD = re.compile(r"\w+(?:[-.]\w+)*")
_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W_A-Z\d]+\d*|[A-Z]\d*|\d+")
# English function words.
_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could
    d did didn do does doesn doing don each for from had has hasn have having he her here him his how i if in
    into is isn it its just ll m me more most my no nor not now of on once only or other our own please re s
    same she should so some such t than that the their them then there these they this those through to too
    us ve very was wasn we were what when where which while who why will with won would you your""".split()  # noqa: SIM905
)
_local = threading.local()


def terms(text: str) -> list[str]:
    """Return stemmed words. An identifier gives its parts and itself; CJK text gives overlapping pairs."""
    return list(chain.from_iterable(map(_run_terms, text.split())))


def words(text: str) -> Iterator[str]:
    """Yield the words, identifiers and pairs of CJK characters that `terms` are made from."""
    if text.isascii():
        yield from _WORD.findall(text)
        return
    for unspaced, characters in groupby(unicodedata.normalize("NFKC", text), _is_unspaced_character):
        run = "".join(characters)
        if unspaced:
            yield from (run[start : start + 2] for start in range(max(len(run) - 1, 1)))
        else:
            yield from _WORD.findall(run)


def stems(plain_words: Sequence[str]) -> list[str]:
    """Return the stems of lower-case words that need no splitting."""
    if not hasattr(_local, "stemmer"):  # A stemmer must not be shared between threads.
        import Stemmer

        _local.stemmer = Stemmer.Stemmer("english", 0)  # Its own cache is slower than stemming.
    found: list[str] = _local.stemmer.stemWords(plain_words)
    return found


@cache
def terms_version() -> str:
    """Return the version that stored terms must have. Raise its number whenever `terms` gives other results."""
    import Stemmer

    return f"1+{Stemmer.version()}"


def is_unspaced(word: str) -> bool:
    return not word.isascii() and any(map(_is_unspaced_character, word))


@lru_cache(65536)
def _run_terms(run: str) -> tuple[str, ...]:
    return tuple(chain.from_iterable(map(_word_terms, words(run))))


@lru_cache(65536)
def _word_terms(word: str) -> tuple[str, ...]:
    if is_unspaced(word):
        return (word,)
    parts = [part.casefold() for part in _PART.findall(word)]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(stems([part for part in parts if part not in _STOP_WORDS] + whole))


@lru_cache(65536)
def _is_unspaced_character(character: str) -> bool:
    """Test one character without `UNSPACED`, which takes milliseconds to compile."""
    return any(first <= character <= last for first, last in _UNSPACED_RANGES)
