"""What `memory.db` says of projects, for a sync, which should not pay for loading the rest of the store."""

import sqlite3
from pathlib import Path

from beacon_core.model.codec import decode
from beacon_core.model.project import Project
from beacon_core.system import database
from beacon_core.traces.projects.links import Link


def read_links(connection: sqlite3.Connection, path: Path) -> list[Link]:
    rows = _rows(connection, path, "beacon_links", "folder, project")
    return [Link(folder, _project(record, path)) for folder, record in rows]


def read_projects(connection: sqlite3.Connection, path: Path) -> list[Project]:
    """Return each project as it was seen at each write, oldest first."""
    return [_project(record, path) for (record,) in _rows(connection, path, "beacon_projects", "record")]


def _rows(connection: sqlite3.Connection, path: Path, table: str, columns: str) -> list[tuple[str, ...]]:
    """Return a table's rows, or none if the file lacks the table, as one of the original Beacon does."""
    with database.explained(path):
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchall():
            return []
        return connection.execute(f"SELECT {columns} FROM {table} ORDER BY rowid").fetchall()


def _project(record: str, path: Path) -> Project:
    try:
        return decode(record, Project)
    except (ValueError, TypeError, KeyError) as error:
        raise database.DamagedError(path, "a stored project is unreadable") from error
