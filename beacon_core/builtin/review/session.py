"""One session of review: what each item would do if approved, the decisions made so far, and taking them back."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from attrs import define, evolve, frozen

from beacon_core import App, BeaconError, Change, Lesson, Memory, ReviewAction
from beacon_core.builtin.review import queue, undo
from beacon_core.builtin.review.queue import Item
from beacon_core.toolkit.memory import Candidate, Effects, Reviewer, effects, lessons
from beacon_core.toolkit.repository import Repository, lacking
from beacon_core.toolkit.sharing import promotable

_LEAST_SIMILAR = 0.35
_OUTCOMES = ("approved", "rejected", "superseded")


@frozen
class Decision:
    outcome: str
    candidate: Candidate
    change: undo.Change
    action: ReviewAction | None = None
    action_change: Change | None = None


@define(eq=False)
class Entry:
    item: Item
    lesson: Lesson
    """With any edits of this session."""
    decision: Decision | None = None


@frozen(kw_only=True)
class Preview:
    """What the reviewer is shown of an entry. Approval is refused if it is no longer true."""

    lesson: Lesson
    effects: Effects
    similar: list[Memory]
    rivals: list[Memory]
    """The memories that it could supersede, or give way to."""
    absent: list[str]
    """A sentence for each thing that it names and today's repository lacks."""


class ReviewSession:
    def __init__(self, app: App, items: Sequence[Item]) -> None:
        self._app = app
        self._redact = app.registry.redaction()
        self.entries = [Entry(each, lessons.redacted(each.lesson, self._redact)) for each in items]
        self._repository = cache(Repository)
        self.decided: list[Entry] = []
        """In the order of their decisions."""

    def preview(self, entry: Entry) -> Preview:
        candidate = entry.item.candidate
        with self._app.store() as store:
            ids = self._app.scope(entry.item.project, store).ids
            current = candidate and (store.get(Candidate, candidate.id) or candidate)
            found = effects.of(store, current, ids) if current else Effects()
            memories = [] if entry.item.is_retirement else store.live_memories(ids)
            root = None if entry.item.is_retirement else self._app.tree_of(entry.item.project, store)
        affected = {each.id for each in (found.rewords, *found.retires) if each}
        others = [each for each in memories if each.id not in affected]
        similar = lessons.similar(entry.lesson, others, _LEAST_SIMILAR)[:3]
        shown = [lessons.redacted_memory(each, self._redact) for each in similar or others[:9]]
        return Preview(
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

    def approve(self, entry: Entry, shown: Preview, replacing: Memory | None = None) -> None:
        def approve(reviewer: Reviewer) -> Candidate:
            return queue.approve(reviewer, entry.item, shown.lesson, shown.effects, replacing)

        self._decide(entry, "approved", approve)

    def approved_memory(self, entry: Entry) -> Memory:
        with self._app.store() as store:
            return promotable(store, self._decision(entry).candidate.memory_id)

    def carry_out(self, entry: Entry, action: ReviewAction, change: Change) -> None:
        change.apply()
        entry.decision = evolve(self._decision(entry), action=action, action_change=change)

    def reject(self, entry: Entry, reason: str = "") -> None:
        self._decide(entry, "rejected", lambda reviewer: queue.reject(reviewer, entry.item, reason))

    def supersede(self, entry: Entry, kept: Memory) -> None:
        self._decide(entry, "superseded", lambda reviewer: queue.supersede(reviewer, entry.item, kept))

    def undo(self, entry: Entry) -> None:
        """The store, and any files that it was pinned in, are as before the entry's decision. Its edits are kept."""
        decision = self._decision(entry)
        if decision.action and decision.action_change:
            if not decision.action_change.undo:
                raise BeaconError(f"it was {decision.action.done}, which cannot be undone here")
            with self._app.store() as store:
                undo.refuse_if_built_on(store, decision.change)
            decision.action_change.undo()
        with self._app.store(write=True) as store:
            undo.revert(store, decision.change)
        entry.decision = None
        self.decided.remove(entry)

    def counts(self) -> dict[str, int]:
        done = Counter(each.decision.outcome for each in self.entries if each.decision)
        return {name: done[name] for name in _OUTCOMES} | {"left": len(self.entries) - len(self.decided)}

    def _decision(self, entry: Entry) -> Decision:
        if not entry.decision:
            raise BeaconError("nothing has been decided about it")
        return entry.decision

    def _decide(self, entry: Entry, outcome: str, act: Callable[[Reviewer], Candidate]) -> None:
        with self._app.reviewer() as reviewer, undo.recording(reviewer.store) as change:
            candidate = act(reviewer)
        entry.decision = Decision(outcome, candidate, change)
        self.decided.append(entry)
