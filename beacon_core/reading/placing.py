"""Giving the events of one record what the record as a whole says. For normalizers."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from beacon_core.model.event import Event
from beacon_core.model.times import timestamp
from beacon_core.model.trace import Item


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
