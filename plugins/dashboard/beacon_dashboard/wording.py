"""Stored values as a page words them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from markupsafe import Markup

from beacon_core.browse import highlights

_CODE = re.compile(r"`([^`\n]+)`")
_EVENT = re.compile(r"(#[0-9]{1,9}\b)")
_LABELS = {
    "user_message": "You",
    "agent_message": "Agent",
    "agent_reasoning": "Reasoning",
    "file": "Edit",
    "tool_call": "Tool",
    "mcp": "MCP",
    "change": "Changed before a pass",
    "fix": "Now passes",
    "no_lesson": "No lesson yet",
    "handled": "Already handled",
    "stated": "In an instruction file",
    "recurring": "Still recurring",
    "path": "Missing path",
    "check": "Failed check",
    "person": "You",
    "second_hand": "Second-hand",
}


def label(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def marked(text: str, query: str) -> Markup:
    """Escaped, with the words of `query` highlighted."""
    parts, position = [], 0
    for start, end in highlights(text, query):
        parts += [text[position:start], Markup("<mark>{}</mark>").format(text[start:end])]
        position = end
    return Markup().join([*parts, text[position:]])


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
