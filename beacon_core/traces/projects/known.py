"""The projects that sessions and lessons have shown to exist, by folder and by name."""

from collections import defaultdict
from collections.abc import Iterable

from beacon_core.model.project import Project
from beacon_core.traces.git import is_folder
from beacon_core.traces.projects import remotes, worktrees
from beacon_core.traces.projects.folders import Folders
from beacon_core.traces.projects.identity import is_repository


class KnownProjects:
    def __init__(self, folders: Folders, seen_at: Iterable[tuple[str, Project]]) -> None:
        """`seen_at` pairs a folder with a project that was there. Each answer keeps their order."""
        self._folders = folders
        self._by_folder: dict[str, dict[str, Project]] = defaultdict(dict)
        self._by_name: dict[str, dict[str, Project]] = defaultdict(dict)
        for folder, project in seen_at:
            if is_repository(project):
                self._by_folder[folders.key(folder)].setdefault(project.id, project)
            if self._may_have_worktrees(project):
                for name in {project.name.lower(), remotes.repository_name(project.remote_url).lower()} - {""}:
                    self._by_name[name].setdefault(project.id, project)

    def holding(self, path: str) -> list[Project]:
        """The repositories that were at the nearest folder, from `path` up, that has had any."""
        nearest = next(filter(None, map(self._by_folder.get, self._folders.upwards(path))), {})
        return list(nearest.values())

    def named_by(self, folder: str) -> list[Project]:
        """Those whose name a worktree manager has put in `folder`."""
        name = self._name_in(folder)
        # Tools keep all sorts of things in their folders, and only a worktree that is gone has lost its `.git`.
        if not name or ("worktree" not in folder and "workspaces" not in folder and is_folder(folder)):
            return []
        found = list(self._by_name.get(name, {}).values())
        return [each for each in found if is_repository(each) or each.branch] or [
            each for each in found if not is_folder(each.path)
        ]

    def _may_have_worktrees(self, project: Project) -> bool:
        return is_repository(project) or not self._name_in(project.path)

    def _name_in(self, folder: str) -> str:
        """Also for the folder that stands for a repository's removed worktrees, so that its lessons follow them."""
        is_shared = worktrees.repository_folder(f"{folder}/x", self._folders) == folder
        return worktrees.repository_name(f"{folder}/x" if is_shared else folder, self._folders)
