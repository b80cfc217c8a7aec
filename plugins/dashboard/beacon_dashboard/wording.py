"""Stored values as a page words them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache

from markupsafe import Markup, escape

_CODE = re.compile(r"`([^`\n]+)`")
_EVENT = re.compile(r"(#[0-9]{1,9}\b)")
_LABELS = {
    "user_message": "You",
    "agent_message": "Agent",
    "agent_reasoning": "Reasoning",
    "file": "Edit",
    "tool_call": "Tool",
    "mcp": "MCP",
    "change": "Part of the fix",
    "fix": "Fix confirmed",
    "no_lesson": "No lesson yet",
    "handled": "Already handled",
    "stated": "In an instruction file",
    "recurring": "Still recurring",
    "said": "You said",
    "path": "Missing path",
    "check": "Failed check",
}


def label(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def marked(text: str, query: str) -> Markup:
    """Escaped, with the words of `query` highlighted."""
    if not query.strip():
        return escape(text)
    parts = enumerate(words_of(query).split(text))
    return Markup().join(Markup("<mark>{}</mark>").format(part) if index % 2 else part for index, part in parts)


@lru_cache(8)
def words_of(query: str) -> re.Pattern[str]:
    longest_first = sorted(set(query.split()), key=len, reverse=True)
    return re.compile(f"({'|'.join(map(re.escape, longest_first))})", re.IGNORECASE)


def prose(text: str, query: str = "") -> Markup:
    """Escaped, with backticks as code. No other markup is understood, so stored text makes no link or image."""
    parts = enumerate(marked(part, query) for part in _CODE.split(text))
    return Markup().join(Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in parts)


def with_events(text: str, address_of: Callable[[int], str]) -> Markup:
    """As `prose`, and each `#12` that has an address is a link."""

    def piece(part: str) -> Markup:
        address = address_of(int(part[1:])) if _EVENT.fullmatch(part) else ""
        return Markup('<a href="{}">{}</a>').format(address, part) if address else prose(part)

    return Markup().join(map(piece, _EVENT.split(text)))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def moment(stamp: str, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """In the machine's time zone; as it stands if it is not a time."""
    try:
        parsed = datetime.fromisoformat(stamp)
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone().strftime(pattern)
    except (ValueError, OverflowError, OSError):
        return stamp


def probability(value: float, gate: float = 0.0) -> str:
    """Two decimals, unless rounding would lift it to a gate that it misses."""
    return str(value) if value < gate <= round(value, 2) else f"{value:.2f}"
