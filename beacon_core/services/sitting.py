"""One sitting of review: what each item would do if approved, the decisions made so far, and taking them back."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from attrs import define, evolve, frozen

from beacon_core.errors import BeaconError
from beacon_core.memory import effects, lessons, queue, undo
from beacon_core.memory.effects import Effects
from beacon_core.memory.pins import machine_sign
from beacon_core.memory.queue import Item
from beacon_core.memory.repository import Repository
from beacon_core.memory.repository_check import lacking
from beacon_core.memory.review import Reviewer
from beacon_core.memory.skills import promotable
from beacon_core.model.memory import Candidate, Lesson, Memory
from beacon_core.services import pin_plans, pins
from beacon_core.services.app import Beacon

_LEAST_SIMILAR = 0.35
_OUTCOMES = ("approved", "rejected", "superseded")


@frozen
class Decision:
    outcome: str
    candidate: Candidate
    change: undo.Change
    pinning: pin_plans.Plan | None = None


@define(eq=False)
class Entry:
    item: Item
    lesson: Lesson
    """With any edits of this sitting."""
    decision: Decision | None = None


@frozen(kw_only=True)
class Prospect:
    """What the reviewer is shown of an entry. Approval is refused if it is no longer true."""

    lesson: Lesson
    effects: Effects
    similar: list[Memory]
    rivals: list[Memory]
    """The memories that it could supersede, or give way to."""
    absent: list[str]
    """A sentence for each thing that it names and today's repository lacks."""


class Sitting:
    def __init__(self, beacon: Beacon, items: Sequence[Item]) -> None:
        self._beacon = beacon
        self._redact = beacon.registry.redaction()
        self.entries = [Entry(each, lessons.redacted(each.lesson, self._redact)) for each in items]
        self._repository = cache(Repository)
        self.decided: list[Entry] = []
        """In the order of their decisions."""

    def prospect(self, entry: Entry) -> Prospect:
        candidate = entry.item.candidate
        with self._beacon.store() as store:
            ids = self._beacon.scope(entry.item.project, store).ids
            current = candidate and (store.get(Candidate, candidate.id) or candidate)
            found = effects.of(store, current, ids) if current else Effects()
            memories = [] if entry.item.is_retirement else store.live_memories(ids)
            root = None if entry.item.is_retirement else self._beacon.tree_of(entry.item.project, store)
        affected = {each.id for each in (found.rewords, *found.retires) if each}
        others = [each for each in memories if each.id not in affected]
        similar = lessons.similar(entry.lesson, others, _LEAST_SIMILAR)[:3]
        shown = [lessons.redacted_memory(each, self._redact) for each in similar or others[:9]]
        return Prospect(
            lesson=entry.lesson,
            effects=found.redacted(self._redact),
            similar=shown if similar else [],
            rivals=shown,
            absent=lacking(entry.lesson, self._repository(root)) if root else [],
        )

    def edit(self, entry: Entry, text: str) -> tuple[str, ...]:
        """Take the text of `queue.as_text` back from an editor, and say how storing it would alter it."""
        wording = queue.from_text(text)
        entry.lesson = lessons.checked(wording.over(entry.lesson), self._redact)
        return lessons.alterations(wording.texts(), self._redact)

    def approve(self, entry: Entry, shown: Prospect, replacing: Memory | None = None) -> Decision:
        def approve(reviewer: Reviewer) -> Candidate:
            return queue.approve(reviewer, entry.item, shown.lesson, shown.effects, replacing)

        return self._decide(entry, "approved", approve)

    def plan_pin(self, entry: Entry, *, user: bool | None = None) -> pin_plans.Plan:
        """For an approved entry. Unless told, a lesson about this machine goes to the person's own files."""
        with self._beacon.store() as store:
            memory = promotable(store, self._decision(entry).candidate.memory_id)
        if user is None:
            user = bool(machine_sign(memory, str(self._beacon.environment.home)))
        return pins.plan_pin(self._beacon, [memory], user=user, sync=False)

    def pin(self, entry: Entry, plan: pin_plans.Plan) -> None:
        pin_plans.apply(self._beacon, plan)
        entry.decision = evolve(self._decision(entry), pinning=plan)

    def reject(self, entry: Entry, reason: str = "") -> Decision:
        return self._decide(entry, "rejected", lambda reviewer: queue.reject(reviewer, entry.item, reason))

    def give_way(self, entry: Entry, kept: Memory) -> Decision:
        return self._decide(entry, "superseded", lambda reviewer: queue.give_way(reviewer, entry.item, kept))

    def undo(self, entry: Entry) -> None:
        """The store, and any files that it was pinned in, are as before the entry's decision. Its edits are kept."""
        decision = self._decision(entry)
        with self._beacon.store(write=True) as store, store.transaction():
            if decision.pinning:
                pins.unshare(store, decision.pinning)
            undo.revert(store, decision.change)
            if decision.pinning:
                pins.take_back(self._beacon, decision.pinning, decision.candidate.memory_id)
        entry.decision = None
        self.decided.remove(entry)

    def counts(self) -> dict[str, int]:
        done = Counter(each.decision.outcome for each in self.entries if each.decision)
        return {name: done[name] for name in _OUTCOMES} | {"left": len(self.entries) - len(self.decided)}

    def _decision(self, entry: Entry) -> Decision:
        if not entry.decision:
            raise BeaconError("nothing has been decided about it")
        return entry.decision

    def _decide(self, entry: Entry, outcome: str, act: Callable[[Reviewer], Candidate]) -> Decision:
        with self._beacon.reviewer() as reviewer, undo.recording(reviewer.store) as change:
            candidate = act(reviewer)
        entry.decision = Decision(outcome, candidate, change)
        self.decided.append(entry)
        return entry.decision
