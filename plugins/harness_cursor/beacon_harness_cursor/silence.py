"""Noticing that Cursor's format has moved on, when messages can be parsed but say nothing."""

from collections.abc import Iterable

from beacon_core import Event, Item, Skipped


def has_content(event: Event) -> bool:
    """The core drops a message with no text."""
    return bool(event.text.strip() or event.command or event.path or event.tool)


def is_silent(items: Iterable[Item]) -> bool:
    """Whether they hold neither an event nor a reason for that."""
    return not any(isinstance(item, Skipped) or (isinstance(item, Event) and has_content(item)) for item in items)


def unread(chat: str) -> Skipped:
    return Skipped(reason=f"chat {chat} holds messages, but none in a known layout; upgrade the plugin")
