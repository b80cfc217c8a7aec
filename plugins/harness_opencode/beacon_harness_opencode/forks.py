"""Forks in the 1.x database, which do not name their original.

A fork's copies get new ids but keep their times, so they are older than the fork itself.
"""

import sqlite3
from collections import Counter

_COPIES = """
WITH own AS (SELECT id, time_created FROM message WHERE session_id = :id AND time_created < :created),
relatives AS (
    SELECT id, time_created FROM session WHERE time_created < :created AND EXISTS (
        SELECT 1 FROM message WHERE session_id = session.id AND time_created = (SELECT min(time_created) FROM own)
    )
)
SELECT relatives.id, own.id FROM relatives CROSS JOIN own
WHERE EXISTS (SELECT 1 FROM message WHERE session_id = relatives.id AND time_created = own.time_created)
ORDER BY relatives.time_created
"""


def copied(connection: sqlite3.Connection, session_id: str, created: object) -> tuple[str, set[str]]:
    """The session that this one was forked from, and the ids of its messages that an older session still holds."""
    if not isinstance(created, int):
        return "", set()
    rows = connection.execute(_COPIES, {"id": session_id, "created": created}).fetchall()
    shared = Counter(relative for relative, _ in rows)
    return max(shared, key=shared.__getitem__, default=""), {message for _, message in rows}
