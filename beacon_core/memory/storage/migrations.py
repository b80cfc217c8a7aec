"""The layout of `memory.db`.

The original Beacon may own the same file, so our tables have a prefix and `user_version` is left alone.
A released migration is never edited or renamed: add another, and add its name to `store.MIGRATIONS`.
"""

import sqlite3
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from sqlite_utils import Database, Migrations

from beacon_core.errors import BeaconError
from beacon_core.memory.storage import team_folder
from beacon_core.model.memory import record_id
from beacon_core.system.working_tree import read

migrations = Migrations("beacon")


@migrations()
def create_tables(db: Database) -> None:
    listed = {"id": str, "project_id": str, "updated_at": str, "record": str}
    for name in ("beacon_candidates", "beacon_memories", "beacon_evaluations"):
        table = db.table(name)
        table.create(listed, pk="id", not_null=set(listed))
        table.create_index(["project_id", "updated_at", "id"])
    reviews = db.table("beacon_reviews")
    reviews.create({"id": int, "candidate_id": str, "record": str}, pk="id")
    reviews.create_index(["candidate_id"])
    db.table("beacon_projects").create({"id": int, "record": str}, pk="id").create_index(["record"], unique=True)
    db.table("beacon_adopted").create({"id": str, "seen": str}, pk="id")
    db.table("beacon_shared").create({"id": str, "digest": str}, pk="id")
    db.table("beacon_forgotten").create({"id": str, "at": str}, pk="id")


@migrations()
def create_links(db: Database) -> None:
    db.table("beacon_links").create({"folder": str, "project": str, "at": str}, pk="folder", not_null={"project"})


@migrations()
def create_distilled(db: Database) -> None:
    columns = {"reading": str, "item": str, "whole": int, "characters": int, "at": str}
    db.table("beacon_distilled").create(columns, pk=("reading", "item"), not_null=set(columns))


@migrations()
def note_former_ids(db: Database) -> None:
    """Note which shared file each id belongs to that 0.1.0 made from a file's stem. Today's come from the path."""
    imports = db.execute(
        """SELECT c.project_id, json_extract(c.record, '$.project.path'), json_extract(c.record, '$.shared_id'),
            json_extract(c.record, '$.lesson.body'), json_extract(r.record, '$.reason')
        FROM beacon_candidates c JOIN beacon_reviews r ON r.candidate_id = c.id
        WHERE json_extract(r.record, '$.reason') GLOB 'imported from *' ORDER BY r.id"""
    )
    for project_id, root, memory_id, body, reason in imports.fetchall():
        name = reason.removeprefix("imported from ").removeprefix(f"{team_folder.FOLDER}/")
        if memory_id == record_id("memory", "file", Path(name).stem):
            path_id = team_folder.path_id(_imported_file(Path(root or ""), name, body), project_id)
            db.execute("INSERT OR REPLACE INTO beacon_shared VALUES (?, ?)", (f"former {path_id}", memory_id))


def _imported_file(root: Path, name: str, body: str) -> str:
    """Return the path of the file of this name that is most like `body`. 0.1.0 did not log its folder."""
    namesakes = []
    with suppress(BeaconError, OSError):
        namesakes = [each for each in team_folder.names(root) if Path(each).stem == Path(name).stem]
    texts = {each: read(root / team_folder.FOLDER / each).split() for each in namesakes}
    return max(texts, key=lambda each: SequenceMatcher(None, texts[each], body.split()).ratio(), default=name)


def migrate(connection: sqlite3.Connection) -> None:
    """Apply every migration. The caller holds the write lock, or processes that open a new file would race."""
    migrations.apply(Database(connection, execute_plugins=False, recursive_triggers=False))
