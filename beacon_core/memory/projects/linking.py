"""A person's word on which project a folder belongs to, for when the rules cannot know or are wrong."""

from pathlib import Path

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.storage.store import Store
from beacon_core.model.project import Project
from beacon_core.text.redaction import MARKER
from beacon_core.traces import projects
from beacon_core.traces.git import is_folder
from beacon_core.traces.index import Index
from beacon_core.traces.projects import Scope
from beacon_core.traces.projects.identity import without_branch
from beacon_core.traces.projects.links import Link, Links


@frozen(kw_only=True)
class Outcome:
    folder: str
    project: Project
    """The one that the folder is in now."""
    sessions: int
    """Those that ran in the folder and are in that project."""
    memories: int
    """All of that project's."""
    memories_left: int
    """Those that were recalled in the folder and no longer are, because they stay with its earlier project."""


def link(beacon: Beacon, folder: Path, target: Path | None) -> Outcome:
    """Put `folder` in the project of `target`, or of the working directory."""
    redact = beacon.registry.redaction(lasting=True)
    with beacon.index() as index, beacon.store() as store:
        path = _checked_folder(beacon, folder, store, index)
        before = _scope_at(beacon, folder, store, index)
        project = _checked_target(beacon, target, store, index)
    folders = beacon.projects.disk().folders
    if folders.key(path) == folders.key(project.path):
        raise BeaconError(f"{path} is that project's own folder; name the one that it should join with --project PATH")
    project = projects.redacted(without_branch(project), redact)
    with beacon.store(write=True) as store, store.transaction():
        links = Links(store.links(), folders)
        if earlier := links.at(path):
            store.delete_link(earlier)
        store.note_project(project)
        store.put_link(Link(path, project))
    return _outcome(beacon, folder, before)


def unlink(beacon: Beacon, folder: Path) -> Outcome:
    """Take `folder` out of its project: remove its link, or else make it a project of its own."""
    folders = beacon.projects.disk().folders
    with beacon.index() as index, beacon.store() as store:
        path = _checked_folder(beacon, folder, store, index)
        before = _scope_at(beacon, folder, store, index)
        existing = Links(store.links(), folders).at(path)
        if (existing and existing.is_apart) or not (existing or _shares_a_project(beacon, path, before, store, index)):
            raise BeaconError(f"{path} is in no other folder's project; see `beacon memory projects`")
    with beacon.store(write=True) as store, store.transaction():
        if existing:
            store.delete_link(existing)
        else:
            store.put_link(apart := Link.apart(path))
            store.note_project(apart.project)
    return _outcome(beacon, folder, before)


def _checked_folder(beacon: Beacon, folder: Path, store: Store, index: Index) -> str:
    disk = beacon.projects.disk()
    path, folders = disk.absolute(folder), disk.folders
    if not folders.can_be_linked(path):
        raise BeaconError(f"{path} is a home folder, or holds too much to be one project; name a folder in it")
    if MARKER in path or beacon.registry.redaction(lasting=True)(path) != path:
        raise BeaconError(
            "part of that path is redacted before it is stored, so it cannot be told from others; "
            "name a folder above that part, or use --project PATH on each command"
        )
    known = [each.folder for each in index.folders()]
    known += [each.folder for each in store.links()]
    known += [each.path for each in store.projects()]
    if not is_folder(path) and not any(folders.holds(path, each) for each in known):
        raise BeaconError(f"{path} does not exist and no session ran there; `beacon memory projects` lists the folders")
    return path


def _checked_target(beacon: Beacon, target: Path | None, store: Store, index: Index) -> Project:
    scope = _scope_at(beacon, target, store, index)
    known = {each.id for each in (*store.projects(), *index.projects())}
    if not scope.project.checkout and scope.ids.isdisjoint(known):
        place = target or f"the working directory, {Path.cwd()},"
        raise BeaconError(f"{place} is not in a project; name one with --project PATH")
    return scope.project


def _shares_a_project(beacon: Beacon, path: str, scope: Scope, store: Store, index: Index) -> bool:
    """Whether the project of `path` has any folder outside it."""
    disk = beacon.projects.disk()
    members = [scope.project, *(each for each in (*store.projects(), *index.projects()) if each.id in scope.ids)]
    ran = [each.folder for each in index.folders() if each.project.id in scope.ids and each.placed_by == "seen"]
    # Its own worktrees are elsewhere too, but they would only follow it.
    clones = [disk.project_at(Path(each)).path for each in ran if is_folder(each)]
    return any(each and not disk.folders.holds(path, each) for each in (*(member.path for member in members), *clones))


def _scope_at(beacon: Beacon, folder: Path | None, store: Store, index: Index) -> Scope:
    return beacon.scope(beacon.project_at(folder), store, index)


def _outcome(beacon: Beacon, folder: Path, before: Scope) -> Outcome:
    beacon.place_traces()
    disk = beacon.projects.disk()
    path = disk.absolute(folder)
    with beacon.index() as index, beacon.store() as store:
        scope, memories = _scope_at(beacon, folder, store, index), store.live_counts()
        ran = [each for each in index.folders() if disk.folders.holds(path, each.folder)]
    return Outcome(
        folder=path,
        project=without_branch(scope.project),
        sessions=sum(each.sessions for each in ran if each.project.id in scope.ids),
        memories=sum(memories.get(each, 0) for each in scope.ids),
        memories_left=sum(memories.get(each, 0) for each in before.ids - scope.ids),
    )
