"""Copying both databases, and putting a copy back, while other processes go on using them."""

import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

from attrs import Factory, define

from beacon_core.errors import BeaconError
from beacon_core.memory.store import Store
from beacon_core.model.times import now
from beacon_core.services import forgetting
from beacon_core.services.app import Beacon
from beacon_core.system import atomic, database
from beacon_core.system.database import INDEX_NAME, STORE_NAME, DamagedError
from beacon_core.traces import salvage
from beacon_core.traces.index import Index


@define
class Backup:
    folder: Path
    files: list[str] = Factory(list)
    problems: list[str] = Factory(list)
    """Why a database was left out."""


@define
class Restored:
    memory: bool = False
    replaced_memory: Path | None = None
    """Where `memory.db` is kept as it was before."""
    traces: int | None = None
    """How many were added or completed; None if the backup has no index."""


def back_up(beacon: Beacon, folder: Path | None) -> Backup:
    """Into a new or empty folder, which gets its files whole or not at all."""
    backup = Backup(folder or beacon.backups_folder / now().replace(":", ""))
    if backup.folder.exists() and (not backup.folder.is_dir() or any(backup.folder.iterdir())):
        raise BeaconError(f"{backup.folder} is not an empty folder, and a backup replaces nothing; name a new one")
    if not (beacon.store_path.exists() or beacon.index_path.exists()):
        raise BeaconError(f"{beacon.index_path.parent} holds nothing to back up yet; run `beacon endpoint sync` first")
    database.make_private_folder(backup.folder)
    staging = atomic.temporary_name(backup.folder)
    try:
        staging.mkdir(mode=0o700)
        try:
            _copy_checked(beacon.store_path, staging, backup)
        except DamagedError as error:
            backup.problems.append(str(error))
        _copy_checked(beacon.index_path, staging, backup)
        for name in backup.files:
            (staging / name).rename(backup.folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if not any(backup.folder.iterdir()) and not folder:
            backup.folder.rmdir()
    return backup


def _copy_checked(path: Path, staging: Path, backup: Backup) -> None:
    if not (source := database.open_to_read(path)):
        return
    with closing(source):
        try:
            database.save_copy(source, staging / path.name)
            # The copy is checked, not the original, whose writers would have to wait.
            _check(staging / path.name)
        except DamagedError as error:
            raise DamagedError(path, error.cause) from error
    backup.files.append(path.name)


def _check(path: Path) -> None:
    """Raises unless all of the file can be read by this release."""
    if path.name == INDEX_NAME:
        with closing(Index.open(path)) as index:
            index.check()
    else:
        with closing(Store.open(path, lambda store: None)) as store:
            store.check()


def contents(beacon: Beacon, folder: Path, *, index_only: bool) -> list[Path]:
    """The databases that `restore` would take from `folder`, each checked."""
    found = [folder / name for name in (STORE_NAME, INDEX_NAME)[index_only:] if (folder / name).is_file()]
    if not found:
        wanted = INDEX_NAME if index_only else f"{STORE_NAME} or {INDEX_NAME}"
        raise BeaconError(f"{folder} holds no {wanted}; give a folder that `beacon backup` made")
    if folder.resolve() == beacon.index_path.parent.resolve():
        raise BeaconError(f"{folder} holds the databases in use; give a folder that `beacon backup` made")
    for path in found:
        try:
            _check(path)
        except DamagedError as error:
            raise BeaconError(
                f"{path} is damaged ({error.cause}), so nothing was restored; try another backup"
            ) from None
    return found


def restore(beacon: Beacon, files: list[Path]) -> Restored:
    """Memory becomes what it was. The index gains what it lacks and loses nothing. Forgotten traces stay forgotten."""
    restored = Restored()
    with ExitStack() as stack:
        sources = {
            path.name: stack.enter_context(closing(each)) for path in files if (each := database.open_to_read(path))
        }
        # The index first: if it turns out damaged it is salvaged and all this is run again.
        if source := sources.get(INDEX_NAME):
            restored.traces = _restore_index(beacon, source)
        if source := sources.get(STORE_NAME):
            with beacon.index() as index:
                forgotten = index.forgotten()
            restored.memory, restored.replaced_memory = True, _restore_memory(beacon.store_path, source)
            forgetting.forget_scores(beacon, forgotten)
            if beacon.index_path.exists():
                beacon.place_traces()  # The links are now the backup's.
    return restored


def _restore_index(beacon: Beacon, source: sqlite3.Connection) -> int:
    with beacon.index(write=True) as index:
        index.check()
        taken = salvage.take(source, index)
        index.save_forgotten()
    beacon.redact_index()
    return taken.traces


def _restore_memory(path: Path, source: sqlite3.Connection) -> Path | None:
    existed = path.exists()
    try:
        with closing(database.open_to_write(path)) as live, database.explained(path):
            # Held until the connection closes, so that no write falls between the two copies.
            live.execute("PRAGMA locking_mode = EXCLUSIVE")
            live.execute("BEGIN EXCLUSIVE")
            live.commit()
            Store(live, path).is_current()  # A newer release's file is refused, untouched.
            database.check(live, path)
            if replaced := database.name_beside(path, "before-restore") if existed else None:
                database.save_copy(live, replaced)
            database.copy(source, live, path)
            return replaced
    except DamagedError:
        with database.draft(path) as fresh:
            database.save_copy(source, fresh)
            return database.replace_damaged(path, fresh)
