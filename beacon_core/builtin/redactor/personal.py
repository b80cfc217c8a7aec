"""E-mail addresses and private IP addresses."""

import re
from ipaddress import IPv4Address, IPv4Network, IPv6Address

from beacon_core.builtin.redactor.rule import Rule, Span

_PRIVATE = tuple(map(IPv4Network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "100.64.0.0/10")))
_IPV4_START = r"(?:10|172|192|169|100)\.\d{1,3}\.\d{1,3}\.\d"
_VERSION_BEFORE = re.compile(r"(?i)(?:version|ver|build|release)[\"']?[ :=]{1,3}[\"']?\Z|(?:[=~<>]=|\d\.)\Z")
_VERSION_AFTER = re.compile(r"\w|\.\d\b|\.\d+\.\d|-(?:rc|alpha|beta|dev|\d{1,2}[a-z])|\.(?:post|dev|tar|zip|jar|whl)")
_ESCAPE = re.compile(r"\\[nrt]|\\u[0-9a-f]{4}")
_PACKAGE_VERSION = re.compile(r"v?\d+\.\d")
_CALL_OR_REMOTE = re.compile(r"\(|:[\w.-]{1,80}/[\w./-]{1,200}\.git\b")
_FILE_TYPES = frozenset(
    "png jpg jpeg gif svg webp js ts tsx jsx css json yaml yml txt tgz patch service socket timer".split()  # noqa: SIM905
)


def _skip_escape(text: str, start: int) -> int:
    """The letters of an escape, such as the `n` of a newline's, are not part of what follows."""
    found = _ESCAPE.match(text, max(start - 1, 0))
    return found.end() if found else start


def _read_email(text: str, start: int, end: int) -> list[Span]:
    start = _skip_escape(text, start)
    address = text[start:end]
    user, _, host = address.partition("@")
    if user in ("git", "hg", "") or host.rpartition(".")[2] in _FILE_TYPES or text.endswith("://", 0, start):
        return []
    return [] if _PACKAGE_VERSION.match(host) or _CALL_OR_REMOTE.match(text, end) else [(start, end)]


def _read_ipv4(text: str, start: int, end: int) -> list[Span]:
    start += 2 * (text[start] == "\\")
    if _VERSION_BEFORE.search(text, max(start - 12, 0), start) or _VERSION_AFTER.match(text, end, end + 12):
        return []
    try:
        address = IPv4Address(text[start:end])
    except ValueError:
        return []
    return [(start, end)] if any(address in network for network in _PRIVATE) else []


def _read_ipv6(text: str, start: int, end: int) -> list[Span]:
    start += 2 * (text[start] == "\\")
    end -= text.endswith(":", start, end) and not text.endswith("::", start, end)
    try:
        IPv6Address(text[start:end])
    except ValueError:
        return []
    return [(start, end)]


RULES = (
    Rule(
        pattern=r"\w[\w.%+-]*(?:'[\w.+-]+)?@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b",
        gate=r"@[A-Za-z0-9-]+\.",
        read=_read_email,
    ),
    Rule(pattern=rf"(?:\b|\\[nrt]){_IPV4_START}\d*", read=_read_ipv4),
    # Unique local and link-local addresses.
    Rule(
        pattern=r"(?i)(?:\b|\\[nrt])(?:f[cd][0-9a-f]|fe[89ab])[0-9a-f]:[0-9a-f:]+",
        read=_read_ipv6,
    ),
)
