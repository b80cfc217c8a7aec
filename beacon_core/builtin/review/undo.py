"""Taking back a decision, by putting back the rows that it changed. So no kind of decision needs its own inverse."""

from collections.abc import Iterator
from contextlib import contextmanager

from attrs import Factory, define

from beacon_core import BeaconError
from beacon_core.toolkit.memory import Store

_MEMORIES = "beacon_memories"
# Each has `id` as its first column.
_TABLES = ("beacon_candidates", _MEMORIES, "beacon_reviews", "beacon_shared", "beacon_forgotten")
_Rows = set[tuple[str, tuple[object, ...]]]
"""Each with the name of its table."""


@define
class Change:
    added: _Rows = Factory(set)
    removed: _Rows = Factory(set)


@contextmanager
def recording(store: Store) -> Iterator[Change]:
    """Run a block in one transaction, and fill in the rows that it added and removed as it ends."""
    change = Change()
    with store.transaction():
        before = _rows(store)
        yield change
        after = _rows(store)
        change.added, change.removed = after - before, before - after


def refuse_if_built_on(store: Store, change: Change) -> None:
    """Raise if anything has since altered or erased what the decision left, or been retired in its favour."""
    if not change.added <= _rows(store):
        raise BeaconError("that lesson has changed since; see `beacon memory candidates list`")
    own = {row[0] for _, row in change.added}
    for memory_id in _new_memory_ids(change):
        sql = "SELECT id FROM beacon_candidates WHERE json_extract(record, '$.superseded_by') = ?"
        if any(name not in own for (name,) in store.query(sql, memory_id)):
            raise BeaconError("another lesson has since been retired in favour of that one; undo that first")


def revert(store: Store, change: Change) -> None:
    with store.transaction():
        refuse_if_built_on(store, change)
        for table, row in change.added:
            store.query(f"DELETE FROM {table} WHERE id = ?", row[0])
        for table, row in change.removed:
            store.query(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
        for memory_id in _new_memory_ids(change):
            if store.query("SELECT 1 FROM beacon_shared WHERE id = ?", memory_id):
                raise BeaconError(f"that lesson has since been exported; use `beacon memory forget {memory_id}`")


def _new_memory_ids(change: Change) -> set[object]:
    return _memory_ids(change.added) - _memory_ids(change.removed)


def _rows(store: Store) -> _Rows:
    return {(table, row) for table in _TABLES for row in store.query(f"SELECT * FROM {table}")}


def _memory_ids(rows: _Rows) -> set[object]:
    return {row[0] for table, row in rows if table == _MEMORIES}
