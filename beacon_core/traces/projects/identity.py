"""A project's ids, and what two records of a folder say about being one repository."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Self

from attrs import evolve, frozen

from beacon_core.model.project import Project
from beacon_core.traces.git import NO_COMMITS
from beacon_core.traces.projects.folders import path_key
from beacon_core.traces.projects.remotes import remote_key, without_credentials


@frozen
class Scope:
    """A project, and every id that its records may carry."""

    project: Project
    ids: frozenset[str]

    @classmethod
    def alone(cls, project: Project) -> Self:
        return cls(project, frozenset([project.id]))


def id_for(key: str) -> str:
    return f"sha256:{hashlib.sha256(key.encode(errors='replace')).hexdigest()}"


def named(path: str, remote_url: str = "", branch: str = "") -> Project:
    """Return a project whose id comes from its remote, or else from its path."""
    key = remote_key(remote_url) or path_key(path)
    return Project(id=id_for(key), path=path, remote_url=without_credentials(remote_url), branch=branch)


def redacted(project: Project, redact: Callable[[str], str]) -> Project:
    return evolve(
        project,
        path=redact(project.path),
        remote_url=redact(project.remote_url),
        branch=redact(project.branch),
    )


def without_branch(project: Project) -> Project:
    return evolve(project, branch="") if project.branch else project


def is_repository(project: Project) -> bool:
    """Whether a checkout or a remote was seen. Otherwise all that is known of it is a folder."""
    return bool(project.checkout or project.remote_url)


def is_same_clone(one: Project, other: Project) -> bool:
    """Whether both were seen in one `.git` folder, whatever its path and remote were."""
    if one.git_folder and other.git_folder:
        return one.git_folder == other.git_folder
    return one.checkout == other.checkout and one.checkout not in ("", "unknown")


def began_differently(earlier: Project, later: Project) -> bool:
    """Whether `later` is known not to have grown out of `earlier`, or out of a copy of it."""
    return earlier.history not in ("", NO_COMMITS) and later.history not in ("", earlier.history)


def may_succeed(earlier: Project, later: Project) -> bool:
    """Whether the later of two records of one folder may be of the same repository as the earlier."""
    if is_same_clone(earlier, later):
        return True
    if earlier.remote_url:
        return earlier.id == later.id or remote_key(earlier.remote_url) == remote_key(later.remote_url) != ""
    return not began_differently(earlier, later)


class LocalIds:
    """Gives ids to repositories with no remote: their path's, unless an earlier repository there has that id."""

    def __init__(self, known: Iterable[Project] = ()) -> None:
        self._first: dict[str, Project] = {}
        self._by_mark: dict[tuple[str, str], str] = {}
        for project in known:
            self._note(project)

    def assign(self, project: Project) -> Project:
        """Return the project under the id that is its own. Pass projects in the order that they were seen."""
        if project.git_folder and not project.remote_url:
            marks = (self._by_mark.get((project.path, mark)) for mark in (project.git_folder, project.history))
            if known := next(filter(None, marks), "") if project.id in self._first else "":
                project = evolve(project, id=known)
            elif began_differently(self._first.get(project.id, project), project):
                project = evolve(project, id=id_for(f"{project.id} {project.git_folder}"))
            self._note(project)
        return project

    def _note(self, project: Project) -> None:
        if project.git_folder and not project.remote_url:
            self._by_mark.setdefault((project.path, project.git_folder), project.id)
            if project.history not in ("", NO_COMMITS):
                self._by_mark.setdefault((project.path, project.history), project.id)
                self._first.setdefault(project.id, project)
