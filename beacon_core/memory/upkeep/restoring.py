"""Putting a backup's memory in place, without the lessons forgotten since and without touching another program's."""

from collections.abc import Mapping

from beacon_core.memory import review
from beacon_core.memory.storage.migrations import migrate
from beacon_core.memory.storage.store import Store
from beacon_core.model.memory import Candidate
from beacon_core.system import atomic, database

FORGOTTEN_NAME = "forgotten-lessons.txt"


def forgotten(store: Store) -> dict[str, str]:
    """Return when each id was forgotten, also by the list that outlives a lost `memory.db`."""
    path = store.path.with_name(FORGOTTEN_NAME)
    lines = path.read_text("utf-8", "replace").splitlines() if path.exists() else []
    listed = {name: at for name, _, at in (line.partition(" ") for line in lines) if at}
    rows = store.query("SELECT id, at FROM beacon_forgotten") if store.has_table("beacon_forgotten") else []
    return listed | dict(rows)


def save_forgotten(store: Store) -> None:
    with store.transaction():
        text = "".join(f"{name} {at}\n" for name, at in forgotten(store).items())
        atomic.write_file(store.path.with_name(FORGOTTEN_NAME), text, 0o600)


def forget_again(backup: Store, times: Mapping[str, str]) -> list[str]:
    """Erase from a working copy of a backup what was forgotten after it was made. Return the lessons' ids."""
    erased = []
    for each in backup.all(Candidate):
        at = max(times.get(name, "") for name in (each.id, each.memory_id))
        if at and at >= each.created_at and backup.get(Candidate, each.id):
            review.forget(backup, each.id)
            erased.append(each.memory_id or each.id)
    held = {*backup.candidate_ids(), *backup.memory_ids()}
    for name in times.keys() - held:
        backup.put_row("beacon_forgotten", id=name, at=times[name])
    return erased


def replace(live: Store, backup: Store) -> None:
    """Give `live` the records of `backup` in one transaction. Tables of the original Beacon stay as they are."""
    if live.has_table("beacon_shared"):
        # With these notes, an export deletes a forgotten lesson's file.
        gone = backup.forgotten()
        for key, digest in live.query("SELECT id, digest FROM beacon_shared"):
            if key.rpartition(" ")[2] in gone:
                backup.note_shared(key, digest)
    if not live.has_table("memories"):
        database.copy(backup.connection, live.connection, live.path)
        return
    with live.transaction():
        migrate(live.connection)
        for (table,) in live.query("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'beacon_*'"):
            live.query(f"DELETE FROM {table}")
            for row in backup.query(f"SELECT * FROM {table} ORDER BY rowid"):
                live.query(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
