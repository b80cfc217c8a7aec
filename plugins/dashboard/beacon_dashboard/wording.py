"""Stored values as a page words them."""

import re
from datetime import UTC, datetime

from markupsafe import Markup

_CODE = re.compile(r"`([^`\n]+)`")
_LABELS = {
    "user_message": "You",
    "agent_message": "Agent",
    "agent_reasoning": "Reasoning",
    "file": "Edit",
    "tool_call": "Tool",
    "mcp": "MCP",
    "change": "Part of the fix",
    "fix": "Fix confirmed",
}


def label(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def prose(text: str) -> Markup:
    """Escaped, with backticks as code. No other markup is understood, so stored text makes no link or image."""
    parts = enumerate(_CODE.split(text))
    return Markup().join(Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in parts)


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
