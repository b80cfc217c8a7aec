"""Credentials in URLs, connection strings and HTTP headers."""

import re
from urllib.parse import unquote

from beacon_core.builtin.redactor.randomness import is_random
from beacon_core.builtin.redactor.rule import QUOTE, WORD_START, Rule, Span
from beacon_core.builtin.redactor.values import (
    is_code,
    is_literal,
    is_opaque,
    is_placeholder,
    is_words,
    read_value,
)
from beacon_core.toolkit.text import lazy

_USER = r"""[^\s:/"'`<>\\]"""
# People paste passwords into URLs unescaped, so one may hold `@`, `#`, `?` and even `/`.
_AUTHORITY = lazy(
    rf"""(?P<user>{_USER}*)(?::(?P<password>(?!\d{{1,5}}[/?,])[^\s"`/]*|(?!\d{{1,5}}[/?,]|/)[^\s"`@]*))?@"""
    r"(?=[\w\[$<{/])"
)
_AUTHORITY_REACH = 2048
_STAND_INS = frozenset(("password", "pass", "passwd", "pwd", "token", "x-oauth-basic"))
_COOKIES = lazy(r"""(?:[^\n"'`\\]|(?<==)\\*"[^\s"]*")*+""")
_COOKIE = lazy(r"""[\w.%\[\]-]{1,80}=\\*"?([^\s;"'`\\]{1,200})""")
_PARAMETERS = lazy(r"""(?:[\w-]{1,40}=(?:\\*"[^"\n]*+"|[^\s,"'\\]++)(?:, ?)?)++""")
_MORE_PATH = lazy(r"[/.]\w")


def _read_url(text: str, start: int, end: int) -> list[Span]:
    start = end - len(text[start + 1 : end].lstrip("\\/"))
    if not (found := _AUTHORITY.match(text, start, min(end + 1, start + _AUTHORITY_REACH))):
        return []
    user, password = found["user"], found["password"] or ""
    token = unquote(user).replace(".", "-")
    spans = [found.span("user")] if "@" not in token and (is_opaque(token) or is_random(token, 12)) else []
    if password.lower() not in _STAND_INS and not is_placeholder(password):
        spans.append(found.span("password"))
    return spans


def _read_dsn(text: str, start: int, end: int) -> list[Span]:
    """Go's MySQL form, `user:password@tcp(host)`, and Oracle's, `thin:user/password@host`."""
    found = text[start:end]
    start += found.index("/" if found.startswith(":thin:") else ":") + 1
    end = text.rindex("@", start, end)
    return [] if is_placeholder(text[start:end]) or text[start:end] in _STAND_INS else [(start, end)]


def _read_bearer(text: str, start: int, end: int) -> list[Span]:
    value = read_value(text, end)
    sample = value.sample
    if len(sample) < 8 or not is_literal(sample) or is_code(sample, "") or not re.match(r"[\w.~+/=|-]{8}", sample):
        return []
    worded = is_words(sample.replace("/", "-")) and len(sample) < 20
    return [] if worded else [value.extent(text)]


def _read_cookies(text: str, start: int, end: int) -> list[Span]:
    if text[start:end].lower().rstrip() == "cookie,":  # A parameter, and then the next.
        return []
    first = _COOKIE.match(text, end)
    if not first or is_placeholder(first[1]) or not (found := _COOKIES.match(text, end)):
        return []
    return [(end, end + len(found[0].rstrip()))]


def _read_parameters(text: str, start: int, end: int) -> list[Span]:
    found = _PARAMETERS.match(text, end)
    return [found.span()] if found else []


def _read_path_key(text: str, start: int, end: int) -> list[Span]:
    """An endpoint whose last folder is its key, as `https://host/v3/KEY` is."""
    start = text.rindex("/", start, end) + 1
    key = text[start:end]
    is_last = not _MORE_PATH.match(text, end)
    return [(start, end)] if is_last and (is_opaque(key) or is_random(key.replace("_", "-"))) else []


def _read_query_key(text: str, start: int, end: int) -> list[Span]:
    value = read_value(text, end, in_query=True)
    return [value.extent(text)] if is_opaque(value.sample) else []


_HOST = r"(?:https?|wss?)://[\w.:-]+"
_HEADER_JOINT = rf"(?:{QUOTE}\]?)? ?[:=,] ?\[?{QUOTE}?"

RULES = (
    Rule(pattern=rf"{_HOST}(?:/[a-z-]+)?/v\d/[\w-]{{20,}}", gate=r"/v\d/[\w-]{12}", read=_read_path_key, labelled=True),
    Rule(
        pattern=rf"(?i)(?:[_-]ur[li]|rpc|endpoint){QUOTE}? ?[:= ] ?{QUOTE}?{_HOST}(?:/[\w-]+)?/[\w-]{{20,}}",
        gate=rf"(?i)(?:[_-]ur[li]|rpc|endpoint){QUOTE}? ?[:= ] ?{QUOTE}?(?:http|ws)",
        read=_read_path_key,
        labelled=True,
    ),
    Rule(pattern=r"(?i)[?&;]app_?id=", read=_read_query_key, labelled=True),
    Rule(pattern=r""":(?://|\\+/\\+/)(?:[^\s"`/]*|[^\s"`/:]*:[^\s"`@:]*)@""", read=_read_url, labelled=True),
    Rule(pattern=r"""\w:[^\s"'`]+@(?:tcp|unix)\(""", gate=r"@(?:tcp|unix)\(", read=_read_dsn, labelled=True),
    Rule(pattern=r""":thin:\w+/[^\s"'`]+@""", gate=":thin:", read=_read_dsn, labelled=True),
    Rule(pattern=rf"(?i){WORD_START}bearer(?: +|%20)", read=_read_bearer, labelled=True),
    Rule(pattern=rf"(?i)cookie(?:{_HEADER_JOINT}| {QUOTE}?)", read=_read_cookies, labelled=True),
    Rule(
        pattern=rf"(?i)authorization{_HEADER_JOINT}(?:digest|oauth|aws4-hmac-sha256|signature) ",
        read=_read_parameters,
    ),
)
