"""Opening Beacon's own SQLite files, and explaining what goes wrong with them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from beacon_core.errors import BeaconError, NotFoundError, describe

BUSY_SECONDS = 60
INDEX_NAME = "trace-index.db"


class DamagedError(BeaconError):
    """The file is not a sound database."""

    def __init__(self, path: Path, cause: object) -> None:
        step = "restore a backup, or salvage it with `sqlite3 FILE .recover`"
        if path.name == INDEX_NAME:
            step = "`beacon endpoint traces reindex` rebuilds it"
        super().__init__(f"{path} is damaged ({cause}) and was left as it is; {step}")
        self.path = path


class UnwritableError(BeaconError):
    """The disk is full or read-only. Reading may still work."""


def open_to_write(path: Path) -> sqlite3.Connection:
    """New files keep SQLite's rollback journal: a WAL database cannot be read from a read-only folder."""
    try:
        make_private_folder(path.parent)
        # Closing any descriptor of a file drops the process's locks on it, so an existing one is not opened.
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    except OSError as error:
        raise _unwritable(path, describe(error)) from error
    with explained(path):
        connection = _connect(path, "mode=rw")
        connection.execute("PRAGMA secure_delete = ON")
        # Room for a whole batch, or SQLite spills it early and locks readers out until the commit.
        connection.execute("PRAGMA cache_size = -16000")
    return connection


def open_to_read(path: Path) -> sqlite3.Connection | None:
    """None when there is no database yet."""
    if not path.exists():
        return None
    with explained(path):
        # Not mode=ro, which cannot roll back the journal of a writer that was killed.
        connection = _connect(path, "mode=rw")
        try:
            connection.execute("PRAGMA query_only = ON")
            connection.execute("PRAGMA schema_version")
        except sqlite3.OperationalError:
            connection.close()
            if any(Path(f"{path}{suffix}").exists() for suffix in ("-wal", "-journal")):
                raise
            # A closed WAL database, as the original Beacon leaves, in a read-only folder.
            connection = _connect(path, "immutable=1")
    return connection


def in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def transaction(connection: sqlite3.Connection, path: Path) -> Iterator[None]:
    """Takes the write lock first: a plain BEGIN that later writes fails at once instead of waiting."""
    if connection.in_transaction:
        yield
        return
    with explained(path):
        connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            connection.commit()
        except BaseException:
            connection.rollback()
            raise


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedError(path, error) from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise UnwritableError(
                f"cannot write {path} ({error}); what was stored is unchanged. Free some disk space and try again"
            ) from error
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            raise _unwritable(path, str(error)) from error
        if code == sqlite3.SQLITE_BUSY:
            raise UnwritableError(
                f"another process has held {path} for over {BUSY_SECONDS} s; let it finish and try again"
            ) from error
        raise


def only_match(noun: str, wanted: str, matches: list[str], hint: str) -> str:
    """The id that `wanted` is, or is the unique start of."""
    if wanted in matches:
        return wanted
    if not wanted or not matches:
        raise NotFoundError(f"{noun} not found: {wanted}; {hint}")
    if len(matches) > 1:
        raise BeaconError(f"{wanted} could be {', '.join(matches[:3])} or more; give more of the {noun}'s id")
    return matches[0]


def _connect(path: Path, options: str) -> sqlite3.Connection:
    uri = sqlite_uri(path, options)
    return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def _unwritable(path: Path, cause: str) -> UnwritableError:
    return UnwritableError(
        f"cannot write {path} ({cause}); run the command outside the sandbox, "
        "or make that folder writable and check that its disk has room"
    )


def sqlite_uri(path: Path, options: str) -> str:
    """SQLite takes no host name, so a Windows share goes in the path: `file:////server/share`."""
    uri = path.absolute().as_uri()
    return f"{uri if uri.startswith('file:///') else uri.replace('file://', 'file:////', 1)}?{options}"
