"""Each session's project, from what all sessions and lessons have seen, and what a person has decided."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

from attrs import evolve

from beacon_core.model.project import Project
from beacon_core.traces.git import is_folder, is_topic
from beacon_core.traces.projects import identity, renames, worktrees
from beacon_core.traces.projects.disk import Disk
from beacon_core.traces.projects.identity import LocalIds, is_repository
from beacon_core.traces.projects.links import Links
from beacon_core.traces.projects.remotes import remote_key
from beacon_core.traces.projects.scopes import KnownProjects, Scopes
from beacon_core.traces.projects.sessions import ACT, LOOK, Placed, Session, Work

_CLEAR_LEAD = 2 / 3
"""The share of its work in repositories that a session must have done in one of them."""


class Placer:
    def __init__(
        self, disk: Disk, sessions: Sequence[Session], stored: Sequence[Project], work_of: Callable[[Session], Work]
    ) -> None:
        """`sessions` come oldest first, and `stored` are the projects that memory knows."""
        self._disk, self._folders, self._work_of = disk, disk.folders, work_of
        self._assign_id = cache(LocalIds(stored).assign)
        self._sessions = [
            each._replace(seen=self._assign_id(each.seen)) if each.seen.checkout else each for each in sessions
        ]
        self._by_folder: dict[str, list[Session]] = defaultdict(list)
        for session in self._sessions:
            self._by_folder[self._folders.key(session.folder)].append(session)
        self._current = self._current_records()
        self._visits: dict[tuple[str, str], list[str]] = defaultdict(list)
        """By folder and id, when each session that saw that repository there started."""
        self._branches: dict[str, set[str]] = defaultdict(set)
        """By id."""
        self._plain: dict[str, Project] = {}
        """By folder, the first session's project there, for folders where no repository was seen."""
        seen_at = [*self._note_sightings(), *((each.path, self._current.get(each.id, each)) for each in stored)]
        seen_at = list(dict.fromkeys(seen_at))
        self._known = KnownProjects(self._folders, seen_at)
        self._scopes = Scopes(disk, (project for _, project in seen_at))
        self._above_others = {key for folder, _ in seen_at for key in list(self._folders.upwards(folder))[1:]}
        self._holding, self._named_by = cache(self._known.holding), cache(self._known.named_by)
        self._has_repositories_below = cache(self._may_have_repositories_below)
        self._work_in_folder = cache(self._pooled_work)

    def place(self, links: Links) -> dict[str, Placed]:
        """Return each session's project, by trace id."""
        by_rules = {session.id: self._by_rules(session) for session in self._sessions}
        folders = {session.id: session.folder for session in self._sessions}
        placed = {}
        for session in self._sessions:
            found = by_rules[session.id]
            parent = by_rules.get(session.parent)
            if parent and found.rule in ("", "folder") and not is_repository(found.project):
                if parent.rule == "work" and session.folder == folders[session.parent]:
                    found = parent._replace(rule="parent")
                elif parent.project.id and not found.project.id:
                    found = Placed(parent.project, "parent")
            found = self._by_links(session, found, links)
            branch = session.seen.branch or (found.project.branch if found.rule == "seen" else "")
            placed[session.id] = found._replace(project=_on_branch(found.project, branch))
        return placed

    def _by_links(self, session: Session, found: Placed, links: Links) -> Placed:
        # A session that recorded a remote is shown under one of its clones, which need not be the one that it ran in.
        own = session.seen if found.rule == "seen" else found.project
        if link := links.over(session.folder, self._around(own, found.project.id)):
            return Placed(link.project, "link", found.tree)
        return found._replace(project=own) if links.over(found.project.path, found.project) else found

    def _around(self, own: Project, project_id: str) -> Project:
        """Return `own` at the highest folder where its repository was seen. A removed worktree may lie in that."""
        if own.checkout or not own.remote_url:
            return own
        above = [key for key in self._folders.upwards(own.path) if (key, project_id) in self._visits]
        return evolve(own, path=above[-1]) if above[1:] else own

    def _current_records(self) -> dict[str, Project]:
        """Return the record that stands for each remote's id: the one with its last name and its main checkout."""
        with_remote = [each for each in self._sessions if each.seen.remote_url]
        records = dict.fromkeys(each.seen for each in with_remote)
        best: dict[str, Project] = {}
        current: dict[str, Project] = {}
        for record in sorted(records, key=self._rank):
            current.setdefault(record.id, best.setdefault(remote_key(record.remote_url) or record.id, record))
        last_used = {each.seen.id: position for position, each in enumerate(with_remote)}
        names: dict[str, list[str]] = {}
        for pair in renames.renamed(with_remote, self._folders, self._work_of):
            ids = list({each for one in pair for each in names.get(one, [one])})
            names.update(dict.fromkeys(ids, ids))
        for project_id, ids in names.items():
            current[project_id] = current[max(ids, key=lambda each: (bool(current[each].checkout), last_used[each]))]
        return {project_id: identity.without_branch(record) for project_id, record in current.items()}

    def _rank(self, record: Project) -> tuple[bool, bool, bool, bool, int, str]:
        is_worktree = bool(worktrees.repository_name(record.path, self._folders))
        has_its_name = record.name.lower() == remote_key(record.remote_url).rpartition("/")[2]
        return not record.checkout, not record.path, is_worktree, not has_its_name, len(record.path), record.path

    def _note_sightings(self) -> Iterator[tuple[str, Project]]:
        """Note when and on which branches each project was seen, and yield each folder with its project."""
        for session in self._sessions:
            seen, key = session.seen, self._folders.key(session.seen.path)
            if is_repository(seen):
                project = self._as_seen(seen)
                self._visits[key, project.id].append(session.started_at)
                self._branches[project.id].add(seen.branch)
                yield seen.path, project
                if session.placed.tree:
                    yield session.placed.tree, project
            elif seen.id and key:
                plain = self._plain.setdefault(key, identity.without_branch(seen))
                self._branches[plain.id].add(seen.branch)
            if session.placed.rule == "work" and session.placed.project.checkout:
                yield session.placed.project.path, identity.without_branch(session.placed.project)
        for plain in self._plain.values():
            yield plain.path, evolve(plain, branch=max(self._branches[plain.id]))

    def _as_seen(self, seen: Project) -> Project:
        return identity.without_branch(seen) if seen.checkout else self._current[seen.id]

    def _by_rules(self, session: Session) -> Placed:
        seen = session.seen
        if seen.checkout:
            return Placed(seen, "seen", session.placed.tree)
        if seen.remote_url:
            return Placed(self._current[seen.id], "seen")
        rules = (self._in_repository, self._as_worktree, self._by_work_below, self._with_siblings, self._in_folder)
        return next(filter(None, (rule(session) for rule in rules)), Placed(seen, "folder" if seen.id else ""))

    def _in_repository(self, session: Session) -> Placed | None:
        """Place a session whose folder is in a repository that other sessions saw."""
        paths = [session.folder, session.seen.path]
        if not session.seen.id:
            paths += worktrees.shorter_names(session.seen.path)
        candidates = next(filter(None, map(self._holding, paths)), [])
        if not candidates or session.placed.rule == "work":
            return None
        return Placed(_earlier_choice(session, candidates) or self._last_seen_before(session, candidates), "folder")

    def _last_seen_before(self, session: Session, candidates: list[Project]) -> Project:
        """Return the last of the repositories that its folder has held to be seen there before the session."""
        folders = list(self._folders.upwards(session.seen.path))

        def last_seen(project: Project) -> str:
            times = next(filter(None, (self._visits.get((folder, project.id)) for folder in folders)), [])
            return "".join(times[: bisect_right(times, session.started_at)][-1:])

        return max(candidates, key=last_seen) if candidates[1:] else candidates[0]

    def _as_worktree(self, session: Session) -> Placed | None:
        """Place a session that ran in a worktree since removed, or in an unknown folder."""
        namesakes = self._named_by(session.folder)
        if owner := _earlier_choice(session, namesakes) or self._scopes.only_one(namesakes):
            return Placed(owner, "name")
        if session.seen.id and not namesakes:
            return None
        if owner := self._scopes.only_one([each for each in namesakes if self._had_worktree(each, session)]):
            return Placed(owner, "name")
        return self._by_work_elsewhere(session, namesakes)

    def _by_work_elsewhere(self, session: Session, namesakes: Sequence[Project]) -> Placed | None:
        """Place it in the repository outside its folder that it worked in, which must be one of any `namesakes`."""
        work = self._work_in_folder(self._folders.key(session.folder)) if session.folder else self._work_of(session)
        elsewhere = {path: weight for path, weight in work.items() if not self._folders.holds(session.folder, path)}
        found, weight = self._most_worked_in(elsewhere, session)
        if found and namesakes:
            fits = any(self._scopes.only_one([each, found.project]) for each in namesakes)
        else:
            # A path that names a repository which is not known is more likely of that one, so a look is not enough.
            fits = weight >= (ACT if worktrees.repository_name(session.folder, self._folders) else LOOK)
        return found._replace(tree="" if session.folder else found.tree) if found and fits else None

    def _had_worktree(self, project: Project, session: Session) -> bool:
        branch, checkout = session.seen.branch, self._disk.checkout_at(project.path)
        if is_topic(branch) and branch in self._branches[project.id]:
            return True
        return checkout is not None and checkout.had_worktree(self._folders.local(session.folder), branch)

    def _pooled_work(self, folder: str) -> Work:
        """Return the work of all sessions in one worktree, since they are of one repository."""
        pooled: Counter[str] = Counter()
        for session in self._by_folder[folder] if folder else ():
            pooled.update(self._work_of(session))
        return pooled

    def _by_work_below(self, session: Session) -> Placed | None:
        """Place a session that started above the repository that it worked in."""
        folder = session.seen.path
        if not session.seen.id or not self._has_repositories_below(folder, bool(session.seen.branch)):
            return None
        work = {path: weight for path, weight in self._work_of(session).items() if self._folders.holds(folder, path)}
        found, weight = self._most_worked_in(work, session)
        if found and self._folders.is_below(found.tree, folder) and weight > sum(work.values()) / 2:
            return found
        return None

    def _may_have_repositories_below(self, folder: str, has_branch: bool) -> bool:
        """Whether it is worth reading a session's events. A branch says that the folder is itself in a repository."""
        if has_branch:
            return False
        return is_folder(folder) or self._folders.is_home(folder) or self._folders.key(folder) in self._above_others

    def _most_worked_in(self, work: Work, session: Session) -> tuple[Placed | None, int]:
        """Return the repository that has a clear lead in `work`, with the weight of the work there."""
        weights: Counter[str] = Counter()
        places: dict[str, Placed] = {}
        for path, weight in work.items():
            if found := self._repository_at(path, session):
                weights[found.project.id] += weight
                places.setdefault(found.project.id, found)
        for project_id, weight in weights.most_common(1):
            if weight >= _CLEAR_LEAD * weights.total():
                return places[project_id], weight
        return None, 0

    def _repository_at(self, path: str, session: Session) -> Placed | None:
        before = session.placed
        if before.rule == "work" and before.project.checkout and self._folders.holds(before.tree, path):
            return before
        if (checkout := self._disk.checkout_at(path)) and not self._folders.is_home(str(checkout.main)):
            return Placed(self._assign_id(self._disk.project_of(checkout)), "work", str(checkout.tree))
        candidates = self._holding(path)
        found = _earlier_choice(session, candidates) or next(iter(candidates), None) or self._on_a_branch_above(path)
        return Placed(found, "work", found.path) if found else None

    def _with_siblings(self, session: Session) -> Placed | None:
        """Place a removed worktree with the others in its manager's folder, if no known repository has its name."""
        shared = worktrees.repository_folder(session.folder, self._folders)
        is_unplaced = session.seen.path == session.folder and not self._named_by(session.folder)
        if not shared or not is_unplaced or is_folder(session.folder):
            return None
        return Placed(identity.named(shared), "name")

    def _in_folder(self, session: Session) -> Placed | None:
        """Place a session in the highest folder above it that was on the same branch, or else in its own."""
        seen = session.seen
        paths = [seen.path, *(() if seen.id else worktrees.shorter_names(seen.path))]
        above = (self._on_a_branch_above(path, seen.branch if seen.id else "") for path in paths)
        found = next(filter(None, above), None) or (self._plain.get(self._folders.key(seen.path)) if seen.id else None)
        return Placed(found, "folder") if found else None

    def _on_a_branch_above(self, path: str, branch: str = "") -> Project | None:
        """Return the highest folder where a session was on `branch`, or on any."""
        for key in reversed(list(self._folders.upwards(path))):
            if plain := self._plain.get(key):
                branches = self._branches[plain.id]
                if branch in branches if branch else any(branches):
                    return plain
        return None


def _earlier_choice(session: Session, candidates: Sequence[Project]) -> Project | None:
    """Return the project that the session was placed in before, if that is still a candidate."""
    if session.placed.rule in ("", "link"):
        return None
    return next((each for each in candidates if each.id == session.placed.project.id), None)


@lru_cache(4096)
def _on_branch(project: Project, branch: str) -> Project:
    return evolve(project, branch=branch)
