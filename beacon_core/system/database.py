"""Opening Beacon's own SQLite files, and explaining what goes wrong with them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from beacon_core.errors import BeaconError, NotFoundError, describe
from beacon_core.model.times import now

BUSY_SECONDS = 60
INDEX_NAME = "trace-index.db"
STORE_NAME = "memory.db"
_SMALLEST_PAGE = 512
_SIDE_FILES = ("-journal", "-wal", "-shm")


class DamagedError(BeaconError):
    """The file is not a sound database."""

    def __init__(self, path: Path, cause: object, step: str = "") -> None:
        if path.name == INDEX_NAME:
            step = "`beacon endpoint traces reindex` saves all that can be read"
        step = step or "`beacon restore` puts a backup in its place, and `sqlite3 FILE .recover` may salvage it"
        super().__init__(f"{path} is damaged ({cause}) and was left as it is; {step}")
        self.path = path
        self.cause = str(cause)


class UnwritableError(BeaconError):
    """The disk is full or read-only. Reading may still work."""


def open_to_write(path: Path) -> sqlite3.Connection:
    """Open or create a database. A new one has a rollback journal: WAL cannot be read in a read-only folder."""
    try:
        make_private_folder(path.parent)
        if not path.exists():
            _create(path)
    except OSError as error:
        raise _unwritable(path, describe(error)) from error
    _refuse_if_emptied(path)
    with explained(path):
        connection = _connect(path, "mode=rw")
        connection.execute("PRAGMA secure_delete = ON")
        # Room for a whole batch, or SQLite spills it early and locks readers out until the commit.
        connection.execute("PRAGMA cache_size = -16000")
    return connection


def open_to_read(path: Path) -> sqlite3.Connection | None:
    """Open a database for queries only, or return None if there is none yet."""
    if not path.exists():
        return None
    _refuse_if_emptied(path)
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


@contextmanager
def draft(path: Path) -> Iterator[Path]:
    """Give a private, empty database beside `path`, to fill and then move there. It is removed if it is not moved."""
    from beacon_core.system import atomic

    temporary = atomic.temporary_name(path.parent)
    try:
        os.close(os.open(temporary, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600))
        with explained(path), closing(_connect(temporary, "mode=rw")) as connection:
            connection.execute("PRAGMA user_version = 0")  # Any write gives the file its first page.
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def copy(source: sqlite3.Connection, target: sqlite3.Connection, path: Path) -> None:
    """Replace `target` with one consistent state of `source`, whoever else is writing. Errors name `path`."""

    def give_up_if_busy(status: int, remaining: int, total: int) -> None:
        if status == sqlite3.SQLITE_BUSY:  # Python would try again for ever.
            raise _busy(path)

    with explained(path):
        source.backup(target, progress=give_up_if_busy)


def save_copy(source: sqlite3.Connection, path: Path) -> None:
    """Copy a database to a new file, which appears whole or not at all."""
    with draft(path) as temporary:
        with closing(_connect(temporary, "mode=rw")) as target, explained(path):
            copy(source, target, path)
            target.execute("PRAGMA journal_mode = DELETE")  # The source may be in WAL mode.
        temporary.replace(path)


def name_beside(path: Path, label: str) -> Path:
    """Return a dated name such as `memory.db.damaged-2026-03-01T100000.000Z`."""
    return path.with_name(f"{path.name}.{label}-{now().replace(':', '')}")


def copies_beside(path: Path) -> list[Path]:
    """Return the files that `name_beside` has named."""
    return sorted(path.parent.glob(f"{path.name}.*-????-??-??T*"))


def replace_damaged(path: Path, sound: Path) -> Path:
    """Put `sound` in place of `path`, with no moment at which there is neither. Returns where the old one is kept."""
    aside = name_beside(path, "damaged")
    _add_name(path, aside)
    for suffix in _SIDE_FILES:
        if (side_file := Path(f"{path}{suffix}")).exists():
            side_file.rename(f"{aside}{suffix}")
    sound.replace(path)
    return aside


def check(connection: sqlite3.Connection, path: Path) -> None:
    """Read every page, and raise `DamagedError` at the first fault."""
    with explained(path):
        [(verdict,)] = connection.execute("PRAGMA integrity_check(1)").fetchall()
    if verdict != "ok":
        raise DamagedError(path, verdict.splitlines()[-1])


def put_row(connection: sqlite3.Connection, path: Path, table: str, /, **columns: object) -> int:
    """Insert a row, replacing any that has its key, and return its rowid.

    Not sqlite-utils: most commands write a row or two, and importing it takes longer than the rest of such a sync.
    """
    statement = f"INSERT OR REPLACE INTO {table} ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
    with explained(path):
        return connection.execute(statement, columns).lastrowid or 0


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def transaction(connection: sqlite3.Connection, path: Path) -> Iterator[None]:
    """Run a block under the write lock, taken first: a plain BEGIN that later writes would fail, not wait."""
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
    """Turn SQLite's errors into ones that name `path` and the next step."""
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
            raise _busy(path) from error
        if str(error) == "malformed JSON":
            raise DamagedError(path, "a stored record is unreadable") from error
        # Python's own complaint, which has no code. Its message quotes the text.
        if str(error).startswith("Could not decode to UTF-8"):
            raise DamagedError(path, "it holds text that is not UTF-8") from None
        raise


def only_match(noun: str, wanted: str, matches: list[str], hint: str) -> str:
    """Return the id that `wanted` is, or is the unique start of."""
    if wanted in matches:
        return wanted
    if not wanted or not matches:
        raise NotFoundError(f"{noun} not found: {wanted}; {hint}")
    if len(matches) > 1:
        raise BeaconError(f"{wanted} could be {', '.join(matches[:3])} or more; give more of the {noun}'s id")
    return matches[0]


def _create(path: Path) -> None:
    """Create a database with its first page already written, so that an empty file always means a loss."""
    with draft(path) as temporary, suppress(FileExistsError):
        _add_name(temporary, path)


def _add_name(path: Path, name: Path) -> None:
    """Give a file another name. Unlike a rename, this never replaces what another process has just put there."""
    try:
        name.hardlink_to(path)
    except OSError:
        if name.exists():
            raise FileExistsError(name) from None
        path.rename(name)  # FAT and some shared folders have no links.


def _refuse_if_emptied(path: Path) -> None:
    """Raise for a file that was cut to nothing, which SQLite would take for a new database."""
    if (size := path.stat().st_size) < _SMALLEST_PAGE:
        cause = "it is cut off" if size else "it is empty"
        raise DamagedError(path, cause, "`beacon restore` puts a backup in its place; or delete it, to start afresh")


def _busy(path: Path) -> UnwritableError:
    return UnwritableError(f"another process has held {path} for over {BUSY_SECONDS} s; let it finish and try again")


def _connect(path: Path, options: str) -> sqlite3.Connection:
    uri = sqlite_uri(path, options)
    return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def _unwritable(path: Path, cause: str) -> UnwritableError:
    return UnwritableError(
        f"cannot write {path} ({cause}); run the command outside the sandbox, "
        "or make that folder writable and check that its disk has room"
    )


def sqlite_uri(path: Path, options: str) -> str:
    """Return a file's URI. SQLite takes no host name, so a Windows share is `file:////server/share`."""
    uri = path.absolute().as_uri()
    return f"{uri if uri.startswith('file:///') else uri.replace('file://', 'file:////', 1)}?{options}"
