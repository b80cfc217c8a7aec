"""Text as search terms."""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain

from beacon_core.text.regex import lazy

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uac00-\ud7af\u0e00-\u0e7f"
"""Scripts that are written without spaces between words."""
UNSPACED = lazy(f"([{CJK}])")
_TOKEN = lazy(rf"([{CJK}]+)|[^\W{CJK}]+(?:[-.][^\W{CJK}]+)*")
# The same for ASCII text, since a class with those ranges takes milliseconds to compile.
_ASCII_TOKEN = re.compile(r"()\w+(?:[-.]\w+)*")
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
    """Stemmed words. An identifier gives its parts and itself; CJK text gives overlapping pairs."""
    return list(chain.from_iterable(map(_run_terms, text.split())))


@lru_cache(65536)
def _run_terms(text: str) -> tuple[str, ...]:
    found: list[str] = []
    pattern = _ASCII_TOKEN if text.isascii() else _TOKEN
    for token in pattern.finditer(unicodedata.normalize("NFKC", text)):
        if run := token[1]:
            found += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        else:
            found += _word_terms(token[0])
    return tuple(found)


@lru_cache(65536)
def _word_terms(word: str) -> tuple[str, ...]:
    if not hasattr(_local, "stemmer"):  # A stemmer must not be shared between threads.
        import Stemmer

        _local.stemmer = Stemmer.Stemmer("english")
    parts = [part.casefold() for part in _PART.findall(word)]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(_local.stemmer.stemWords([part for part in parts if part not in _STOP_WORDS] + whole))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(UNSPACED.search(word))
