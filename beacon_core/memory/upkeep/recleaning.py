"""Noticing that `memory.db` was written under older redaction rules, and saying what cleaning it changed."""

from contextlib import closing, suppress

from beacon_core.errors import BeaconError
from beacon_core.memory.beacon import Beacon
from beacon_core.system import atomic, database
from beacon_core.system.database import DamagedError, UnwritableError
from beacon_core.text.cleaning import count
from beacon_core.version import __version__

_NOTE_NAME = "memory-redacted-for.txt"
"""Holds the versions of Beacon and of the redactors that every record has been through."""
_NAMED = 5


def clean_memory(beacon: Beacon, *, force: bool = False) -> None:
    """Migrate `memory.db` and put it through today's redactors, once. Only the command line calls this."""
    if not beacon.store_path.exists():
        return
    note = beacon.store_path.with_name(_NOTE_NAME)
    try:
        # What is served is redacted in any case, and a command that needs a damaged store says so itself.
        with suppress(DamagedError, UnwritableError, OSError):
            versions = {*beacon.registry.redaction().versions, f"beacon={__version__}"}
            if force or not note.exists() or not versions <= set(note.read_text("utf-8", "replace").split("\n")):
                _migrate(beacon)
                _clean(beacon)
                atomic.write_file(note, "\n".join(sorted(versions)), 0o600)
    except BeaconError as error:
        beacon.warn(f"{beacon.store_path} was not redacted again: {error}")


def _migrate(beacon: Beacon) -> None:
    """Migrate the file, so that each read need not migrate a copy. One that only the original Beacon wrote is left."""
    from beacon_core.memory.storage.store import Store

    with closing(Store(database.open_to_read(beacon.store_path) or database.in_memory(), beacon.store_path)) as store:
        is_outdated = store.has_table("beacon_memories") and not store.is_current()
    if is_outdated:
        with beacon.store(write=True):
            pass  # Opening it to write does it.


def _clean(beacon: Beacon) -> None:
    from beacon_core.memory.storage.store import Store
    from beacon_core.memory.upkeep import cleaning

    redact = beacon.registry.redaction(lasting=True)
    # On a copy first, so that a store with nothing to hide is not written.
    with beacon.store() as store, closing(Store(database.in_memory(), store.path)) as trial:
        database.copy(store.connection, trial.connection, store.path)
        if not cleaning.clean(trial, redact):
            return
    from beacon_core.memory.upkeep.forgetting import copies

    with beacon.store(write=True) as store:
        with store.transaction():
            changed = cleaning.clean(store, redact)
        store.erase()
    named = ", ".join(changed[:_NAMED]) + (", and others" if changed[_NAMED:] else "")
    beacon.warn(
        f"redaction now hides more, so it was erased from {count(len(changed), 'stored record')} ({named}); "
        "run `beacon memory check --fix` where they are pinned, installed or exported"
    )
    for path in copies(beacon, beacon.store_path):
        beacon.warn(f"{path} may still hold what was erased; delete that too")
