"""What the store notes about shared files, to tell who changed or deleted what.

`beacon_shared` has two kinds of row. A memory's id maps to the digest of the wording that was last written to its file
or accepted from it. `seen PROJECT ID` maps to the clone and branch where that project last had the file. Neither holds
any of a lesson's text, so both may outlive it.
"""

from collections.abc import Collection, Mapping

import orjson

from beacon_core.memory.store import Store
from beacon_core.model.memory import record_id
from beacon_core.model.project import Project

_SEEN = "seen "


def place_of(project: Project) -> str:
    return record_id("place", project.checkout, project.branch)[-16:]


def digests(store: Store) -> dict[str, str]:
    """By memory id."""
    return dict(store.query("SELECT id, digest FROM beacon_shared WHERE id NOT GLOB ?", f"{_SEEN}*"))


def places(store: Store, project_ids: Collection[str] | None = None) -> dict[str, str]:
    """Where the file of each memory was last seen, in these projects or in any."""
    rows = store.query("SELECT id, digest FROM beacon_shared WHERE id GLOB ? ORDER BY rowid", f"{_SEEN}*")
    sightings = ((*key.removeprefix(_SEEN).rsplit(" ", 1), place) for key, place in rows)
    return {name: place for project_id, name, place in sightings if project_ids is None or project_id in project_ids}


def note_places(store: Store, project_id: str, seen: Mapping[str, str]) -> None:
    for memory_id, place in seen.items():
        store.note_shared(f"{_SEEN}{project_id} {memory_id}", place)


def memory_ids(store: Store, project_ids: Collection[str]) -> set[str]:
    return _column(store, "id", "beacon_memories", project_ids)


def offered_ids(store: Store, project_ids: Collection[str]) -> set[str]:
    """Of the files that have been candidates, whatever was decided."""
    return _column(store, "json_extract(record, '$.shared_id')", "beacon_candidates", project_ids)


def _column(store: Store, column: str, table: str, project_ids: Collection[str]) -> set[str]:
    rows = store.query(
        f"SELECT {column} FROM {table} WHERE project_id IN (SELECT value FROM json_each(?))",
        orjson.dumps(list(project_ids)).decode(),
    )
    return {value for (value,) in rows if value}
