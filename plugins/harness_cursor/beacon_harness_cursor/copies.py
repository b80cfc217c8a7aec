"""Keys by which the events of a forked or duplicated chat are known as copies.

No id of a message survives every kind of copy: some IDE versions renew them, a store names a message by its content,
and a transcript has none. A tool call's id always does. So a call's key comes from its id, and any other event's key
from the key before it and its own content: two chats share keys for as long as they say the same after the same call.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias, TypeGuard

from attrs import evolve

from beacon_core import Event, Item
from beacon_harness_cursor.silence import has_content

Origin: TypeAlias = Callable[[Sequence[Event]], str]
"""From a chat's first turn, something that only its copies share with it; "" if there is nothing."""

_PROMPTS = ("user_message", "task")
_LONGEST_OPENING = 32
_TOKEN = re.compile(r"[0-9A-Za-z-]{16,}")


def with_keys(items: Iterable[Item], origin: Origin) -> Iterator[Item]:
    """`origin` keys the start of a chat whose first turn has no call with an id."""
    rest = iter(items)
    held, opening = _first_turn(rest)
    key = next(filter(None, map(_unique_call, opening)), "") or origin(opening)
    last_call = ""
    for item in chain(held, rest):
        if not _counts(item):
            yield item
            continue
        # The files of one patch share their call.
        if (call := _unique_call(item)) and call != last_call:
            key = last_call = call
        key = key and _digest(key, _content(item))
        yield evolve(item, key=key)


def same_opening(family: str, place: str, opening: Sequence[Event]) -> str:
    """The `Origin` of a chat without ids: its first turn, which a model would not write twice in the same minute.

    If the turn has no time, only the chat and its subagents, its `family`, are taken to share it.
    """
    if all(event.type in _PROMPTS for event in opening):
        return ""
    return _digest(place if opening[0].timestamp else family, *map(_content, opening))


def _first_turn(items: Iterator[Item]) -> tuple[list[Item], list[Event]]:
    """Take items until the first turn is over: all that were taken, and the turn's events."""
    held: list[Item] = []
    events: list[Event] = []
    for item in items:
        held.append(item)
        if _counts(item):
            if (events and item.type in _PROMPTS) or len(events) == _LONGEST_OPENING:
                break
            events.append(item)
    return held, events


def _counts(item: Item) -> TypeGuard[Event]:
    """A copy leaves out what was rewound, and how turns ended."""
    return isinstance(item, Event) and has_content(item) and not item.rewound and item.type != "error"


def _unique_call(event: Event) -> str:
    """Most models give a call a random id. Some only count, as in `functions.Shell:0`."""
    is_random = any(not token.isalpha() for token in _TOKEN.findall(event.call_id))
    return event.call_id if is_random else ""


def _content(event: Event) -> str:
    """Without the type, since a prompt is a task in a subagent's copy, and the outcome, which may come later."""
    return "\0".join((event.timestamp, event.text, event.command, event.path, event.tool, event.arguments))


def _digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=16).hexdigest()
