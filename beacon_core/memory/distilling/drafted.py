"""Storing checked drafts beside what is there: no duplicates, and one lesson for a decision however it was amended."""

from collections.abc import Callable, Collection, Iterable

from attrs import evolve

from beacon_core.errors import BeaconError, NotFoundError
from beacon_core.memory.distilling import marks
from beacon_core.memory.lessons import PLACEHOLDER
from beacon_core.memory.review import Reviewer, candidate_of
from beacon_core.model.memory import Candidate, Evidence, Memory, Review, record_id
from beacon_core.model.project import Project
from beacon_core.model.times import now

_CAUTIONS = frozenset({"gone", "unfounded", "second_hand", "duplicate", "stated"})


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sort by the worth that the writer gave, a step lower if a mark casts doubt, and then by sessions."""

    def rank(candidate: Candidate) -> tuple[float, int]:
        is_doubted = any(each.kind in _CAUTIONS for each in candidate.marks)
        worth = 0 if PLACEHOLDER in candidate.lesson.body else candidate.worth
        return worth - (1.5 if is_doubted else 0), candidate.sessions

    return sorted(candidates, key=rank, reverse=True)


class Drafted:
    """One project's records, within the caller's transaction. A refusal comes before any write."""

    def __init__(self, reviewer: Reviewer, project: Project, count_sessions: Callable[[Collection[str]], int]) -> None:
        self._store, self._count_sessions = reviewer.store, count_sessions
        self._project = reviewer.register_project(project)
        self._ids = reviewer.project_ids(self._project)
        self._candidates = {each.id: each for each in self._store.all(Candidate, self._ids)}
        self._memories = self._store.live_memories(self._ids)
        self._forgotten = self._store.forgotten()

    def add(self, draft: Candidate, replaces: str) -> Candidate:
        """Store a draft, or return the candidate that already has its words."""
        draft = evolve(draft, id=self._id_of(draft, self._project.id), project=self._project, created_at=now())
        if any(self._id_of(draft, each) in self._forgotten for each in self._ids):
            raise BeaconError("the person erased this lesson; do not send it again")
        if same := next(
            (each for each in self._candidates.values() if each.lesson.digest == draft.lesson.digest), None
        ):
            return self._sent_again(same, draft)
        earlier = self._named(replaces) if replaces else self._reworded_by(draft)
        if isinstance(earlier, Memory):
            draft = evolve(self._joined(draft, earlier.evidence), retires=(earlier.id,))
        elif earlier:
            draft = evolve(self._joined(draft, earlier.evidence), retires=earlier.retires)
            draft = evolve(draft, sessions=max(draft.sessions, earlier.sessions))
            replaced = evolve(earlier, state="superseded", superseded_at=draft.created_at, superseded_by=draft.id)
            self._put(replaced, Review(action="superseded", at=draft.created_at, replacement=draft.id))
        elif scored := self._scored_for(draft):
            draft = evolve(draft, id=scored.id, source_evaluation_id=scored.source_evaluation_id)
        if earlier and not draft.pattern:
            draft = evolve(draft, pattern=earlier.pattern, signature=draft.signature or earlier.signature)
        others = [each for each in self._candidates.values() if each.state in ("candidate", "rejected")]
        rivals: list[Candidate | Memory] = [*others, *self._memories]
        repeats = marks.repeated(draft.lesson, (each for each in rivals if each.id not in (draft.id, *draft.retires)))
        draft = evolve(draft, marks=(*draft.marks, *repeats))
        return self._put(draft, Review(action="created", at=draft.created_at, lesson=draft.lesson))

    def _id_of(self, draft: Candidate, project_id: str) -> str:
        return record_id("candidate", project_id, "drafted", draft.lesson.digest)

    def _sent_again(self, same: Candidate, draft: Candidate) -> Candidate:
        if same.state == "rejected":
            raise BeaconError(f"the person rejected this lesson ({same.review_reason or 'no reason given'}); drop it")
        if same.state == "candidate" and (joined := self._joined(same, draft.evidence)) != same:
            self._store.put(same := evolve(joined, updated_at=now()))
            self._candidates[same.id] = same
        return same

    def _named(self, wanted: str) -> Candidate | Memory:
        """Return the waiting candidate or live memory that `replaces` names, or whichever has since replaced it."""
        try:
            candidate = self._candidates.get(candidate_of(self._store, wanted.strip()).id)
        except NotFoundError:
            candidate = None
        seen = set()
        while candidate and candidate.state == "superseded" and candidate.id not in seen:
            seen.add(candidate.id)
            successor = self._store.get(Memory, candidate.superseded_by)
            candidate = self._candidates.get(successor.candidate_id if successor else candidate.superseded_by)
        if candidate and candidate.state == "candidate" and not candidate.shared_id:
            return candidate
        if memory := next((each for each in self._memories if candidate and each.id == candidate.memory_id), None):
            return memory
        raise BeaconError(
            f"`replaces` names {wanted[:50]}, which is no lesson or waiting draft of this project; "
            "copy an id from “Known already”, or leave it out"
        )

    def _reworded_by(self, draft: Candidate) -> Candidate | None:
        """Return the waiting draft that this one corrects: it has the same title, and cites all that this does."""
        for each in self._waiting():
            if each.writer and each.lesson.title == draft.lesson.title and _cited(draft) <= _cited(each):
                return each
        return None

    def _scored_for(self, draft: Candidate) -> Candidate | None:
        """Return the candidate that an evaluator made for a cited session, if it still lacks a lesson."""
        cited = {each.trace_id for each in draft.evidence}
        scored = (each for each in self._waiting() if each.source_evaluation_id and PLACEHOLDER in each.lesson.body)
        return next((each for each in scored if cited & {one.trace_id for one in each.evidence}), None)

    def _waiting(self) -> list[Candidate]:
        return [each for each in self._candidates.values() if each.state == "candidate"]

    def _joined(self, candidate: Candidate, more: Iterable[Evidence]) -> Candidate:
        """Return the candidate with more evidence after its own, and its sessions counted again."""
        by_trace = {each.trace_id: each for each in candidate.evidence}
        for each in more:
            own = by_trace.get(each.trace_id, each)
            by_trace[each.trace_id] = evolve(
                own,
                event_ids=tuple(dict.fromkeys((*own.event_ids, *each.event_ids))),
                excerpts=tuple({one.number: one for one in (*own.excerpts, *each.excerpts)}.values()),
                quotes=tuple(dict.fromkeys((*own.quotes, *each.quotes))),
            )
        sessions = max(candidate.sessions, self._count_sessions(by_trace))
        return evolve(candidate, evidence=tuple(by_trace.values()), sessions=sessions)

    def _put(self, candidate: Candidate, review: Review) -> Candidate:
        candidate = self._candidates[candidate.id] = evolve(candidate, updated_at=review.at)
        self._store.put(candidate)
        self._store.log(candidate.id, review)
        return candidate


def _cited(candidate: Candidate) -> set[str]:
    return {name for each in candidate.evidence for name in each.event_ids}
