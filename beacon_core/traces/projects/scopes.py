"""Which ids are one project. A project gains an id whenever its remote or, without one, its folder changes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from attrs import evolve

from beacon_core.model.project import Project
from beacon_core.traces.git import NO_COMMITS, is_folder
from beacon_core.traces.projects import identity, remotes, worktrees
from beacon_core.traces.projects.disk import Disk
from beacon_core.traces.projects.folders import Folders
from beacon_core.traces.projects.identity import Scope, is_repository
from beacon_core.traces.projects.links import Links
from beacon_core.traces.projects.remotes import remote_key

Pairs = Iterator[tuple[Project, Project]]


class Scopes:
    """Joins the ids that are one project's, in time linear in the number of records."""

    def __init__(
        self, disk: Disk, known: Iterable[Project], links: Links | None = None, moved: Mapping[str, str] | None = None
    ) -> None:
        """`known` come oldest first. `moved` maps an id to that of the project where its sessions were placed."""
        self._disk = disk
        self._records = list(dict.fromkeys(identity.without_branch(each) for each in known if each.id))
        self._by_id = _grouped(self._records, lambda each: each.id)
        self._order = {project_id: position for position, project_id in enumerate(self._by_id)}
        self._joined: dict[str, set[str]] = defaultdict(set)
        self._same_clone: dict[str, set[str]] = defaultdict(set)
        """Kept apart from `_joined`, because clones of one template part ways."""
        self._owners: dict[str, Project] = {}
        """By the id of a folder that is no project of its own, the project that it belongs to."""
        ruled = self._follow_links(links) if links else self._records
        self._remotes_by_clone: dict[str, set[str]] = defaultdict(set)
        for one, other in (*_same_git_folder(ruled), *self._same_time_stamp(ruled), *self._copies(ruled)):
            self._join_clones(one, other)
        for one, other in self._same_remote(ruled):
            self._join(one.id, other.id)
        self._join_successors(ruled)
        self._follow_sessions(moved or {}, {each.id for each in ruled})
        self._join_folders(ruled)

    def of(self, project: Project) -> Scope:
        """Return the scope of a known project. It goes by the first id that its remote had, which outlives a move."""
        if owner := self._owners.get(project.id):
            project = evolve(owner, branch=project.branch)
        ids = self._reachable(project)
        remote = self._remote(project)
        alike = (each for each in ids if each not in self._owners and self._remote_of(each) == remote)
        return Scope(evolve(project, id=min(alike, key=self._position, default=project.id)), frozenset(ids))

    def all(self) -> dict[str, Scope]:
        """Return every project, under each of its ids."""
        found: dict[str, Scope] = {}
        for project in sorted(self._records, key=lambda each: (each.id in self._owners, not each.checkout)):
            if project.id not in found:
                scope = self.of(project)
                found.update(dict.fromkeys(scope.ids, scope))
        return found

    def only_one(self, candidates: Sequence[Project]) -> Project | None:
        """Return the first candidate if they are all one project."""
        others = {each.id for each in candidates[1:]}
        return candidates[0] if candidates and (not others or others <= self._reachable(candidates[0])) else None

    def _reachable(self, project: Project) -> set[str]:
        """Return every id that is joined to this project's.

        A clone that has changed its remote keeps what it had, but gains nothing from other clones that left it too.
        """
        own = self._remotes_by_clone.get(_clone(project), set())
        found = {project.id}
        for member in (waiting := [project.id]):
            clones = self._same_clone.get(member, set())
            if len(own) > 1:
                clones = {each for each in clones if self._remote_of(each) in ("", *own)}
            new = (self._joined.get(member, set()) | clones) - found
            found |= new
            waiting += new
        return found

    def _follow_links(self, links: Links) -> list[Project]:
        """Move each id whose folders are all linked to the link's project. Return the records that no link covers."""
        linked = {each: link for each in self._records if (link := links.over(each.path, each))}
        ruled = [each for each in self._records if each not in linked]
        elsewhere = {each.id for each in ruled}
        for record, link in linked.items():
            if record.id not in elsewhere and record.id != link.project.id:
                self._move_id(record.id, link.project)
        return ruled

    def _same_remote(self, records: Sequence[Project]) -> Pairs:
        """Yield records that have one remote, and each local clone with the folder that it was cloned from."""
        with_remote = [each for each in records if each.remote_url]
        by_remote = _grouped(with_remote, lambda each: remote_key(each.remote_url))
        for group in (*by_remote.values(), *_grouped(with_remote, self._remote).values()):
            yield from pairwise(group)
        origins = {self._disk.folders.key(key): group[0] for key, group in by_remote.items()}
        for record in records:
            if clone := origins.get(self._disk.folders.key(record.path) or "?"):
                yield record, clone

    def _same_time_stamp(self, records: Sequence[Project]) -> Pairs:
        """Yield records of one clone by its time stamp, which is all that 0.1.0 stored of it."""
        for group in _grouped(records, lambda each: each.checkout.replace("unknown", "")).values():
            for old in (each for each in group if not each.git_folder):
                yield from ((old, each) for each in group if each.id != old.id and self._has_become(old, each))

    def _has_become(self, old: Project, other: Project) -> bool:
        """Whether `other` is `old` after a move or a new remote, and not a copy with the same time stamp.

        A time in whole seconds was set, as by unpacking, so it proves too little when folder and remote both differ.
        """
        if old.remote_url and not self._same_path(old, other):
            checkouts = filter(None, map(self._disk.checkout_at, (old.path, other.path)))
            if any(each.time_stamp() == old.checkout and each.set_up_ns() % 10**9 == 0 for each in checkouts):
                return False
        return self._took_its_place(old, other)

    def _copies(self, records: Sequence[Project]) -> Pairs:
        """Yield each original with the copy that replaced it, as after a move to another disk."""
        for group in _grouped(records, lambda each: each.history.replace(NO_COMMITS, "")).values():
            for position, later in enumerate(group):
                yield from ((each, later) for each in group[:position] if self._is_copied_to(each, later))

    def _is_copied_to(self, earlier: Project, later: Project) -> bool:
        """Whether `later` replaced `earlier`. Scripted repositories begin alike, so times or names must agree too."""
        if earlier.id == later.id:
            return False
        same_times = earlier.checkout == later.checkout
        if earlier.remote_url:
            return same_times and self._same_path(earlier, later)
        return (same_times or earlier.name == later.name) and self._took_its_place(earlier, later)

    def _join_successors(self, records: Sequence[Project]) -> None:
        """Join each repository that had no remote to the next one in its folder."""
        for group in _grouped(records, lambda each: self._disk.folders.key(each.path)).values():
            if len(group) > 1:
                for earlier in _grouped([each for each in group if not each.remote_url], lambda each: each.id).values():
                    if later := self._successor(earlier, group):
                        self._join(earlier[0].id, later.id)

    def _successor(self, earlier: list[Project], in_folder: list[Project]) -> Project | None:
        """Return the repository that followed `earlier`, the records of one id with no remote, in their folder."""
        seen = [each for each in earlier if each.checkout]
        if not seen or any(map(self._remote_of, self._same_clone.get(seen[0].id, ()))):
            return None
        later = (each for each in in_folder[in_folder.index(seen[0]) :] if each.id != seen[0].id)
        # A remote that was only recorded may be of the same days, whichever record was stored first.
        recorded = (each for each in in_folder if each.remote_url and not each.checkout and not seen[0].git_folder)
        fitting = (each for each in (*later, *recorded) if all(identity.may_succeed(one, each) for one in seen))
        return next(filter(is_repository, fitting), None)

    def _follow_sessions(self, moved: Mapping[str, str], ruled: set[str]) -> None:
        """Move each id whose sessions were all placed in another project to that one."""
        for old, new in moved.items():
            # A path's id may since have been taken by a repository of its own.
            records = self._by_id.get(old, [])
            if old in ruled and new in self._by_id and not any(e.checkout and not e.remote_url for e in records):
                self._move_id(old, self._by_id[new][0])

    def _join_folders(self, records: Sequence[Project]) -> None:
        """Move each id that stands for a mere folder to the repository that holds it, or whose worktree it was."""
        folders = [group[0] for group in _grouped(records, lambda each: each.id).values() if self._is_folder(group)]
        if not folders:
            return
        known = KnownProjects(self._disk.folders, ((each.path, each) for each in records))
        spellings = _grouped(folders, lambda each: self._disk.folders.key(each.path))
        for folder in folders:
            first, *_ = spellings.get(self._disk.folders.key(folder.path), [folder])
            owner = next(iter(known.holding(folder.path)), None) or self.only_one(known.named_by(folder.path)) or first
            if owner.id != folder.id:
                self._move_id(folder.id, owner)

    def _is_folder(self, records: list[Project]) -> bool:
        return records[0].id not in self._owners and not any(map(is_repository, records))

    def _move_id(self, project_id: str, owner: Project) -> None:
        self._owners[project_id] = self._owners.get(owner.id, owner)
        self._join(project_id, owner.id)

    def _join(self, one: str, other: str) -> None:
        self._joined[one].add(other)
        self._joined[other].add(one)

    def _join_clones(self, one: Project, other: Project) -> None:
        self._same_clone[one.id].add(other.id)
        self._same_clone[other.id].add(one.id)
        for each in (one, other):
            self._remotes_by_clone[_clone(each)] |= {self._remote(one), self._remote(other)} - {""}

    def _took_its_place(self, one: Project, other: Project) -> bool:
        return self._same_path(one, other) or not (self._disk.still_holds(one) and self._disk.still_holds(other))

    def _same_path(self, one: Project, other: Project) -> bool:
        return self._disk.folders.key(one.path) == self._disk.folders.key(other.path) != ""

    def _remote(self, project: Project) -> str:
        return remote_key(self._disk.remotes.resolved(project.remote_url)) if project.remote_url else ""

    def _remote_of(self, project_id: str) -> str:
        return self._remote(self._by_id[project_id][0]) if project_id in self._by_id else ""

    def _position(self, project_id: str) -> int:
        return self._order.get(project_id, len(self._order))


def _same_git_folder(records: Sequence[Project]) -> Pairs:
    for group in _grouped(records, lambda each: each.git_folder).values():
        yield from ((one, other) for position, one in enumerate(group) for other in group[:position])


def _clone(project: Project) -> str:
    return project.git_folder or project.checkout


def _grouped(records: Iterable[Project], key: Callable[[Project], str]) -> dict[str, list[Project]]:
    """Group records by a key, in their order, leaving out those whose key is empty."""
    groups: dict[str, list[Project]] = {}
    for record in records:
        if name := key(record):
            groups.setdefault(name, []).append(record)
    return groups


class KnownProjects:
    """The projects that sessions and lessons have shown to exist, by folder and by name."""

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
        """Return the repositories that were at the nearest folder, from `path` up, that has had any."""
        nearest = next(filter(None, map(self._by_folder.get, self._folders.upwards(path))), {})
        return list(nearest.values())

    def named_by(self, folder: str) -> list[Project]:
        """Return the projects whose name a worktree manager has put in `folder`."""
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
        """Return the repository's name in a worktree's path, or in the folder that its removed worktrees share."""
        is_shared = worktrees.repository_folder(f"{folder}/x", self._folders) == folder
        return worktrees.repository_name(f"{folder}/x" if is_shared else folder, self._folders)
