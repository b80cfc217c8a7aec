"""The layout of `memory.db`.

The original Beacon may own the same file, so our tables have a prefix and `user_version` is left alone.
A released migration is never edited or renamed: add another, and add its name to `store.MIGRATIONS`.
"""

import sqlite3

from sqlite_utils import Database, Migrations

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


def migrate(connection: sqlite3.Connection) -> None:
    """The caller holds the write lock; without it, processes that open a new file race."""
    migrations.apply(Database(connection, execute_plugins=False, recursive_triggers=False))
