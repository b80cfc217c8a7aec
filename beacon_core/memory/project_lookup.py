"""From a folder to its project, and from a project to every id that its records may carry."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from attrs import evolve

from beacon_core.environment import Environment
from beacon_core.errors import BeaconError
from beacon_core.memory.storage import stored_projects
from beacon_core.model.project import Project
from beacon_core.system.database import INDEX_NAME, STORE_NAME, open_to_read
from beacon_core.traces.git import NO_COMMITS
from beacon_core.traces.projects.disk import Disk
from beacon_core.traces.projects.identity import LocalIds, Scope, is_repository
from beacon_core.traces.projects.links import Link, Links
from beacon_core.traces.projects.scopes import Scopes

if TYPE_CHECKING:
    from beacon_core.memory.storage.store import Store
    from beacon_core.traces.index import Index, Ran

T = TypeVar("T")


class Indexed(NamedTuple):
    """What the trace index says of projects."""

    projects: Sequence[Project] = ()
    moved_ids: Mapping[str, str] = {}
    folders: Sequence[Ran] = ()

    @classmethod
    def of(cls, index: Index, *, with_folders: bool) -> Indexed:
        return cls(index.projects(), index.moved_ids(), index.folders() if with_folders else ())


class ProjectLookup:
    def __init__(self, environment: Environment, warn: Callable[[str], None]) -> None:
        self._environment = environment
        self._warn = warn
        self._index_path = environment.data_folder / INDEX_NAME
        self._last_read: tuple[object, Indexed] = None, Indexed()

    def disk(self) -> Disk:
        return Disk(self._environment, self._warn)

    def links(self) -> list[Link]:
        return self._read_store(stored_projects.read_links)

    def stored(self) -> list[Project]:
        return self._read_store(stored_projects.read_projects)

    def _read_store(self, read: Callable[[sqlite3.Connection, Path], list[T]]) -> list[T]:
        """Return nothing if `memory.db` is missing or cannot be read. A command that needs the file says why."""
        path = self._environment.data_folder / STORE_NAME
        with suppress(BeaconError):
            if connection := open_to_read(path):
                with closing(connection):
                    return read(connection, path)
        return []

    def project_at(self, folder: Path | None) -> Project:
        """Return the project of `folder`, or of the working directory."""
        disk = self.disk()
        try:
            folder = folder or Path.cwd()
            found, path = disk.project_at(folder), disk.absolute(folder)
        except FileNotFoundError:
            raise BeaconError("the working directory no longer exists; give --project PATH") from None
        link = Links(self.links(), disk.folders).over(path, found)
        return evolve(link.project, branch=found.branch) if link else found

    def scope(self, project: Project, store: Store, index: Index | None = None) -> Scope:
        """Return a project with all of its ids. Unless given, the index is opened only if it could add any."""
        disk, stored, links = self.disk(), store.projects(), store.links()
        if index:
            indexed = Indexed.of(index, with_folders=not is_repository(project))
        elif not links and (scope := _certain_scope(project, stored, disk)):
            return scope
        else:
            indexed = self._indexed(with_folders=not is_repository(project))
        return _scope(project, stored, links, indexed, disk)

    def scope_to_file_under(self, project: Project, store: Store) -> Scope:
        """Return the scope for a new record. The index is always read: its sessions may hold this path's id."""
        indexed = self._indexed(with_folders=not is_repository(project))
        return _scope(project, store.projects(), store.links(), indexed, self.disk())

    def scopes(self, store: Store, index: Index) -> dict[str, Scope]:
        """Return every project, under each of its ids."""
        disk = self.disk()
        known = [*store.projects(), *index.projects()]
        return Scopes(disk, known, Links(store.links(), disk.folders), index.moved_ids()).all()

    def _indexed(self, *, with_folders: bool) -> Indexed:
        """Return what the index says of projects, reading it again only when the file has changed."""
        try:
            stat = self._index_path.stat()
        except OSError:
            return Indexed()
        if self._last_read[0] != (stamp := (stat.st_mtime_ns, stat.st_size, with_folders)):
            from beacon_core.traces.index import Index

            try:
                with closing(Index.open(self._index_path)) as index:
                    self._last_read = stamp, Indexed.of(index, with_folders=with_folders)
            except BeaconError as error:
                self._warn(f"lessons that were filed under another folder or remote may be missed: {error}")
                return Indexed()
        return self._last_read[1]


def _certain_scope(project: Project, stored: Sequence[Project], disk: Disk) -> Scope | None:
    """Return the scope from memory alone, if every project was seen on disk and no other resembles this one."""
    if not all(each.checkout for each in (project, *stored)):
        return None
    scope = _scope(project, stored, (), Indexed(), disk)
    marks = {mark for each in (project, *stored) if each is project or each.id in scope.ids for mark in _marks(each)}
    return scope if all(each.id in scope.ids or marks.isdisjoint(_marks(each)) for each in stored) else None


def _marks(project: Project) -> list[str]:
    return [each for each in (project.path, project.history) if each not in ("", NO_COMMITS)]


def _scope(project: Project, stored: Sequence[Project], links: Sequence[Link], indexed: Indexed, disk: Disk) -> Scope:
    known = [*stored, *indexed.projects]
    project = LocalIds(known).assign(project)
    is_decided = any(link.project.id == project.id for link in links)
    occupants = [] if is_repository(project) or is_decided else _occupants(project, stored, indexed, disk)
    scopes = Scopes(disk, [*known, project], Links(links, disk.folders), indexed.moved_ids)
    if not occupants:
        return scopes.of(project)
    found = [scopes.of(each) for each in (project, *occupants)]
    return Scope(evolve(found[-1].project, branch=project.branch), frozenset().union(*(each.ids for each in found)))


def _occupants(folder: Project, stored: Sequence[Project], indexed: Indexed, disk: Disk) -> list[Project]:
    """Return every project that has been in a folder which holds no checkout now, or in the nearest above it."""
    by_folder: dict[str, list[Project]] = {}
    ran = ((each.folder, each.project) for each in indexed.folders)
    for path, project in (*((each.path, each) for each in stored), *ran):
        if project.id:
            by_folder.setdefault(disk.folders.key(path), []).append(project)
    keys = (disk.folders.key(folder.path) or "?", *disk.folders.upwards(folder.path))
    return next(filter(None, map(by_folder.get, keys)), [])
