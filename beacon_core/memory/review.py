"""The review lifecycle. Each decision reads and writes in one transaction, so of two that race, one wins."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from attrs import Factory, evolve, field, frozen

from beacon_core.errors import BeaconError, NotFoundError
from beacon_core.memory import effects, lessons
from beacon_core.memory.drafts import suggested_id
from beacon_core.memory.effects import Effects
from beacon_core.memory.lessons import Wording
from beacon_core.memory.repository import noting
from beacon_core.memory.repository.contents import Repository
from beacon_core.memory.signatures import signature_about, signatures_about
from beacon_core.memory.storage import team_notes
from beacon_core.memory.storage.store import Store
from beacon_core.model.memory import Candidate, Evidence, Lesson, Memory, Review, record_id
from beacon_core.model.pattern import Finding
from beacon_core.model.project import Project
from beacon_core.model.times import now
from beacon_core.model.visible import visible
from beacon_core.traces import projects

_MOST_SIGNATURES = 20


@frozen
class Approval:
    candidate: Candidate
    memory: Memory
    """For a retirement, the one that it retired."""
    effects: Effects
    near_duplicates: list[Memory] = Factory(list)


def memory_of(store: Store, wanted: str) -> Memory:
    """Find a memory by its own id or its candidate's."""
    if wanted.startswith("candidate_") and not (wanted := (candidate := store.find(Candidate, wanted)).memory_id):
        raise NotFoundError(f"{candidate.id} is not approved; see `beacon memory candidates show {candidate.id[:18]}`")
    return store.find(Memory, wanted)


def live_memory(store: Store, wanted: str) -> Memory:
    memory = memory_of(store, wanted)
    if memory.withdrawn:
        step = f"`beacon memory retire {memory.id[:15]} --undo` brings it back"
        raise NotFoundError(f"memory not found: {wanted}; it was retired, and {step}")
    if memory.superseded_by:
        fate = f"superseded by {memory.superseded_by}"
        raise NotFoundError(f"memory not found: {wanted}; it was {fate}, so see `beacon memory list`")
    return memory


def candidate_of(store: Store, wanted: str) -> Candidate:
    """Find a candidate by its own id or its memory's."""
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
    scope_of: Callable[[Project], projects.Scope] = projects.Scope.alone
    _repository_at: Callable[[Path], Repository] = field(init=False, factory=lambda: cache(Repository))
    """So that an import walks a working tree once, and not for each lesson."""

    def create(
        self, lesson: Lesson, project: Project, evidence: Sequence[Evidence], finding: Finding | None = None
    ) -> Candidate:
        """Put a lesson up for review. If the same candidate exists, it is returned as it stands."""
        is_as_suggested = bool(finding and finding.pattern.draft == lesson)
        lesson = lessons.checked(lesson, self.redact)
        with self.store.transaction():
            project = self.register_project(project)
            cited = "|".join(part for each in evidence for part in (each.trace_id, ",".join(each.event_ids)))
            candidate_id = record_id("candidate", project.id, lesson.kind, lesson.title, lesson.body, cited)
            if finding and finding.pattern.draft:
                earlier = self.store.get(Candidate, suggested_id(project.id, finding.name))
                # New words for a suggestion that was taken before make a new candidate.
                if not earlier or is_as_suggested or earlier.lesson == lesson:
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
                signature=signature or signature_about(lesson, evidence),
                other_signatures=tuple(others),
                pattern=finding.name if finding else "",
                created_at=at,
                updated_at=at,
            )
            self.store.put(candidate)
            self.store.log(candidate.id, Review(action="created", at=at, lesson=lesson))
        return candidate

    def approve(self, wanted: str, wording: Wording, reason: str = "") -> Approval:
        """Make a memory in the reviewer's wording. The candidate keeps its own."""
        with self.store.transaction():
            candidate = self._pending(wanted, "approved")
            approval = self.accept(candidate, wording.over(candidate.lesson), reason)
            others = [] if candidate.retirement else self.store.live_memories(self.project_ids(candidate.project))
        others = [each for each in others if each.id != approval.memory.id]
        return evolve(approval, near_duplicates=lessons.similar(approval.memory.lesson, others))

    def accept(self, candidate: Candidate, lesson: Lesson, reason: str = "") -> Approval:
        """Approve a candidate that the caller's transaction found pending, reading only the records that it changes.

        A refusal comes before any write, so the caller may go on to the next.
        """
        reason, found = self.cleaned_reason(reason), self.effects_of(candidate)
        if found.obstacle:
            raise BeaconError(found.obstacle)
        if candidate.retirement:
            return self._accept_retirement(candidate, lesson, found, reason)
        lesson = lessons.checked(lesson, self.redact)
        if candidate.source_evaluation_id and lessons.PLACEHOLDER in lesson.body:
            raise BeaconError(
                f"{candidate.id} has scores but no lesson; read the trace, then give one with --title and --body"
            )
        memory = self._memory(candidate, lesson)
        if candidate.shared_id:
            self.store.note_shared(memory.id, candidate.lesson.digest)
        if found.rewords:
            memory = self._reworded(found.rewords, memory)
        at = memory.updated_at
        self.store.put(memory)
        candidate = evolve(candidate, state="approved", memory_id=memory.id, approved_at=at)
        candidate = self._record(candidate, Review(action="approved", at=at, reason=reason, lesson=lesson))
        why = "superseded in its shared file" if candidate.shared_id else "amended by a later draft"
        for each in found.retires:
            self._retire(self._find(each.candidate_id), memory.id, why)
        return Approval(candidate, memory, found)

    def effects_of(self, candidate: Candidate) -> Effects:
        return effects.of(self.store, candidate, self.project_ids(candidate.project))

    def reject(self, wanted: str, reason: str = "") -> Candidate:
        review = Review(action="rejected", at=now(), reason=self.cleaned_reason(reason))
        with self.store.transaction():
            candidate = self._pending(wanted, "rejected")
            return self._record(evolve(candidate, state="rejected", rejected_at=review.at), review)

    def reopen(self, wanted: str, reason: str = "") -> Candidate:
        """Put a candidate that was turned down back up for review. Its history keeps the rejection."""
        review = Review(action="reopened", at=now(), reason=self.cleaned_reason(reason))
        with self.store.transaction():
            candidate = self._find(wanted)
            if not _was_turned_down(candidate):
                standing = "still pending" if candidate.state == "candidate" else f"{candidate.state}, not rejected"
                raise BeaconError(f"{candidate.id} is {standing}; {_next_step(candidate)}")
            candidate = evolve(candidate, state="candidate", rejected_at="", superseded_at="", superseded_by="")
            return self._record(candidate, review)

    def supersede(self, wanted: str, replacement_id: str, reason: str = "") -> Candidate:
        reason = self.cleaned_reason(reason)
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
            return self._retire(candidate, replacement.id, reason)

    def edit(self, wanted: str, wording: Wording, reason: str = "") -> Memory:
        """Reword a memory. It keeps its id, and its history keeps the earlier text."""
        reason = self.cleaned_reason(reason)
        with self.store.transaction():
            memory = live_memory(self.store, wanted)
            lesson = lessons.checked(wording.over(memory.lesson), self.redact)
            if lesson != memory.lesson:
                cites = noting.cited(lesson, self.tree_of(memory.project), memory.references)
                memory = evolve(memory, lesson=lesson, references=cites, updated_at=now())
                self.store.put(memory)
                review = Review(action="edited", at=memory.updated_at, reason=reason, lesson=lesson)
                self.store.log(memory.candidate_id, review)
        return memory

    def _accept_retirement(self, candidate: Candidate, lesson: Lesson, found: Effects, reason: str) -> Approval:
        if lessons.redacted(lesson, self.redact) != lessons.redacted(candidate.lesson, self.redact):
            raise BeaconError(f"{candidate.id} only retires a lesson, so it takes no wording; approve it as it is")
        [memory] = found.retires
        why = "superseded in its shared file" if found.replacement else "its shared file was deleted"
        retired = self._retire(self._find(memory.candidate_id), candidate.replacement or candidate.id, why)
        at = retired.superseded_at
        candidate = evolve(candidate, state="approved", approved_at=at)
        candidate = self._record(candidate, Review(action="approved", at=at, reason=reason))
        return Approval(candidate, evolve(memory, superseded_by=retired.superseded_by, updated_at=at), found)

    def _retire(self, candidate: Candidate, successor: str, reason: str) -> Candidate:
        at = now()
        if memory := self.store.get(Memory, candidate.memory_id):
            self.store.put(evolve(memory, superseded_by=successor, updated_at=at))
        candidate = evolve(candidate, state="superseded", superseded_at=at, superseded_by=successor)
        return self._record(candidate, Review(action="superseded", at=at, reason=reason, replacement=successor))

    def _memory(self, candidate: Candidate, lesson: Lesson) -> Memory:
        at = now()
        errors = {*signatures_about(lesson, candidate.evidence), *candidate.other_signatures}
        memory = Memory(
            id=candidate.shared_id
            or record_id("memory", candidate.project.id, candidate.id, lesson.kind, lesson.title),
            candidate_id=candidate.id,
            lesson=lesson,
            project=candidate.project,
            evidence=candidate.evidence,
            signature=candidate.signature,
            other_signatures=tuple(sorted(errors - {candidate.signature})),
            pattern=candidate.pattern,
            references=noting.cited(lesson, self.tree_of(candidate.project), candidate.references, self._repository_at),
            created_at=at,
            updated_at=at,
        )
        if not candidate.shared_id:
            return evolve(memory, signature=memory.signature or signature_about(lesson, memory.evidence))
        return memory

    def _reworded(self, earlier: Memory, new: Memory) -> Memory:
        """Return `earlier` in a teammate's new wording, with its id, evidence and history kept."""
        replaced, at = self._find(earlier.candidate_id), new.updated_at
        self.store.put(evolve(replaced, state="superseded", superseded_at=at, superseded_by=new.id, updated_at=at))
        self.store.move_history(replaced.id, new.candidate_id)
        kept = evolve(earlier, superseded_by="", updated_at=at)
        return evolve(kept, candidate_id=new.candidate_id, lesson=new.lesson, references=new.references)

    def register_project(self, project: Project) -> Project:
        """Note it in the store, under the id that its earlier records have."""
        project = self.scope_of(projects.redacted(project, self.redact)).project
        self.store.note_project(project := projects.redacted(project, self.redact))
        return project

    def project_ids(self, project: Project) -> frozenset[str]:
        return self.scope_of(project).ids

    def cleaned_reason(self, reason: str) -> str:
        return self.redact(visible(lessons.bounded("reason", reason))).strip()

    def _find(self, wanted: str) -> Candidate:
        """Find a candidate, trying the whole id first because a prefix takes a scan."""
        return self.store.get(Candidate, wanted) or self.store.find(Candidate, wanted)

    def _pending(self, wanted: str, outcome: str) -> Candidate:
        candidate = self._find(wanted)
        if candidate.state != "candidate":
            raise BeaconError(
                f"{candidate.id} is already {candidate.state}, so it cannot be {outcome}; {_next_step(candidate)}"
            )
        return candidate

    def _record(self, candidate: Candidate, review: Review) -> Candidate:
        candidate = evolve(candidate, updated_at=review.at, review_reason=review.reason)
        self.store.put(candidate)
        self.store.log(candidate.id, review)
        return candidate


def _was_turned_down(candidate: Candidate) -> bool:
    """Whether it was rejected, or passed over in favour of a memory without ever having been one."""
    return candidate.state in ("rejected", "superseded") and not candidate.approved_at and not candidate.memory_id


def _next_step(candidate: Candidate) -> str:
    if candidate.state == "candidate":
        return "approve or reject it"
    if _was_turned_down(candidate):
        return f"put it back up for review with `beacon memory candidates reopen {candidate.id}`"
    if candidate.retirement:
        return "to have the lesson again, restore its file and run `beacon memory import`"
    if candidate.state == "approved":
        return f"change its memory with `beacon memory edit {candidate.memory_id}`, or supersede it"
    return "create a new candidate instead"


def forget(store: Store, wanted: str) -> Candidate:
    """Erase a candidate, its memory, their evidence and their history from the file."""
    with store.transaction():
        candidate = candidate_of(store, wanted)
        digest = store.shared_digest(candidate.memory_id)
        store.delete(candidate)
        if candidate.pattern and candidate.signature:
            # The pattern may later get another cure, and with it another name. Its error stays the same.
            store.put_row("beacon_forgotten", id=suggested_id(candidate.project.id, candidate.signature), at=now())
        # With these, export deletes only this project's file, and only as this person knew it.
        if digest:
            store.note_shared(candidate.memory_id, digest)
        if shared_id := candidate.memory_id or candidate.shared_id:
            team_notes.note_places(store, candidate.project.id, {shared_id: ""})
    store.erase()
    return candidate
