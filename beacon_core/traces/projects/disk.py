"""What a folder says of its project, and what one session says when it is taken alone."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from beacon_core.environment import Environment
from beacon_core.model.project import Project
from beacon_core.traces.git import Checkout, find_checkout, is_folder
from beacon_core.traces.projects import worktrees
from beacon_core.traces.projects.folders import Folders, is_absolute
from beacon_core.traces.projects.git_config import Remotes
from beacon_core.traces.projects.identity import is_same_clone, named
from beacon_core.traces.projects.remotes import remote_key

if TYPE_CHECKING:
    from beacon_core.model.trace import TraceInfo


class _BareFolder(NamedTuple):
    """The fields of `TraceInfo` for a bare folder. Importing that class would slow every recall."""

    cwd: str
    root: str = ""
    remote_url: str = ""
    branch: str = ""
    worktree: bool = False


class Seen(NamedTuple):
    project: Project
    tree: str = ""
    """The root of the working tree that holds the session's folder, if that was on disk."""


class Disk:
    """Finds the project of a folder. It caches what it reads, so make one for each sync or look-up."""

    def __init__(self, environment: Environment, warn: Callable[[str], None]) -> None:
        self.folders = Folders(environment)
        self.remotes = Remotes(environment, warn)
        self._home = environment.home.resolve()
        self._checkouts: dict[str, Checkout | None] = {}
        self._projects: dict[Checkout, Project] = {}

    def absolute(self, folder: Path) -> str:
        """Return the absolute path of a folder that a person names, which may be another system's."""
        path = self.folders.local(str(folder))
        return path if is_absolute(path) and not Path(path).is_absolute() else str(Path(path).resolve())

    def project_at(self, folder: Path) -> Project:
        """Return the project of a folder that a person names, whether or not it still exists."""
        path = self.absolute(folder)
        found = self.seen_by(_BareFolder(path)).project
        return found if found.id else named(path)

    def seen_by(self, info: "TraceInfo | _BareFolder", started_at: str = "") -> Seen:
        """Return a session's project: from the disk if it can be, and otherwise from what the harness recorded."""
        folder, root = self.folders.local(info.cwd or info.root), self.folders.local(info.root)
        remote_url = self.remotes.with_real_host(info.remote_url)
        if not folder:
            return Seen(named("", remote_url, info.branch) if remote_url else Project())
        if is_folder(folder):
            checkouts, is_worktree = list(filter(None, map(self.checkout_at, (folder, root)))), info.worktree
        else:
            guess = worktrees.main_checkout(folder, self.folders)
            checkouts = [
                *filter(None, map(self.checkout_at, (folder, root, guess))),
                *self._former_owners(info, folder),
            ]
            root, started_at, is_worktree = root or guess, "", info.worktree or worktrees.has_worktree_shape(folder)
        for checkout in checkouts:
            project = self.project_of(checkout)
            if not self._came_later(checkout, project, remote_url, started_at):
                return Seen(evolve(project, branch=info.branch or project.branch), _tree_holding(folder, checkout))
        if is_worktree and not (root or remote_url):
            return Seen(Project(path=folder, branch=info.branch))
        return Seen(named(root or folder, remote_url, info.branch))

    def checkout_at(self, path: str) -> Checkout | None:
        """Return the repository that holds `path`. A home folder kept in git does not own the folders below it."""
        if path not in self._checkouts:
            folder = Path(self.folders.local(path))
            found = find_checkout(folder, self.folders.local) if folder.is_absolute() else None
            self._checkouts[path] = found if found and (found.main != self._home or folder == found.main) else None
        return self._checkouts[path]

    def project_of(self, checkout: Checkout) -> Project:
        if checkout not in self._projects:
            self._projects[checkout] = evolve(
                named(str(checkout.main), self.remotes.of(checkout), checkout.branch()),
                checkout=checkout.time_stamp(),
                git_folder=checkout.git_folder(),
                history=checkout.history(),
            )
        return self._projects[checkout]

    def still_holds(self, project: Project) -> bool:
        """Whether the clone that `project` was seen in is still at its path."""
        checkout = self.checkout_at(project.path)
        return checkout is not None and is_same_clone(project, self.project_of(checkout))

    def _former_owners(self, info: "TraceInfo | _BareFolder", folder: str) -> Iterator[Checkout]:
        """Yield the repositories beside a folder that is gone, if it was one of their worktrees."""
        for checkout in filter(None, map(self.checkout_at, worktrees.shorter_names(folder))):
            if info.worktree or checkout.had_worktree(folder, info.branch):
                yield checkout

    def _came_later(self, checkout: Checkout, now: Project, recorded_url: str, started_at: str) -> bool:
        """Whether the folder now holds another repository than the one that the session ran in."""
        recorded = {remote_key(recorded_url), remote_key(self.remotes.resolved(recorded_url))} - {""}
        if not recorded or not now.remote_url or remote_key(now.remote_url) in recorded:
            return False
        return not started_at or checkout.set_up_ns() / 1e9 > datetime.fromisoformat(started_at).timestamp()


def _tree_holding(folder: str, checkout: Checkout) -> str:
    """Return the checkout's root if `folder` is in it. A folder that is gone may have been a worktree of its own."""
    return str(checkout.tree) if is_folder(folder) and Path(folder).resolve().is_relative_to(checkout.tree) else ""
