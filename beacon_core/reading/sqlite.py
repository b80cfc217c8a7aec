"""Reading a harness's own SQLite files, for normalizers."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from beacon_core.errors import BeaconError
from beacon_core.system.database import sqlite_uri


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Open it read-only, with its write-ahead log honoured. SQLite's errors become `BeaconError`.

    Fetch each query whole before yielding anything: an open cursor can keep the harness from writing.
    """
    # Opening a closed WAL database normally leaves -wal and -shm files in its owner's folder.
    closed = not Path(f"{path}-wal").exists() and _is_wal(path)
    uri = sqlite_uri(path, "immutable=1" if closed else "mode=ro")
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=2, isolation_level=None)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("PRAGMA trusted_schema = OFF")
            yield connection
    except sqlite3.Error as error:
        raise BeaconError(f"cannot read {path.name} ({error}); the next sync tries again") from error


def database_stamp(path: Path) -> str:
    """Return a text that changes whenever the database or its write-ahead log does; "" if it is missing."""
    stats = (each.stat() for each in (path, Path(f"{path}-wal")) if each.exists())
    return " ".join(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in stats)


def table_names(connection: sqlite3.Connection) -> set[str]:
    return {row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()}


def _is_wal(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(20)[18:] == b"\x02\x02"
