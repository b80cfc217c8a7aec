"""Offering what changed in `.agents/memory/` for review. What a trusted branch has committed needs none."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from attrs import Factory, define, evolve, frozen

from beacon_core.errors import BeaconError, describe
from beacon_core.memory import effects
from beacon_core.memory.effects import Effects
from beacon_core.memory.review import Reviewer
from beacon_core.memory.sharing import shareable
from beacon_core.memory.storage import team_folder, team_notes
from beacon_core.memory.storage.store import Store
from beacon_core.memory.storage.team_folder import FOLDER
from beacon_core.memory.storage.team_notes import OVERTAKEN, RETIREMENT, FileNote
from beacon_core.memory.team import reading
from beacon_core.memory.team.lesson_files import TeamFile
from beacon_core.model.check import Problem
from beacon_core.model.memory import Candidate, Lesson, Memory, Review, record_id
from beacon_core.model.times import now
from beacon_core.traces.projects import Scope

_TRUSTED = "committed to the trusted branch"
"""The reason on a candidate that no person here has read."""


@frozen
class Offer:
    candidate: Candidate
    effects: Effects
    """What approving it would do, or did."""


@define
class Imported:
    offers: list[Offer] = Factory(list)
    """New or still pending, or approved by this run."""
    superseded: list[str] = Factory(list)
    unchanged: int = 0
    warnings: list[Problem] = Factory(list)
    problems: list[Problem] = Factory(list)


def import_(
    reviewer: Reviewer,
    scope: Scope,
    root: Path,
    outbound: Callable[[str], str],
    *,
    approve: bool,
    committed: Mapping[str, bytes] | None = None,
) -> Imported:
    """Offer the working tree's changes. `committed` has a trusted branch's files by name; what it holds is approved."""
    folder = reading.read(reviewer.store, scope, root, reviewer.redact)
    with reviewer.store.transaction():
        work = _Import(reviewer, scope, root, outbound, folder)
        if committed is not None:
            work.trust(committed)
        return work.run(approve)


def take_back_trusted(store: Store, scope: Scope) -> list[Memory]:
    """Withdraw and return the memories whose wording only trust approved. The next import offers them for review."""
    taken = []
    for memory in store.live_memories(scope.ids):
        candidate = store.get(Candidate, memory.candidate_id)
        if candidate and candidate.review_reason == _TRUSTED and candidate.lesson == memory.lesson:
            at, end = now(), record_id("candidate", "distrust", candidate.id)
            store.put(evolve(memory, superseded_by=end, updated_at=at))
            store.put(evolve(candidate, state="superseded", superseded_at=at, superseded_by=end, updated_at=at))
            store.log(candidate.id, Review(action="superseded", at=at, reason="trust in its branch ended"))
            taken.append(memory)
    return taken


class _Import:
    def __init__(
        self, reviewer: Reviewer, scope: Scope, root: Path, outbound: Callable[[str], str], folder: reading.Folder
    ) -> None:
        self._store = reviewer.store
        self._scope, self._root, self._outbound, self._folder = scope, root, outbound, folder
        self._project = reviewer.register_project(scope.project) if folder.files else scope.project
        # Finding the project on disk again for each file would be most of a large import.
        self._reviewer = evolve(reviewer, tree_of=lambda _: root, scope_of=cache(reviewer.scope_of))
        self._memories = {each.id: each for each in self._store.all(Memory, scope.ids)}
        self._noted = team_notes.digests(self._store)
        self._forgotten = self._store.forgotten()
        self._place, self._places = team_notes.place_of(scope.project), team_notes.places(self._store, scope.ids)
        self._result = Imported(problems=folder.problems)
        self._trusted: set[str] = set()
        """The ids of the files that are, or are missing, just as on the trusted branch."""

    def trust(self, committed: Mapping[str, bytes]) -> None:
        """Let `run` approve what the working tree has in common with these files of the trusted branch."""
        here = {file.fingerprint: file.memory_id for file in self._folder.files.values()}
        ids = {name: here.get(team_folder.fingerprint(name, data), "") for name, data in committed.items()}
        same = {name: memory_id for name, memory_id in ids.items() if memory_id}
        branch = reading.read(
            self._store, self._scope, self._root, self._reviewer.redact, skip=same, contents=committed
        )
        # A file that was exported and never merged is missing from the branch too, and nobody deleted it.
        deleted = (name for name in team_notes.committed_ids(self._store) if branch.lacks(name))
        self._trusted = {*same.values(), *filter(self._folder.lacks, deleted)}
        team_notes.note_committed(self._store, same.values())

    def run(self, approve: bool) -> Imported:
        files = [each for each in self._folder.files.values() if self._belongs_here(each)]
        replaced = self._replaced_by(files)
        pending = []
        for file in files:
            if not file.superseded_by:
                offered = self._offers_of(file, replaced[file.memory_id])
                self._result.unchanged += not offered
                pending += offered
        pending += self._deletions()
        self._turn_down_all_but({each.id for each in pending})
        seen = {each.memory_id: self._place for each in files if self._places.get(each.memory_id) != self._place}
        team_notes.note_places(self._store, self._project.id, seen)
        for candidate in pending:
            self._report(candidate, approve)
        self._note_files(files)
        self._result.superseded.sort()
        return self._result

    def _note_files(self, files: list[TeamFile]) -> None:
        earlier, noted = team_notes.file_notes(self._store), team_notes.digests(self._store)
        for file in files:
            agreed = noted.get(file.memory_id, "")
            digest = RETIREMENT if file.superseded_by else agreed if agreed in file.digests else file.lesson.digest
            if earlier.get(file.memory_id, ())[:2] != (file.fingerprint, digest):
                team_notes.note_files(self._store, {file.memory_id: FileNote(file.fingerprint, digest)})

    def _belongs_here(self, file: TeamFile) -> bool:
        if file.memory_id in self._memories or not self._store.get(Memory, file.memory_id):
            return True
        advice = "its id belongs to a memory of another project; remove the `id` line"
        self._result.problems.append(Problem(path=file.path, problem=advice))
        return False

    def _replaced_by(self, files: list[TeamFile]) -> dict[str, list[str]]:
        """For each live file, the ids of those whose `superseded_by` leads to it."""
        successors = {file.memory_id: file.memory_id for file in files if not file.superseded_by}
        links = {file.memory_id: file.superseded_by for file in files}
        replaced = defaultdict(list)
        for file in files:
            if not file.superseded_by:
                continue
            if successor := _follow(file.memory_id, links, successors):
                replaced[successor].append(file.memory_id)
            elif self._is_live(file.memory_id) or file.memory_id not in self._memories:
                advice = "`superseded_by` names no live lesson in this folder; correct it, or delete the file"
                self._result.problems.append(Problem(path=file.path, problem=advice))
        return replaced

    def _offers_of(self, file: TeamFile, replaced: list[str]) -> list[Candidate]:
        memory = self._memories.get(file.memory_id)
        if file.memory_id in self._folder.forgotten:
            return []
        if (not memory or self._is_news(file, memory)) and (candidate := self._offer(self._wording(file, replaced))):
            return [candidate]
        # A lesson gives way only to one that this person has approved.
        live = [self._memories[name] for name in replaced if self._is_live(name) and self._is_live(file.memory_id)]
        return list(filter(None, (self._offer(self._retirement(each, memory)) for each in live)))

    def _is_news(self, file: TeamFile, memory: Memory) -> bool:
        if memory.superseded_by:
            unchanged = (
                reading.retired_here(memory) and self._noted.get(memory.id, memory.lesson.digest) in file.digests
            )
            return memory.withdrawn and not unchanged
        if self._noted.get(memory.id) in file.digests:
            return False
        shared = shareable(memory, self._outbound, self._reviewer.home)
        if agrees := bool(file.digests & {memory.lesson.digest, shared.lesson.digest}):
            self._store.note_shared(memory.id, file.lesson.digest)
        return not agrees

    def _deletions(self) -> list[Candidate]:
        gone = [name for name in self._memories if name in self._noted and self._folder.lacks(name)]
        retirements = (self._retirement(self._memories[name], None) for name in gone if self._is_live(name))
        return list(filter(None, map(self._offer, retirements)))

    def _is_live(self, memory_id: str) -> bool:
        return memory_id in self._memories and not self._memories[memory_id].superseded_by

    def _wording(self, file: TeamFile, replaced: list[str]) -> Candidate:
        current, at = self._memories.get(file.memory_id), now()
        return Candidate(
            id=reading.candidate_id(
                self._project.id, file.memory_id, file.lesson, current.candidate_id if current else ""
            ),
            lesson=file.lesson,
            project=self._project,
            evidence=file.evidence,
            signature=file.signature,
            references=file.references,
            shared_id=file.memory_id,
            shared_path=self._name(file),
            alterations=file.alterations,
            retires=tuple(replaced),
            created_at=at,
            updated_at=at,
        )

    def _retirement(self, memory: Memory, replacement: Memory | None) -> Candidate:
        """Worded so that it reads as what it is in any list of candidates."""
        file, at = self._folder.files.get(memory.id), now()
        if replacement:
            body = f"Its shared file says that {replacement.id} has replaced it."
        else:
            body = f"Its file is no longer in {FOLDER}/."
            if self._places.get(memory.id, self._place) != self._place:
                body += " It was last seen on another branch or in another clone, and may still be there."
        return Candidate(
            id=record_id("candidate", "retirement", memory.candidate_id, replacement.id if replacement else ""),
            lesson=Lesson(kind=memory.lesson.kind, title=f"Retire: {memory.lesson.title}", body=body),
            project=memory.project,
            shared_id=memory.id,
            shared_path=self._name(file) if file else "",
            retires=(memory.id,),
            retirement=True,
            replacement=replacement.id if replacement else "",
            created_at=at,
            updated_at=at,
        )

    def _name(self, file: TeamFile) -> str:
        return self._reviewer.redact(file.path.relative_to(self._root).as_posix())

    def _offer(self, candidate: Candidate) -> Candidate | None:
        """Store it as pending, unless a person has already decided about it."""
        earlier = self._store.get(Candidate, candidate.id)
        if not earlier:
            if candidate.id in self._forgotten:
                return None
            self._store.put(candidate)
            reason = f"imported from {candidate.shared_path or FOLDER}"
            step = Review(action="created", at=candidate.created_at, reason=reason, lesson=candidate.lesson)
            self._store.log(candidate.id, step)
            return candidate
        if earlier.state == "rejected" and earlier.review_reason == OVERTAKEN:
            earlier = self._reviewer.reopen(earlier.id, "its file changed back")
        if earlier.state != "candidate":
            return None
        candidate = evolve(candidate, project=earlier.project, created_at=earlier.created_at)
        if evolve(candidate, updated_at=earlier.updated_at, review_reason=earlier.review_reason) == earlier:
            return earlier
        self._store.put(candidate)
        return candidate

    def _turn_down_all_but(self, current: set[str]) -> None:
        """What a file said before it was edited, superseded or deleted is no longer the team's to offer."""
        for each in self._store.all(Candidate, self._scope.ids):
            file_is_known = each.shared_id in self._folder.files or self._folder.lacks(each.shared_id)
            if each.state == "candidate" and each.shared_id and each.id not in current and file_is_known:
                self._reviewer.reject(each.id, OVERTAKEN)

    def _report(self, candidate: Candidate, approve: bool) -> None:
        path = self._root / (candidate.shared_path or FOLDER)
        found = effects.of(self._store, candidate, self._scope.ids)
        for alteration in candidate.alterations:
            self._result.warnings.append(Problem(path=path, memory_id=candidate.shared_id, problem=alteration))
        trusted = self._trusted.issuperset((candidate.shared_id, *candidate.retires))
        if (asked := approve and not self._may_be_elsewhere(candidate)) or trusted:
            try:
                candidate = self._reviewer.accept(
                    candidate, candidate.lesson, "imported" if asked else _TRUSTED
                ).candidate
                self._result.superseded += [each.id for each in found.retires]
            except BeaconError as error:
                self._result.problems.append(Problem(path=path, memory_id=candidate.shared_id, problem=describe(error)))
        self._result.offers.append(Offer(candidate, found))

    def _may_be_elsewhere(self, candidate: Candidate) -> bool:
        """Whether a missing file was last seen on another branch or clone, and so may not have been deleted."""
        deleted = candidate.retirement and not candidate.replacement
        return deleted and self._places.get(candidate.shared_id) != self._place


def _follow(memory_id: str, links: dict[str, str], successors: dict[str, str]) -> str:
    """Where a chain of `superseded_by` ends; "" if it breaks or circles. `successors` keeps each answer."""
    passed: dict[str, None] = {}
    while memory_id in links and memory_id not in successors and memory_id not in passed:
        passed[memory_id] = None
        memory_id = links[memory_id]
    end = successors.get(memory_id, "")
    successors |= dict.fromkeys(passed, end)
    return end
