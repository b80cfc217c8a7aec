"""What the store notes about shared files, to tell who changed or deleted what.

`beacon_shared` has these kinds of row. None holds any of a lesson's text, so all may outlive it.

    ID                  the digest of the wording that was last written to the memory's file, or accepted from it
    seen PROJECT ID     the clone and branch where that project last had the file
    file ID             a `FileNote`, which only saves parsing the file again
    committed ID        there if an import has seen the file on a trusted branch
    former ID           the id that a file had before the one that its path gives
    trust PROJECT       a `Trust`
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from beacon_core.memory.storage.store import Store
from beacon_core.model.codec import json_array
from beacon_core.model.memory import record_id
from beacon_core.model.project import Project

_SEEN, _FILE, _COMMITTED, _TRUST = "seen ", "file ", "committed ", "trust "
OVERTAKEN = "its file changed again"
"""The reason on a candidate that import, and no person, turned down. It is offered again if its file goes back."""
RETIREMENT = "retirement"
"""In place of a digest, for a file that was deleted or superseded."""


class FileNote(NamedTuple):
    fingerprint: str
    digest: str
    """Of the lesson in the file with that fingerprint."""
    seal: str = ""
    """Stands for the memory and the redactors with which an export found nothing to do to it."""


class Trust(NamedTuple):
    ref: str
    root: str
    """The working tree in which it was given."""

    @property
    def branch(self) -> str:
        """As git prints it, such as `origin/main`."""
        return self.ref.split("/", 2)[2]


def place_of(project: Project) -> str:
    return record_id("place", project.checkout, project.branch)[-16:]


def digests(store: Store) -> dict[str, str]:
    """Return the digest of each shared file's last known wording, by memory id."""
    return dict(store.query("SELECT id, digest FROM beacon_shared WHERE id NOT GLOB '* *'"))


def places(store: Store, project_ids: Collection[str] | None = None) -> dict[str, str]:
    """Return where each memory's file was last seen, in these projects or in any."""
    rows = store.query("SELECT id, digest FROM beacon_shared WHERE id GLOB ? ORDER BY rowid", f"{_SEEN}*")
    sightings = ((*key.removeprefix(_SEEN).rsplit(" ", 1), place) for key, place in rows)
    return {name: place for project_id, name, place in sightings if project_ids is None or project_id in project_ids}


def note_places(store: Store, project_id: str, seen: Mapping[str, str]) -> None:
    for memory_id, place in seen.items():
        store.note_shared(f"{_SEEN}{project_id} {memory_id}", place)


def file_notes(store: Store) -> dict[str, FileNote]:
    """Return the note on each shared file, by memory id."""
    return {name: FileNote._make(value.split(" ")) for name, value in _rows(store, _FILE).items()}


def note_files(store: Store, notes: Mapping[str, FileNote]) -> None:
    for memory_id, note in notes.items():
        store.note_shared(_FILE + memory_id, " ".join(note))


def agreeing(store: Store, noted: Mapping[str, str]) -> dict[str, str]:
    """Return the memory id for each fingerprint of a file that has the `noted` wording."""
    return {note.fingerprint: name for name, note in file_notes(store).items() if note.digest == noted.get(name)}


def former_ids(store: Store) -> dict[str, str]:
    """Return the earlier id of each file that had one, by the id that its path gives."""
    return _rows(store, "former ")


def committed_ids(store: Store) -> set[str]:
    return set(_rows(store, _COMMITTED))


def note_committed(store: Store, memory_ids: Collection[str]) -> None:
    for memory_id in memory_ids:
        store.note_shared(_COMMITTED + memory_id, "yes")


def trusts(store: Store) -> dict[str, Trust]:
    """Return the trusted branch of each project that has one, by project id."""
    return {name: Trust._make(value.split(" ", 1)) for name, value in _rows(store, _TRUST).items()}


def note_trust(store: Store, project_id: str, trust: Trust | None) -> None:
    if trust:
        store.note_shared(_TRUST + project_id, " ".join(trust))
    else:
        store.query("DELETE FROM beacon_shared WHERE id = ?", _TRUST + project_id)


def declined(store: Store, project_ids: Collection[str]) -> set[tuple[str, str]]:
    """Return the memory id, with the digest or `RETIREMENT`, of each shared change that the person turned down."""
    return {
        (each.shared_id, RETIREMENT if each.retirement else each.lesson.digest)
        for each in store.unapproved_candidates(project_ids)
        if each.shared_id and each.state != "candidate" and not each.approved_at and each.review_reason != OVERTAKEN
    }


def records(store: Store, project_ids: Collection[str]) -> list[tuple[str, bytes]]:
    """Return the id and the undecoded record of each memory, oldest first."""
    return store.query(
        """SELECT id, CAST(record AS BLOB) FROM beacon_memories WHERE project_id IN (SELECT value FROM json_each(?))
        ORDER BY updated_at, rowid""",
        json_array(project_ids),
    )


def live_ids(store: Store, project_ids: Collection[str]) -> set[str]:
    return _column(
        store, "iif(json_extract(record, '$.superseded_by') IS NULL, id, '')", "beacon_memories", project_ids
    )


def erase(store: Store, memory_id: str) -> None:
    """Let a memory count as never shared."""
    store.query("DELETE FROM beacon_shared WHERE id = ? OR id GLOB ?", memory_id, f"* {memory_id}")


def memory_ids(store: Store, project_ids: Collection[str]) -> set[str]:
    return _column(store, "id", "beacon_memories", project_ids)


def offered_ids(store: Store, project_ids: Collection[str]) -> set[str]:
    """Return the ids of the files that have been candidates, whatever was decided."""
    return _column(store, "json_extract(record, '$.shared_id')", "beacon_candidates", project_ids)


def _rows(store: Store, prefix: str) -> dict[str, str]:
    return dict(
        store.query("SELECT substr(id, ?), digest FROM beacon_shared WHERE id GLOB ?", len(prefix) + 1, f"{prefix}*")
    )


def _column(store: Store, column: str, table: str, project_ids: Collection[str]) -> set[str]:
    rows = store.query(
        f"SELECT {column} FROM {table} WHERE project_id IN (SELECT value FROM json_each(?))",
        json_array(project_ids),
    )
    return {value for (value,) in rows if value}
