"""Telling a random token from a word or a name."""

from beacon_core.toolkit.text import lazy

SHORTEST = 20
SAMPLE = 512
"""How much of a token is looked at."""

_SEPARATORS = lazy(r"[-_+/=]+")
_HEX = lazy(r"(?:0x)?[0-9a-f]*|[0-9A-F]*|[0-9TZ]*")
_WORDS = lazy(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])|\d{4,}")
_SAYABLE = lazy(r"[^aeiouy]{0,3}(?:(?:[ieu]ou|eau|ueu|uie|[aeiouy]{1,2})(?![aeiou])[^aeiouy]{0,4})+|\d+")
_UNSAYABLE = lazy(r"q[^ul]|[jvz][^aeiouys]|[^aeiounbd]j|[^aeiount][xz]")
_HUMPS = lazy(r"[A-Z][a-z]{2,}|^[a-z]{2,}|(?:A[nst]|By|Do|I[dfnst]|No|O[fknr]|To|Up)(?![a-z])")
_RUNS = lazy(r"[A-Z]+|[a-z]+|\d+")
_NAME = lazy(r"[A-Za-z_-]+")
_NAME_PARTS = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LONGEST_WORD = 14
_LONGEST_ABBREVIATION = 4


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
    if worded >= len(joined) * 0.5 or changes < (0.33 if mixed_case else 0.18) or len(set(joined)) < 10:
        return False
    return not (mixed_case and _is_camel_case(joined))


def _is_camel_case(token: str) -> bool:
    """A name such as `goToFileByPath`, whose words are so short that its case changes as often as a token's."""
    return sum(len(hump) for hump in _HUMPS.findall(token) if _is_word(hump.lower())) >= len(token) * 0.7


def is_plain(text: str) -> bool:
    """A word, or a name of a few, which is likely to mean something else as well. A passphrase has more."""
    if len(text) > 3 * _LONGEST_WORD or not _NAME.fullmatch(text):
        return False
    words = words_of(text)
    return len(words) <= (2 if "-" in text else 3) and all(
        len(word) <= _LONGEST_ABBREVIATION or (len(word) <= _LONGEST_WORD and _is_word(word)) for word in words
    )


def words_of(name: str) -> list[str]:
    """Return a name's words in lower case, however it joins them."""
    return [word.lower() for word in _NAME_PARTS.findall(name)]


def _is_word(word: str) -> bool:
    return bool(_SAYABLE.fullmatch(word[:16])) and not _UNSAYABLE.search(word)
