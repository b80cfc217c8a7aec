"""Telling OpenCode's stores apart: databases, JSON trees and exports."""

import os
from collections.abc import Iterator
from pathlib import Path

from beacon_core import BeaconError, Item, Skipped, Source, find_sources
from beacon_harness_opencode import database, export, tree

_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".json", ".json.gz", ".json.zst")
_CREDENTIALS = frozenset(("auth.json", "mcp-auth.json", "account.json"))
# In the data folder these hold other people's files, such as whole checkouts.
_NOT_HISTORY = frozenset(("bin", "log", "repos", "snapshot", "tool-output", "worktree"))


def list_sources(location: Path) -> Iterator[Source | Skipped]:
    if not location.is_dir():
        yield from _in_file(location)
        return
    errors: list[OSError] = []
    for name, folders, files in os.walk(location, onerror=errors.append):
        folder = Path(name)
        if tree.is_tree(folder):
            folders.clear()
            yield from tree.list_sessions(folder)
            continue
        if "storage" in folders or "opencode.db" in files:
            folders[:] = set(folders) - _NOT_HISTORY
        folders.sort()
        for file in sorted(files):
            if file.endswith(_SUFFIXES) and file not in _CREDENTIALS:
                yield from _in_file(folder / file)
    for error in errors:
        yield Skipped(path=str(error.filename), reason=f"cannot list it ({error.strerror}); check its permissions")


def read_source(source: Source) -> Iterator[Item]:
    if source.part:
        return database.read_session(source.path, source.part)
    if root := tree.root_of(source.path):
        return tree.read_session(root, source.path)
    return export.read_export(source.path)


def _in_file(path: Path) -> Iterator[Source | Skipped]:
    try:
        if not path.is_file():
            yield Skipped(path=str(path), reason="not a regular file")
        elif database.is_database(path):
            yield from database.list_sessions(path)
        elif root := tree.root_of(path):
            yield tree.source_of(root, path)
        else:
            yield from find_sources(path)
    except BeaconError as error:
        yield Skipped(path=str(path), reason=str(error))
    except OSError as error:
        yield Skipped(path=str(path), reason=f"cannot read it ({error.strerror}); check the file")
