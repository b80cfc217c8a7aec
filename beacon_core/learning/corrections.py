"""Prompts in which a person corrects the agent. Evaluators and the timeline use them; they are never suggested."""

import re
from collections.abc import Iterator, Sequence

from beacon_core.learning.symptoms import SAID
from beacon_core.model.event import Event
from beacon_core.model.memory import Lesson
from beacon_core.model.pattern import Episode

_OBJECTS = re.compile(
    r"(?i)\W*(?:no+|nope|stop|wrong|that'?s (?:not|wrong)|(?:please )?(?:don'?t|do not|never|always))\b"
    r"|.*\b(?:instead of|from now on)\b"
)
_LONGEST = 700
"""Characters. A longer prompt is a new task."""


def find_corrections(events: Sequence[Event]) -> Iterator[Episode]:
    """Yield each short prompt that follows an act and either opens with an objection or explains a refusal."""
    events, acts = [event for event in events if not event.rewound], list[Event]()
    for position, event in enumerate(events):
        if event.type in ("command", "file"):
            acts.append(event)
        if event.type != "user_message" or not acts or len(words := event.text.split()) <= 2:
            continue
        before = events[max(position - 2, 0) : position]
        stopped = any(each.type == "interruption" or each.status in ("denied", "interrupted") for each in before)
        objects = bool(_OBJECTS.match(event.text.replace("’", "'")))
        if len(event.text) <= _LONGEST and (objects or stopped):
            text = " ".join(words)
            yield Episode(
                kind="correction",
                score=0.7 if objects else 0.45,
                events=(acts[-1], event),
                signature=SAID + text.lower(),
                steps=min(len(acts), 3),
                draft=Lesson(kind="correction", title=text[:110], body=f"Said: “{text}”"),
            )
