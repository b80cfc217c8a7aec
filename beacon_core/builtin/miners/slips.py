"""Telling the compile errors of ordinary work from those that have something to teach."""

from collections import Counter
from collections.abc import Iterable

CONFIDENCE = 0.2
"""In a compiler's message that an edit mended. Agents meet those all day."""
_BELIEF = 5
"""Sessions that get the very same message, names and all, when agents hold a wrong belief about the code."""


def is_scattered(messages: Iterable[tuple[str, str]]) -> bool:
    """Whether, of these pairs of a session and a message, no one message is shared by many sessions."""
    return max(Counter(message for _, message in set(messages)).values()) < _BELIEF
