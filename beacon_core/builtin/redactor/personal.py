"""E-mail addresses and private IP addresses."""

from ipaddress import IPv4Address, IPv4Network, IPv6Address

from beacon_core.builtin.redactor.rule import WORD_START, Rule, Span
from beacon_core.toolkit.text import lazy

_PRIVATE = tuple(map(IPv4Network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "100.64.0.0/10")))
_FIRST_OCTET = "(?:10|172|192|169|100)"
# Unlike most words, an address also starts after an underscore, and where an encoded URL has its host.
_START = rf"(?:{WORD_START}|%2[Ff]|%40|_)"
_SEPARATOR = lazy(r"(?:\\[nrt]|\\u00..|%..|_)?")
_AT = lazy("@|%(?:25)?40")
_DASHED = lazy(r"\d+-\d+-\d+-\d+")
_VERSION_BEFORE = lazy(r"(?i)(?:version|ver|build|release)[\"']?[ :=_]{1,3}[\"']?\Z|(?:[=~<>]=|\d\.)\Z")
_VERSION_AFTER = lazy(
    r"[^\W_]|_(?:x86|x64|amd64|arm64|all)|\.\d\b|\.\d+\.\d|-(?:rc|alpha|beta|dev|\d{1,2}[a-z])|\.(?:post|dev|tar|zip|jar|whl)"
)
_ESCAPE = lazy(r"\\[nrt]|\\u[0-9a-f]{4}")
_PACKAGE_VERSION = lazy(r"v?\d+\.\d")
_CALL_OR_REMOTE = lazy(r"\(|:[\w.-]{1,80}/[\w./-]{1,200}\.git\b")
_FILE_TYPES = frozenset(
    "png jpg jpeg gif svg webp js ts tsx jsx css json yaml yml txt tgz patch service socket timer".split()  # noqa: SIM905
)


def _skip_escape(text: str, start: int) -> int:
    """The letters of an escape, such as the `n` of a newline's, are not part of what follows."""
    found = _ESCAPE.match(text, max(start - 1, 0))
    return found.end() if found else start


def _read_email(text: str, start: int, end: int) -> list[Span]:
    start = _skip_escape(text, start)
    *users, host = _AT.split(text[start:end])
    user = "@".join(users)
    # An encoded URL's path, such as `%2F%40scope`, has no user.
    if user.lower().endswith(("%2f", "%2fgit")):
        return []
    if user in ("git", "hg", "") or host.rpartition(".")[2] in _FILE_TYPES or text.endswith("://", 0, start):
        return []
    return [] if _PACKAGE_VERSION.match(host) or _CALL_OR_REMOTE.match(text, end) else [(start, end)]


def _skip_separator(text: str, start: int) -> int:
    found = _SEPARATOR.match(text, start)
    return found.end() if found else start


def _is_private(address: str) -> bool:
    try:
        parsed = IPv4Address(address)
    except ValueError:
        return False
    return any(parsed in network for network in _PRIVATE)


def _read_ipv4(text: str, start: int, end: int) -> list[Span]:
    start = _skip_separator(text, start)
    if _VERSION_BEFORE.search(text, max(start - 12, 0), start) or _VERSION_AFTER.match(text, end, end + 12):
        return []
    return [(start, end)] if _is_private(text[start:end]) else []


def _read_host_name(text: str, start: int, end: int) -> list[Span]:
    found = _DASHED.search(text, _skip_separator(text, start), end)
    return [found.span()] if found and _is_private(found[0].replace("-", ".")) else []


def _read_ipv6(text: str, start: int, end: int) -> list[Span]:
    start = _skip_separator(text, start)
    end -= text.endswith(":", start, end) and not text.endswith("::", start, end)
    try:
        IPv6Address(text[start:end])
    except ValueError:
        return []
    return [(start, end)]


RULES = (
    Rule(
        pattern=rf"\w[\w.%+-]*(?:'[\w.+-]+)?(?:{_AT.pattern})(?:[A-Za-z0-9-]+\.)+[A-Za-z]{{2,}}\b",
        gate=rf"(?:{_AT.pattern})[A-Za-z0-9-]+\.",
        read=_read_email,
    ),
    Rule(pattern=rf"{_START}{_FIRST_OCTET}\.\d{{1,3}}\.\d{{1,3}}\.\d+", read=_read_ipv4),
    # Dates and times have dashes too, so only `ip-` or a host name's domain makes these an address.
    Rule(pattern=rf"{_START}ip-{_FIRST_OCTET}(?:-\d+){{3}}", read=_read_host_name),
    Rule(
        pattern=rf"{_START}{_FIRST_OCTET}(?:-\d+){{3}}(?:\.[a-z][a-z0-9-]*)*\.(?:internal|local|pod|nip\.io|sslip\.io)\b",
        read=_read_host_name,
    ),
    # Unique local and link-local addresses.
    Rule(
        pattern=rf"{_START}(?i:(?:f[cd][0-9a-f]|fe[89ab])[0-9a-f]:[0-9a-f:]+)",
        read=_read_ipv6,
    ),
)
