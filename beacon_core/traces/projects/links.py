"""Folders whose project a person has chosen. These decisions outrank every rule."""

from collections.abc import Iterable
from typing import NamedTuple

from beacon_core.model.project import Project
from beacon_core.traces.projects.folders import Folders
from beacon_core.traces.projects.identity import id_for, is_repository


class Link(NamedTuple):
    folder: str
    project: Project

    @classmethod
    def apart(cls, folder: str) -> "Link":
        """Return a link that makes the folder a project of its own, with an id that no rule gives."""
        return cls(folder, Project(id=id_for(f"apart {folder}"), path=folder))

    @property
    def is_apart(self) -> bool:
        return self == self.apart(self.folder)


class Links:
    def __init__(self, links: Iterable[Link], folders: Folders) -> None:
        self._by_folder = {folders.key(each.folder): each for each in links}
        self._folders = folders

    def at(self, folder: str) -> Link | None:
        return self._by_folder.get(self._folders.key(folder))

    def over(self, folder: str, project: Project) -> Link | None:
        """Return the link that decides for a folder which the rules put in `project`.

        That is the nearest above the folder or, for a worktree, above its main checkout. A link takes in no repository
        that lies below it.
        """
        if not self._by_folder:
            return None
        for path in (folder, project.path):
            link = next(filter(None, map(self._by_folder.get, self._folders.enclosing(path))), None)
            if link and not (is_repository(project) and self._folders.is_below(project.path, link.folder)):
                return link
        return None
