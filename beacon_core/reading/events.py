"""Making events of a record: telling a prompt from injected text, and giving events their time and key.

Injected text is known by its shape, not by product, since the same add-ons serve several harnesses. People write tags
such as `<task>` too, so only names that speak of a notice count.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from attrs import evolve

from beacon_core.model.event import Event
from beacon_core.model.times import timestamp
from beacon_core.model.trace import Item

_NOTICE = r"([\w-]{1,40}[-_](?:reminder|notification)|system[-_]instructions?)"
_OPENING = re.compile(rf"\s*<{_NOTICE}(?: [^<>]{{0,500}})?>")
_CLOSING = re.compile(rf"</{_NOTICE}>\s*\Z")
# Beside other words these may be the person's own, as in `<project_context>`.
_WHOLE = re.compile(r"<([\w-]{1,40}[-_](?:context|directive|event|hook|instructions?))[ >]")
_BANNER = re.compile(r"\[(?:SYSTEM (?:DIRECTIVE|REMINDER|NOTIFICATION)\b|System: )")
# How a sender recognises its own messages: `<!-- X_INTERNAL_INITIATOR -->`, `[X_TMUX_INJECT]`.
_SIGNATURE = re.compile(r"(?:<!-- ?[A-Z_]+_(?:INTERNAL|INJECT)[A-Z_]* ?-->|\[[A-Z_]+_INJECT(?:ED)?\])\Z")
# How desktop apps open a run that a schedule started.
_SCHEDULED = re.compile(r"<scheduled-task[ >]|Automation: .*\nAutomation ID: ")
_LONGEST_ENDING = 80


def prompt_event(text: str, **fields: Any) -> Event:
    """The event for text stored with the user's role; `fields` are more `Event` fields.

    It is a `user_message` without the reminders and preambles around it, a `task` if a schedule sent it, or a
    `session` note if a program wrote it all.
    """
    typed = _without_notices(text)
    if _is_injected(typed.strip()):
        return Event(type="session", text=text, **fields)
    return Event(type="task" if _SCHEDULED.match(typed.lstrip()) else "user_message", text=typed, **fields)


def _is_injected(text: str) -> bool:
    if not text or _BANNER.match(text):
        return True
    if text.endswith((">", "]")) and _SIGNATURE.search(text[-_LONGEST_ENDING:]):
        return True
    element = _WHOLE.match(text)
    return element is not None and text.partition(f"</{element[1]}>")[1:] == (f"</{element[1]}>", "")


def _without_notices(text: str) -> str:
    """Return the text without the notices at its ends. One in the middle is taken to be a quotation."""
    start, end = 0, len(text)
    while (opening := _OPENING.match(text, start)) and (close := text.find(f"</{opening[1]}>", start)) >= 0:
        start = close + len(f"</{opening[1]}>")
    while closing := _CLOSING.search(text, max(start, end - _LONGEST_ENDING), end):
        if (position := text.rfind(f"<{closing[1]}", start, end)) < 0:
            break
        end = position
    return text[start:end]


def place_events(items: Iterable[Item], *, time: object = None, key: str = "", rewound: bool = False) -> Iterator[Item]:
    """Pass `items` on, with each event given the record's `time` unless it has its own.

    `key` identifies the record in every copy of it; each event's `key` is that and its position.
    """
    moment, position = timestamp(time), 0
    for item in items:
        if isinstance(item, Event):
            position += 1
            own_key = f"{key}:{position}" if key else ""
            yield evolve(item, timestamp=item.timestamp or moment, key=own_key, rewound=rewound or item.rewound)
        else:
            yield item
