"""The project folder of an IDE chat. One database can mix every generation's way of recording it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from attrs import evolve

from beacon_core import BeaconError, Item, Record, TraceInfo, database_stamp, open_database, read_json, uri_path
from beacon_harness_cursor import state
from beacon_harness_cursor.tracked import worked_in

# A damaged index costs only its hint: the next one is tried.
_DAMAGE = (BeaconError, OSError, ValueError, LookupError, TypeError, AttributeError)
_OWN_WORKTREE = re.compile(r"[/\\]\.cursor[/\\]worktrees[/\\]")


def chat_place(path: Path, chat: str, data: Record, header: Record, items: Sequence[Item]) -> TraceInfo:
    """Where a chat ran: its window's folder, and what Cursor noted of git."""
    folder = _chat_folder(path, chat, data, header)
    with suppress(*_DAMAGE):
        if (worktree := data.get("gitWorktree") or {}).get("worktreePath"):
            return TraceInfo(
                session_id=chat,
                cwd=worktree["worktreePath"],
                root="" if folder == worktree["worktreePath"] or _OWN_WORKTREE.search(folder) else folder,
                branch=worktree.get("branchName") or "",
                worktree=True,
            )
        listed = data.get("trackedGitRepos") or header.get("trackedGitRepos") or []
        tracked = {uri_path({"path": each["repoPath"]}): each for each in listed}
        if repository := next(iter(tracked)) if len(tracked) == 1 else worked_in(list(tracked), items, folder):
            return _in_repository(chat, folder, repository, tracked[repository])
    return TraceInfo(session_id=chat, cwd=folder)


def _in_repository(chat: str, folder: str, repository: str, tracked: Record) -> TraceInfo:
    """For a chat that worked in just one repository. A window with several roots, or none, has no `folder`."""
    folder = folder or repository
    latest = max(tracked.get("branches") or [{}], key=lambda each: each.get("lastInteractionAt") or 0)
    info = TraceInfo(session_id=chat, cwd=folder, branch=latest.get("branchName") or "")
    # Compared as Windows paths, which take either separator.
    window, checkout = PureWindowsPath(folder), PureWindowsPath(repository)
    if window.is_relative_to(checkout):
        return info
    if not _OWN_WORKTREE.search(repository) and (checkout.is_relative_to(window) or _OWN_WORKTREE.search(folder)):
        return evolve(info, root=repository)
    return TraceInfo(session_id=chat, cwd=folder)


def _chat_folder(path: Path, chat: str, *records: Record) -> str:
    storage = path.parent.parent / "workspaceStorage"
    for record in records:
        if folder := _recorded_folder(record, storage):
            return folder
    return workspace_folder(path.parent) or _listed_folders(path, database_stamp(path)).get(chat, "")


def workspace_folder(directory: Path) -> str:
    """The folder named by `workspace.json`. A window with several roots has none."""
    with suppress(*_DAMAGE):
        return uri_path(read_json(directory / "workspace.json")["folder"])
    return ""


def _recorded_folder(record: Record, storage: Path) -> str:
    with suppress(*_DAMAGE):
        identifier = record.get("workspaceIdentifier") or {}
        name = identifier.get("id") or record.get("workspaceId")
        return uri_path(identifier.get("uri")) or (workspace_folder(storage / Path(name).name) if name else "")
    return ""


@lru_cache(1)
def _listed_folders(path: Path, stamp: str) -> dict[str, str]:
    """By chat: from each workspace's own list (to 2.x), then from the global list (3.0), which wins."""
    storage, folders = path.parent.parent / "workspaceStorage", {}
    for database in sorted(storage.glob("*/state.vscdb")):
        folders.update(_workspace_chats(database, database_stamp(database)))
    with suppress(*_DAMAGE), open_database(path) as connection:
        for record in state.item(connection, "composer.composerHeaders").get("allComposers", ()):
            if folder := _recorded_folder(record, storage):
                folders[record["composerId"]] = folder
    return folders


@lru_cache(4096)
def _workspace_chats(database: Path, stamp: str) -> dict[str, str]:
    if folder := workspace_folder(database.parent):
        with suppress(*_DAMAGE), open_database(database) as connection:
            data = state.item(connection, "composer.composerData")
            chats = [each["composerId"] for each in data.get("allComposers", ())]
            return dict.fromkeys([*chats, *data.get("selectedComposerIds", ())], folder)
    return {}
