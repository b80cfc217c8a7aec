"""What `/undo` took back. The session names the first such message until the next prompt deletes them all."""

from collections.abc import Iterator
from contextlib import suppress

from attrs import evolve

from beacon_core import Event, Item, parse_json


class Revert:
    def __init__(self, point: object) -> None:
        """`point` is the session's `revert`: an object, or in a database its JSON."""
        with suppress(ValueError):
            point = parse_json(point) if isinstance(point, str) else point
        self._point = point if isinstance(point, dict) else {}
        self._reached = False

    def marked(self, message_id: object, items: Iterator[Item]) -> Iterator[Item]:
        """Give it each message's items in order."""
        is_first = message_id is not None and message_id == self._point.get("messageID")
        # With a `partID` the start of that message still stands.
        rewound = self._reached or (is_first and not self._point.get("partID"))
        self._reached |= is_first
        return (evolve(each, rewound=True) if isinstance(each, Event) else each for each in items) if rewound else items
