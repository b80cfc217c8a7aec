"""The review lifecycle. Each decision reads and writes in one transaction, so of two that race, one wins."""

from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import evolve, frozen

from beacon_core.errors import BeaconError, NotFoundError
from beacon_core.learning.evidence import signatures, sole_signature
from beacon_core.memory import lessons, references
from beacon_core.memory.drafts import suggested_id
from beacon_core.memory.lessons import Wording
from beacon_core.memory.store import Store
from beacon_core.model.memory import Candidate, Evidence, Lesson, Memory, Review, record_id
from beacon_core.model.pattern import Finding
from beacon_core.model.project import Project
from beacon_core.model.times import now
from beacon_core.traces import projects

_MOST_SIGNATURES = 20


@frozen
class Approval:
    candidate: Candidate
    memory: Memory
    near_duplicates: list[Memory]


def live_memory(store: Store, wanted: str) -> Memory:
    memory = store.find(Memory, wanted)
    if memory.superseded_by:
        raise NotFoundError(
            f"memory not found: {wanted}; it was superseded by {memory.superseded_by}, so see `beacon memory list`"
        )
    return memory


def candidate_of(store: Store, wanted: str) -> Candidate:
    """By its own id or its memory's."""
    if not wanted.startswith("memory_"):
        try:
            return store.find(Candidate, wanted)
        except NotFoundError as error:
            try:
                store.find(Memory, wanted)
            except NotFoundError:
                raise error from None
    return store.find(Candidate, store.find(Memory, wanted).candidate_id)


@frozen
class Reviewer:
    store: Store
    redact: Callable[[str], str]
    home: Path
    tree_of: Callable[[Project], Path | None]
    """Where a project's files are, if they are on this machine."""

    def create(
        self, lesson: Lesson, project: Project, evidence: Sequence[Evidence], finding: Finding | None = None
    ) -> Candidate:
        """If the same candidate exists it is returned as it stands, review included."""
        lesson = lessons.checked(lesson, self.redact)
        with self.store.transaction():
            project = self.settled(project)
            cited = "|".join(part for each in evidence for part in (each.trace_id, ",".join(each.event_ids)))
            candidate_id = record_id("candidate", project.id, lesson.kind, lesson.title, lesson.body, cited)
            if finding and finding.pattern.draft:
                candidate_id = suggested_id(project.id, finding.name)
            signature, *others = finding.pattern.signatures[:_MOST_SIGNATURES] or [""] if finding else [""]
            if existing := self.store.get(Candidate, candidate_id):
                return existing
            at = now()
            candidate = Candidate(
                id=candidate_id,
                lesson=lesson,
                project=project,
                evidence=tuple(evidence),
                signature=signature or sole_signature(evidence),
                other_signatures=tuple(others),
                pattern=finding.name if finding else "",
                created_at=at,
                updated_at=at,
            )
            self.store.put(candidate)
            self.store.log(candidate.id, Review(action="created", at=at, lesson=lesson))
        return candidate

    def approve(self, wanted: str, wording: Wording, reason: str = "") -> Approval:
        """The memory gets the reviewer's wording; the candidate keeps its own."""
        reason = self._reason(reason)
        with self.store.transaction():
            candidate = self._pending(wanted, "approved")
            lesson = lessons.checked(wording.over(candidate.lesson), self.redact)
            if candidate.source_evaluation_id and lessons.PLACEHOLDER in lesson.body:
                raise BeaconError(
                    f"{candidate.id} has scores but no lesson; read the trace, then give one with --title and --body"
                )
            others = self.store.live_memories(self.project_ids(candidate.project))
            memory = self._memory(candidate, lesson)
            at = memory.updated_at
            candidate = evolve(candidate, state="approved", memory_id=memory.id, approved_at=at)
            self.store.put(memory)
            candidate = self._record(candidate, Review(action="approved", at=at, reason=reason, lesson=lesson))
            for shared_id in candidate.retires:
                self.retire(shared_id, memory)
        others = [each for each in others if each.id not in (memory.id, *candidate.retires)]
        return Approval(candidate, memory, lessons.similar(lesson, others))

    def reject(self, wanted: str, reason: str = "") -> Candidate:
        review = Review(action="rejected", at=now(), reason=self._reason(reason))
        with self.store.transaction():
            candidate = self._pending(wanted, "rejected")
            return self._record(evolve(candidate, state="rejected", rejected_at=review.at), review)

    def supersede(self, wanted: str, replacement_id: str, reason: str = "") -> Candidate:
        reason = self._reason(reason)
        with self.store.transaction():
            candidate = candidate_of(self.store, wanted)
            replacement = self.store.find(Memory, replacement_id)
            if replacement.id == candidate.memory_id:
                raise BeaconError("a memory cannot be superseded by itself; name another with --replacement")
            if replacement.superseded_by:
                raise BeaconError(
                    f"{replacement.id} was itself superseded by {replacement.superseded_by}; name a live memory"
                )
            if candidate.state == "superseded" and self.store.get(Memory, candidate.superseded_by):
                raise BeaconError(
                    f"{candidate.id} is already superseded by {candidate.superseded_by}; supersede that one instead"
                )
            if replacement.project.id not in self.project_ids(candidate.project):
                raise BeaconError(f"{replacement.id} belongs to another project; name a memory of the same one")
            at = now()
            if memory := self.store.get(Memory, candidate.memory_id):
                self.store.put(evolve(memory, superseded_by=replacement.id, updated_at=at))
            candidate = evolve(candidate, state="superseded", superseded_at=at, superseded_by=replacement.id)
            return self._record(
                candidate, Review(action="superseded", at=at, reason=reason, replacement=replacement.id)
            )

    def edit(self, wanted: str, wording: Wording, reason: str = "") -> Memory:
        """The memory keeps its id, and its history keeps the earlier text."""
        reason = self._reason(reason)
        with self.store.transaction():
            memory = live_memory(self.store, wanted)
            lesson = lessons.checked(wording.over(memory.lesson), self.redact)
            if lesson != memory.lesson:
                cites = references.cited(lesson, self.tree_of(memory.project), memory.references)
                memory = evolve(memory, lesson=lesson, references=cites, updated_at=now())
                self.store.put(memory)
                review = Review(action="edited", at=memory.updated_at, reason=reason, lesson=lesson)
                self.store.log(memory.candidate_id, review)
        return memory

    def retire(self, shared_id: str, replacement: Memory) -> None:
        """Supersede whatever this store has of a lesson that the team has replaced."""
        ids = self.project_ids(replacement.project)
        for candidate in self.store.candidates_for(shared_id):
            if candidate.state in ("candidate", "approved") and candidate.project.id in ids:
                self.supersede(candidate.id, replacement.id, "superseded in its shared file")

    def _memory(self, candidate: Candidate, lesson: Lesson) -> Memory:
        at = now()
        memory = Memory(
            id=candidate.shared_id
            or record_id("memory", candidate.project.id, candidate.id, lesson.kind, lesson.title),
            candidate_id=candidate.id,
            lesson=lesson,
            project=candidate.project,
            evidence=candidate.evidence,
            signature=candidate.signature,
            other_signatures=tuple(
                sorted({*signatures(candidate.evidence), *candidate.other_signatures} - {candidate.signature})
            ),
            pattern=candidate.pattern,
            references=references.cited(lesson, self.tree_of(candidate.project), candidate.references),
            created_at=at,
            updated_at=at,
        )
        if not candidate.shared_id:
            return evolve(memory, signature=memory.signature or sole_signature(memory.evidence))
        self.store.note_shared(memory.id, candidate.lesson.digest)
        if not (earlier := self.store.get(Memory, memory.id)):
            return memory
        # A teammate's new wording: the memory keeps its id, its evidence and its history.
        if earlier.superseded_by:
            raise BeaconError(f"{memory.id} has since been superseded by {earlier.superseded_by}; reject this version")
        replaced = self.store.find(Candidate, earlier.candidate_id)
        self.store.put(evolve(replaced, state="superseded", superseded_at=at, superseded_by=memory.id, updated_at=at))
        self.store.move_history(replaced.id, candidate.id)
        return evolve(earlier, candidate_id=candidate.id, lesson=lesson, references=memory.references, updated_at=at)

    def settled(self, project: Project) -> Project:
        """The project under the id that its earlier records have."""
        self.store.note_project(project := projects.redacted(project, self.redact))
        return projects.scope_of(project, self.store.projects(), self.home).project

    def project_ids(self, project: Project) -> frozenset[str]:
        return projects.scope_of(project, self.store.projects(), self.home).ids

    def _reason(self, reason: str) -> str:
        return self.redact(lessons.bounded("reason", reason)).strip()

    def _pending(self, wanted: str, outcome: str) -> Candidate:
        candidate = self.store.find(Candidate, wanted)
        if candidate.state != "candidate":
            step = (
                f"change its memory with `beacon memory edit {candidate.memory_id}`, or supersede it"
                if candidate.state == "approved"
                else "create a new candidate instead"
            )
            raise BeaconError(f"{candidate.id} is already {candidate.state}, so it cannot be {outcome}; {step}")
        return candidate

    def _record(self, candidate: Candidate, review: Review) -> Candidate:
        candidate = evolve(candidate, updated_at=review.at, review_reason=review.reason)
        self.store.put(candidate)
        self.store.log(candidate.id, review)
        return candidate


def forget(store: Store, wanted: str) -> Candidate:
    """Erase a candidate, its memory, their evidence and their history from the file."""
    with store.transaction():
        candidate = candidate_of(store, wanted)
        store.delete(candidate)
    store.erase()
    return candidate
