"""Copying both databases, and putting a copy back, while other processes go on using them."""

import shutil
from contextlib import closing
from pathlib import Path

from attrs import Factory, define

from beacon_core.errors import BeaconError
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.storage.store import Store
from beacon_core.memory.upkeep import forgetting, restoring
from beacon_core.memory.upkeep.recleaning import clean_memory
from beacon_core.model.times import now
from beacon_core.system import atomic, database
from beacon_core.system.database import INDEX_NAME, STORE_NAME, DamagedError
from beacon_core.traces import salvage, schema, upkeep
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
    forgotten: list[str] = Factory(list)
    """The ids of lessons and traces that one side had and the other had forgotten."""


def back_up(beacon: Beacon, folder: Path | None) -> Backup:
    """Copy both databases into a new or empty folder, which gets its files whole or not at all."""
    backup = Backup(folder or beacon.backups_folder / now().replace(":", ""))
    if backup.folder.exists() and (not backup.folder.is_dir() or any(backup.folder.iterdir())):
        raise BeaconError(f"{backup.folder} is not an empty folder, and a backup replaces nothing; name a new one")
    if not (beacon.store_path.exists() or beacon.index_path.exists()):
        raise BeaconError(f"{beacon.index_path.parent} holds nothing to back up yet; run `beacon endpoint sync` first")
    if _has_backlog(beacon.index_path):
        beacon.refresh()
    database.make_private_folder(backup.folder)
    staging = atomic.temporary_name(backup.folder)
    try:
        forgetting.note_backup(beacon, backup.folder)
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


def _has_backlog(path: Path) -> bool:
    """Whether sessions were left unread. An index of an older format has none, and is backed up as it is."""
    if not (connection := database.open_to_read(path)):
        return False
    with closing(Index(connection, path)) as index:
        return index.format() == schema.FORMAT and bool(index.query("SELECT 1 FROM backlog LIMIT 1"))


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
        with closing(Index.open(path, migrate=False)) as index:
            index.check()
    else:
        with closing(Store.open(path, lambda store: None)) as store:
            store.check()


def contents(beacon: Beacon, folder: Path, *, index_only: bool) -> list[Path]:
    """The databases that `restore` would take from `folder`, each checked."""
    if staging := next(folder.glob(f"{atomic.TEMPORARY}*/*.db"), None):
        raise BeaconError(
            f"the backup in {folder} was never finished, so nothing was restored; try another, "
            f"or delete {staging.parent} to take what is whole"
        )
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
    """Put memory back as it was, and add what the index lacks. What was forgotten stays forgotten."""
    restored, paths = Restored(), {path.name: path for path in files}
    # The index first: if it turns out damaged it is salvaged and all this is run again.
    if INDEX_NAME in paths:
        _restore_index(beacon, paths[INDEX_NAME], restored)
    if STORE_NAME in paths:
        _restore_memory(beacon, paths[STORE_NAME], restored)
        with beacon.index() as index, closing(Index.open(files[0].with_name(INDEX_NAME), migrate=False)) as earlier:
            forgotten = {member for each in index.forgotten() for member in upkeep.family(earlier, each)}
        forgetting.forget_scores(beacon, forgotten)
        clean_memory(beacon, force=True)
        if beacon.index_path.exists():
            beacon.place_traces()  # The links are now the backup's.
    return restored


def _restore_index(beacon: Beacon, path: Path, restored: Restored) -> None:
    with closing(Index.open(path, migrate=False)) as backup, beacon.index(write=True) as index:
        index.check()
        # A sync into a new index has read these from the harness's files again.
        read_again = [each for each in backup.forgotten() if index.traces([each]) and not index.fact(f"allowed {each}")]
        for trace_id in read_again:
            restored.forgotten += upkeep.forget(index, trace_id)
        restored.traces = salvage.take(backup.connection, index).traces
        index.save_forgotten()
    beacon.redact_index()


def _restore_memory(beacon: Beacon, source: Path, restored: Restored) -> None:
    path, existed = beacon.store_path, beacon.store_path.exists()
    with closing(Store(database.in_memory(), path)) as backup:
        with closing(Store.open(source, beacon.adopt)) as opened:
            database.copy(opened.connection, backup.connection, source)
        try:
            with closing(Store(database.open_to_write(path), path)) as live:
                # Held until the connection closes, so that no write falls between the two copies.
                for statement in ("PRAGMA locking_mode = EXCLUSIVE", "BEGIN EXCLUSIVE", "COMMIT"):
                    live.query(statement)
                live.is_current()  # A newer release's file is refused, untouched.
                database.check(live.connection, path)
                restored.forgotten += restoring.forget_again(backup, restoring.forgotten(live))
                if existed:
                    restored.replaced_memory = database.name_beside(path, "before-restore")
                    database.save_copy(live.connection, restored.replaced_memory)
                restoring.replace(live, backup)
        except DamagedError:
            restored.forgotten += restoring.forget_again(backup, restoring.forgotten(backup))
            with database.draft(path) as fresh:
                database.save_copy(backup.connection, fresh)
                restored.replaced_memory = database.replace_damaged(path, fresh)
    restored.memory = True
