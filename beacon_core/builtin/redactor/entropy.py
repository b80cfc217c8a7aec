"""Random tokens that have neither a label nor a known prefix."""

import re

from beacon_core.builtin.redactor.rule import Rule, Span

_SHORTEST = 20
_SAMPLE = 512
_CHARACTER = r"[A-Za-z0-9+/_-]"
# Neighbours that are common in random text, and rare in words, camel case and hexadecimal.
_ODD = r"(?:[0-9][g-zG-Z]|[g-zG-Z][0-9]|[a-z][A-Z][A-Z0-9]|[A-Z][a-z][A-Z0-9])"
_THREE_ODD = rf"{_ODD}{_CHARACTER}*{_ODD}{_CHARACTER}*{_ODD}"
_PUBLIC_BLOCK = (
    r"-----BEGIN [A-Z ]*(?:CERTIFICATE|PUBLIC KEY|SIGNATURE|REQUEST)[A-Z ]*-----[A-Za-z0-9+/=\s\\]*"
)

_PUBLIC_ID = re.compile(
    r"(?:(?:srv|mcp)?toolu|call|ses|msg|prt|req|resp|rs|fc|ctc|ws|run|step|thread|asst|file|batch|chatcmpl"
    r"|cmpl|gen|org|proj|user|session|tooluse|evt|cus|ch|pi|pm|sub|price|prod|acct|txn|dpl|prj|pk"
    r"|sha\d+|md5|[A-Z]{1,4}(?=_kw))[_-]|_+[ZR][A-Z0-9]|0[0-9A-HJKMNP-TV-Z]{25}$|AAAA[BCE]"
)
_PUBLIC_CONTEXT = re.compile(
    r"(?:\bh1:|base64,|[\w.]\\+(?![nrt])|(?:sha-?\d+|md5|checksum|integrity|digest|hash|etag|fingerprint"
    r"|(?:\b|_)id|(?-i:[a-z]I[dD])|pub(?:lic)?[_ -]?key)[\\\"']*[:=] ?[\\\"']*)\Z",
    re.IGNORECASE,
)
_FOLDER = re.compile(r"(?:^|/)(?:[a-z_-]{3,}|[A-Z][a-z]{3,})/|/[a-z_-]{5,}$")
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{0,4}\b")
_PREFIX = re.compile(r"(?:[-_+]*+(?:[a-z]{2,12}|[A-Z][a-z]{3,12})[-_](?=.{20}))*")
_SEPARATORS = re.compile(r"[-_+/=]+")
_HEX = re.compile(r"(?:0x)?[0-9a-f]*|[0-9A-F]*|[0-9TZ]*")
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])|\d{4,}")
_SAYABLE = re.compile(r"(?:[^aeiouy]{0,3}[aeiouy]{1,2}(?![aeiou]))+[^aeiouy]{0,4}|\d+")
_UNSAYABLE = re.compile(r"q[^ul]|[jvz][^aeiouys]|[^aeiounbd]j|[^aeiount][xz]")
_RUNS = re.compile(r"[A-Z]+|[a-z]+|\d+")


def is_random(token: str, shortest: int = _SHORTEST) -> bool:
    """Whether `token` is mostly not words, numbers or hexadecimal, and changes character class often."""
    pieces = _SEPARATORS.split(token[:_SAMPLE])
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
    return bool(_SAYABLE.fullmatch(word[:24])) and not _UNSAYABLE.search(word)


def _read(text: str, start: int, end: int) -> list[Span]:
    if end - start < _SHORTEST or text.startswith("-----BEGIN", start):
        return []
    if start and text[start - 1] == "\\" and text[start] in "nrt":
        start += 1
    elif start and text[start - 1] == "%":
        start += 2
    token = text[start : min(end, start + _SAMPLE)]
    if (
        _PUBLIC_ID.match(token)
        or ("+" not in token and not token.endswith("=") and _FOLDER.search(token))
        or _EXTENSION.match(text, end)
    ):
        return []
    prefix = found.end() if (found := _PREFIX.match(token)) else 0
    if not is_random(token[prefix:]) or _PUBLIC_CONTEXT.search(text, max(start - 24, 0), start):
        return []
    return [(start + prefix, end)]


RULES = (
    Rule(
        pattern=rf"{_PUBLIC_BLOCK}|{_CHARACTER}*{_THREE_ODD}{_CHARACTER}*={{0,2}}",
        gate=_THREE_ODD,
        read=_read,
    ),
)
