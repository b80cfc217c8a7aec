"""Random tokens that have neither a label nor a known prefix."""

import re

from beacon_core.builtin.redactor.randomness import SAMPLE, SHORTEST, is_random
from beacon_core.builtin.redactor.rule import Rule, Span
from beacon_core.builtin.redactor.shapes import KEY_PREFIX
from beacon_core.toolkit.text import lazy

_CHARACTER = r"[A-Za-z0-9+/_-]"
# Neighbours that are common in random text, and rare in words, camel case and hexadecimal.
_ODD = r"(?:[0-9][g-zG-Z]|[g-zG-Z][0-9]|[a-z][A-Z][A-Z0-9]|[A-Z][a-z][A-Z0-9])"
_THREE_ODD = rf"{_ODD}{_CHARACTER}*{_ODD}{_CHARACTER}*{_ODD}"
_PUBLIC_BLOCK = r"-{5}BEGIN [A-Z ]*(?:CERTIFICATE|PUBLIC KEY|SIGNATURE|REQUEST)[A-Z ]*-{5}[A-Za-z0-9+/=\s\\]*"

_PUBLIC_ID = lazy(
    r"(?:[a-z]+_)?(?:(?:srv|mcp)?toolu|call|ses|cse|msg|prt)_|(?:call|req|resp|rs|fc|ctc|ws|run|step|thread|asst|file|batch|chatcmpl"
    r"|cmpl|gen|env|org|proj|user|session|tooluse|evt|cus|ch|pi|pm|sub|price|prod|acct|txn|dpl|prj|pk"
    r"|sha\d+|md5|[A-Z]{1,4}(?=_kw))[_-]|_+[ZR][A-Z0-9]|0[0-9A-HJKMNP-TV-Z]{25}$|AAAA[BCE]"
)
_PUBLIC_CONTEXT = lazy(
    r"(?:\bh1:|base64,|[\w.]\\+|(?:sha-?\d+|md5|checksum|integrity|digest|hash|etag|nonce|fingerprint"
    r"|(?:\b|_)id|(?-i:[a-z]I[dD])|pub(?:lic)?[_ -]?key)[\\\"']*[:=] ?(?:W/)?[\\\"']*)\Z",
    re.IGNORECASE,
)
_FOLDER = lazy(r"(?:^|/)(?:[a-z_-]{3,}|[A-Z][a-z]{3,})/|/[a-z_-]{5,}$")
# No alphabet of tokens has both a slash and a dash, and models are named so: `Acme/LFM2-ColBERT-350M`.
_OWNER_AND_NAME = lazy(r"(?=.*[-_])(?:[^-_/+]{1,12}[-_])*[^-_/+]{1,12}/(?:[^-_/+]{1,12}[-_])*[^-_/+]{1,12}")
_ESCAPE = lazy(r"\\[nrt]|\\u[0-9a-f]{4}|\\x[0-9a-f]{2}|%[0-9A-F]{2}")
_EXTENSION = lazy(r"\.[a-z][a-z0-9]{0,4}\b")
_PREFIX = lazy(r"(?:[-_+]*+(?:[a-z]{2,12}|[A-Z][a-z]{3,12})[-_](?=.{20}))*")


def _read(text: str, start: int, end: int) -> list[Span]:
    if end - start < SHORTEST or text.startswith("BEGIN ", start + 5):
        return []
    if start and (escape := _ESCAPE.match(text, start - 1, end)):
        start = escape.end()
    token = text[start : min(end, start + SAMPLE)]
    if (
        _PUBLIC_ID.match(token)
        or ("+" not in token and not token.endswith("=") and _FOLDER.search(token))
        or token.count("/") > max(len(token) / 11, 4)
        or _EXTENSION.match(text, end)
        or _OWNER_AND_NAME.fullmatch(token)
        or _is_list_of_options(text, start, end)
    ):
        return []
    prefix = found.end() if (found := KEY_PREFIX.match(token) or _PREFIX.match(token)) else 0
    if not is_random(token[prefix:]) or _PUBLIC_CONTEXT.search(text, max(start - 24, 0), start):
        return []
    return [(start + prefix, end)]


def _is_list_of_options(text: str, start: int, end: int) -> bool:
    """Whether it is a list of flags, as in `usage: grep [-abcdDEFGHhIi]`."""
    return text.startswith("[-", start - 1) and text.startswith("]", end) and len(set(text[start:end])) == end - start


RULES = (
    Rule(
        pattern=rf"{_PUBLIC_BLOCK}|{_CHARACTER}*{_THREE_ODD}{_CHARACTER}*={{0,2}}",
        gate=_THREE_ODD,
        read=_read,
    ),
)
