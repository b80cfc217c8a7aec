"""Which ids are one project. A project gains an id whenever its remote or, without one, its folder changes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from attrs import evolve

from beacon_core.model.project import Project
from beacon_core.traces.git import NO_COMMITS
from beacon_core.traces.projects import identity
from beacon_core.traces.projects.disk import Disk
from beacon_core.traces.projects.identity import Scope, is_repository
from beacon_core.traces.projects.known import KnownProjects
from beacon_core.traces.projects.links import Links
from beacon_core.traces.projects.remotes import remote_key

Pairs = Iterator[tuple[Project, Project]]


class Scopes:
    """Every rule looks records up by a key, so making this is linear in their number."""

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
        """`project` must be among the known. It takes the first id that its remote had, so the id outlives a move."""
        if owner := self._owners.get(project.id):
            project = evolve(owner, branch=project.branch)
        ids = self._reachable(project)
        remote = self._remote(project)
        alike = (each for each in ids if each not in self._owners and self._remote_of(each) == remote)
        return Scope(evolve(project, id=min(alike, key=self._position, default=project.id)), frozenset(ids))

    def all(self) -> dict[str, Scope]:
        """Every project, under each of its ids."""
        found: dict[str, Scope] = {}
        for project in sorted(self._records, key=lambda each: (each.id in self._owners, not each.checkout)):
            if project.id not in found:
                scope = self.of(project)
                found.update(dict.fromkeys(scope.ids, scope))
        return found

    def only_one(self, candidates: Sequence[Project]) -> Project | None:
        """The first, if they are all one project."""
        others = {each.id for each in candidates[1:]}
        return candidates[0] if candidates and (not others or others <= self._reachable(candidates[0])) else None

    def _reachable(self, project: Project) -> set[str]:
        """A clone that has changed its remote keeps what it had, but gains nothing from others that left it too."""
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
        """Returns the records that are left to the rules. An id goes with a folder unless it was seen elsewhere too."""
        linked = {each: link for each in self._records if (link := links.over(each.path, each))}
        ruled = [each for each in self._records if each not in linked]
        elsewhere = {each.id for each in ruled}
        for record, link in linked.items():
            if record.id not in elsewhere and record.id != link.project.id:
                self._give(record.id, link.project)
        return ruled

    def _same_remote(self, records: Sequence[Project]) -> Pairs:
        """Also a local clone and the folder that it was cloned from."""
        with_remote = [each for each in records if each.remote_url]
        by_remote = _grouped(with_remote, lambda each: remote_key(each.remote_url))
        for group in (*by_remote.values(), *_grouped(with_remote, self._remote).values()):
            yield from pairwise(group)
        origins = {self._disk.folders.key(key): group[0] for key, group in by_remote.items()}
        for record in records:
            if clone := origins.get(self._disk.folders.key(record.path) or "?"):
                yield record, clone

    def _same_time_stamp(self, records: Sequence[Project]) -> Pairs:
        """It is all that 0.1.0 noted of a clone. Copies share it too, but a move leaves no folder behind."""
        for group in _grouped(records, lambda each: each.checkout.replace("unknown", "")).values():
            for old in (each for each in group if not each.git_folder):
                yield from ((old, each) for each in group if each.id != old.id and self._has_become(old, each))

    def _has_become(self, old: Project, other: Project) -> bool:
        """A time in whole seconds was set, as by unpacking, so it is too weak when folder and remote both differ."""
        if old.remote_url and not self._same_path(old, other):
            checkouts = filter(None, map(self._disk.checkout_at, (old.path, other.path)))
            if any(each.time_stamp() == old.checkout and each.set_up_ns() % 10**9 == 0 for each in checkouts):
                return False
        return self._took_its_place(old, other)

    def _copies(self, records: Sequence[Project]) -> Pairs:
        """A copy that has replaced its original, as after a move to another disk."""
        for group in _grouped(records, lambda each: each.history.replace(NO_COMMITS, "")).values():
            for position, later in enumerate(group):
                yield from ((each, later) for each in group[:position] if self._is_copied_to(each, later))

    def _is_copied_to(self, earlier: Project, later: Project) -> bool:
        """Scripts make repositories that begin alike to the second, so something else must agree as well."""
        if earlier.id == later.id:
            return False
        same_times = earlier.checkout == later.checkout
        if earlier.remote_url:
            return same_times and self._same_path(earlier, later)
        return (same_times or earlier.name == later.name) and self._took_its_place(earlier, later)

    def _join_successors(self, records: Sequence[Project]) -> None:
        """What had no remote is the next repository in its folder, and never two of them."""
        for group in _grouped(records, lambda each: self._disk.folders.key(each.path)).values():
            if len(group) > 1:
                for earlier in _grouped([each for each in group if not each.remote_url], lambda each: each.id).values():
                    if later := self._successor(earlier, group):
                        self._join(earlier[0].id, later.id)

    def _successor(self, earlier: list[Project], in_folder: list[Project]) -> Project | None:
        """`earlier` are the records of one id that has no remote."""
        seen = [each for each in earlier if each.checkout]
        if not seen or any(map(self._remote_of, self._same_clone.get(seen[0].id, ()))):
            return None
        later = (each for each in in_folder[in_folder.index(seen[0]) :] if each.id != seen[0].id)
        # A remote that was only recorded may be of the same days, whichever record was stored first.
        recorded = (each for each in in_folder if each.remote_url and not each.checkout and not seen[0].git_folder)
        fitting = (each for each in (*later, *recorded) if all(identity.may_succeed(one, each) for one in seen))
        return next(filter(is_repository, fitting), None)

    def _follow_sessions(self, moved: Mapping[str, str], ruled: set[str]) -> None:
        for old, new in moved.items():
            # A path's id may since have been taken by a repository of its own.
            records = self._by_id.get(old, [])
            if old in ruled and new in self._by_id and not any(e.checkout and not e.remote_url for e in records):
                self._give(old, self._by_id[new][0])

    def _join_folders(self, records: Sequence[Project]) -> None:
        """An id that stands for a mere folder belongs to the repository that holds it, or whose worktree it was."""
        folders = [group[0] for group in _grouped(records, lambda each: each.id).values() if self._is_folder(group)]
        if not folders:
            return
        known = KnownProjects(self._disk.folders, ((each.path, each) for each in records))
        spellings = _grouped(folders, lambda each: self._disk.folders.key(each.path))
        for folder in folders:
            first, *_ = spellings.get(self._disk.folders.key(folder.path), [folder])
            owner = next(iter(known.holding(folder.path)), None) or self.only_one(known.named_by(folder.path)) or first
            if owner.id != folder.id:
                self._give(folder.id, owner)

    def _is_folder(self, records: list[Project]) -> bool:
        return records[0].id not in self._owners and not any(map(is_repository, records))

    def _give(self, project_id: str, owner: Project) -> None:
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
    """In their order, without those whose key is empty."""
    groups: dict[str, list[Project]] = {}
    for record in records:
        if name := key(record):
            groups.setdefault(name, []).append(record)
    return groups
