"""Which sessions, notes and patterns have been distilled, and how far."""

from datetime import UTC, datetime, timedelta

from beacon_core.learning.digest.parts import FIRST_READING, PartId, Position
from beacon_core.memory.storage.store import Store
from beacon_core.model.times import now, timestamp

_LAPSE = timedelta(hours=1)
"""A second reading that has had no answer for this long is over, and `--again` starts another."""


def positions(store: Store, reading: str) -> dict[str, Position]:
    """Return how far this reading has got, by item key."""
    if reading != FIRST_READING and _has_lapsed(store, reading):
        return {}
    rows = store.query("SELECT item, whole, characters FROM beacon_distilled WHERE reading = ?", reading)
    return {item: Position(whole, characters) for item, whole, characters in rows}


def mark_read(store: Store, part: PartId) -> None:
    """Record a part as answered, in the caller's transaction. An old answer sent again takes nothing back."""
    if part.reading != FIRST_READING and _has_lapsed(store, part.reading):
        store.query("DELETE FROM beacon_distilled WHERE reading = ?", part.reading)
    for reading in {part.reading, FIRST_READING}:
        for item, position in part.positions.items():
            store.query(
                """INSERT INTO beacon_distilled (reading, item, whole, characters, at) VALUES (?, ?, ?, ?, ?)
                ON CONFLICT DO UPDATE SET whole = excluded.whole, characters = excluded.characters, at = excluded.at
                WHERE (excluded.whole, excluded.characters) > (whole, characters)""",
                *(reading, item, *position, now()),
            )


def _has_lapsed(store: Store, reading: str) -> bool:
    since = timestamp((datetime.now(UTC) - _LAPSE).isoformat())
    return not store.query("SELECT 1 FROM beacon_distilled WHERE reading = ? AND at > ?", reading, since)
