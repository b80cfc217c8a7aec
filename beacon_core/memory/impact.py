"""Counting the sessions that met a lesson's error, before and after it was approved."""

from collections.abc import Sequence

from attrs import frozen

from beacon_core.learning import findings, symptoms
from beacon_core.model.memory import Memory
from beacon_core.model.times import timestamp
from beacon_core.traces.index import Index, Selection

ENOUGH_SESSIONS = 5


@frozen
class Session:
    """With its subagents."""

    started_at: str
    errors: frozenset[str]
    recalled: frozenset[str]


@frozen
class Share:
    hit: int
    sessions: int


@frozen(kw_only=True)
class Impact:
    memory: Memory
    before: Share | None
    """None for a lesson that has no error signature."""
    after: Share | None
    recalled: int

    @property
    def recurs(self) -> bool:
        return bool(self.after and self.after.hit)

    @property
    def enough_data(self) -> bool:
        return bool(self.before and self.after and min(self.before.sessions, self.after.sessions) >= ENOUGH_SESSIONS)


def sessions_of(index: Index, project_ids: frozenset[str]) -> list[Session]:
    starts = index.start_times(index.ids(Selection(project_ids=project_ids)))
    return [
        Session(starts[name], frozenset(map(symptoms.key, found.signatures)), frozenset(found.recalled))
        for name, found in findings.load(index, starts).items()
    ]


def impact(memory: Memory, sessions: Sequence[Session]) -> Impact:
    """A session counts as after only if it started after the approval."""
    approved, error = timestamp(memory.created_at), symptoms.key(memory.signature)

    def share(after: bool) -> Share | None:
        if not memory.signature or memory.signature.startswith(symptoms.SAID):
            return None
        chosen = [each for each in sessions if (each.started_at > approved) == after]
        return Share(sum(error in each.errors for each in chosen), len(chosen))

    recalled = sum(memory.id in each.recalled for each in sessions)
    return Impact(memory=memory, before=share(False), after=share(True), recalled=recalled)
