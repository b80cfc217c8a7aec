"""Telling a random token from a name."""

from beacon_core.text.regex import lazy

SHORTEST = 20
SAMPLE = 512
"""How much of a token is looked at."""

_SEPARATORS = lazy(r"[-_+/=]+")
_HEX = lazy(r"(?:0x)?[0-9a-f]*|[0-9A-F]*|[0-9TZ]*")
_WORDS = lazy(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])|\d{4,}")
_SAYABLE = lazy(r"[^aeiouy]{0,3}(?:[aeiouy]{1,2}(?![aeiou])[^aeiouy]{0,4})+|\d+")
_UNSAYABLE = lazy(r"q[^ul]|[jvz][^aeiouys]|[^aeiounbd]j|[^aeiount][xz]")
_RUNS = lazy(r"[A-Z]+|[a-z]+|\d+")


def is_random(token: str, shortest: int = SHORTEST) -> bool:
    """Whether `token` is mostly not words, numbers or hexadecimal, and changes character class often."""
    pieces = _SEPARATORS.split(token[:SAMPLE])
    rest = [piece for piece in pieces if not _HEX.fullmatch(piece)]
    joined = "-".join(rest)
    mixed_case = not (joined.islower() or joined.isupper())
    if not mixed_case:
        joined = max(rest, key=len)
    if len(joined) < shortest * 0.8 or max(map(len, rest)) < (7 if mixed_case else shortest):
        return False
    worded = sum(len(word) for word in _WORDS.findall(joined) if _is_word(word.lower()))
    changes = len(_RUNS.findall(joined)) / len(joined)
    return worded < len(joined) * 0.5 and changes >= (0.33 if mixed_case else 0.18) and len(set(joined)) >= 10


def _is_word(word: str) -> bool:
    return bool(_SAYABLE.fullmatch(word[:16])) and not _UNSAYABLE.search(word)
