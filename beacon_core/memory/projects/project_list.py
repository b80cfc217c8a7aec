"""Every project, with its folders and how much it holds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from attrs import Factory, define, evolve, frozen

from beacon_core.memory.beacon import Beacon
from beacon_core.memory.storage.store import Store
from beacon_core.model.project import Project
from beacon_core.traces.git import is_folder
from beacon_core.traces.index import Index, Ran
from beacon_core.traces.projects import Scope
from beacon_core.traces.projects.disk import Disk
from beacon_core.traces.projects.folders import Folders
from beacon_core.traces.projects.identity import is_same_clone, without_branch
from beacon_core.traces.projects.links import Link


@define
class Folder:
    """A folder that sessions ran in, counted with those below it."""

    path: str
    exists: bool
    sessions: int = 0
    placed_by: set[str] = Factory(set)
    """See `sessions.Rule`."""


@frozen(kw_only=True)
class Summary:
    project: Project
    ids: frozenset[str]
    folders: list[Folder]
    memories: int
    candidates: int
    """Those that wait for a review."""
    last_session: str
    current: bool
    """The working directory is in it."""

    @property
    def sessions(self) -> int:
        return sum(each.sessions for each in self.folders)


@frozen
class Listing:
    projects: list[Summary]
    """The most recently used first."""
    unplaced: list[Folder]


def list_projects(beacon: Beacon, index: Index, store: Store, only: Path | None = None) -> Listing:
    """List every project, or those that the folder `only` has held."""
    disk, scopes = beacon.projects.disk(), beacon.scopes(store, index)
    here = beacon.scope(beacon.project_at(only), store, index).ids
    ran: dict[Scope | None, list[Ran]] = defaultdict(list)
    for each in index.folders():
        ran[scopes.get(each.project.id)].append(each)
    # A lesson's folder adds nothing to those of sessions unless it was seen to be a checkout.
    stored = [each for each in store.projects() if each.checkout or scopes.get(each.id) not in ran]
    for each in (*map(_without_sessions, stored), *map(_without_sessions, store.links())):
        ran[scopes.get(each.project.id)].append(each)
    unplaced = _folders(ran.pop(None, []), disk.folders)
    memories, candidates = store.live_counts(), store.pending_counts()
    summaries = [
        Summary(
            project=_as_it_is_now(scope.project, places, disk),
            ids=scope.ids,
            folders=_folders(places, disk.folders),
            memories=sum(memories.get(each, 0) for each in scope.ids),
            candidates=sum(candidates.get(each, 0) for each in scope.ids),
            last_session=max(each.ended_at for each in places),
            current=not here.isdisjoint(scope.ids),
        )
        for scope, places in ran.items()
        if scope and not (only and here.isdisjoint(scope.ids))
    ]
    summaries.sort(key=lambda each: (each.last_session, each.project.path), reverse=True)
    return Listing(summaries, [] if only else unplaced)


def _without_sessions(source: Project | Link) -> Ran:
    if isinstance(source, Link):
        return Ran(folder=source.folder, placed_by="link", project=source.project, sessions=0, ended_at="")
    return Ran(folder=source.path, placed_by="", project=source, sessions=0, ended_at="")


def _as_it_is_now(first_seen: Project, places: Sequence[Ran], disk: Disk) -> Project:
    """Return the project with today's path and remote, if its checkout is still on disk."""
    for seen in dict.fromkeys((first_seen, *(each.project for each in places))):
        checkout = disk.checkout_at(seen.path) if seen.checkout else None
        if checkout and is_same_clone(seen, now := disk.project_of(checkout)):
            return evolve(now, id=first_seen.id, branch="")
    return without_branch(first_seen)


def _folders(places: Iterable[Ran], folders: Folders) -> list[Folder]:
    """Return the outermost folders, the busiest first. One that was linked is always listed by itself."""
    found: dict[str, Folder] = {}
    for place in sorted(places, key=lambda each: len(folders.key(each.folder))):
        key = folders.key(place.folder) or place.folder
        holder = next(filter(None, map(found.get, (key, *folders.upwards(place.folder)))), None)
        if holder is None or (place.placed_by == "link" and key not in found and "link" not in holder.placed_by):
            holder = found[key] = Folder(place.folder, exists=is_folder(folders.local(place.folder)))
        holder.sessions += place.sessions
        holder.placed_by |= {place.placed_by} - {""}
    return sorted(found.values(), key=lambda each: (-each.sessions, each.path))
