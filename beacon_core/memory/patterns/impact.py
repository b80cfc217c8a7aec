"""Counting the sessions that met what a lesson is about, before and after it was approved."""

from collections import Counter
from collections.abc import Iterable, Mapping

from attrs import frozen

from beacon_core.learning.patterns import History
from beacon_core.memory.patterns.links import Links
from beacon_core.model.memory import Memory
from beacon_core.model.pattern import Finding
from beacon_core.model.times import timestamp

ENOUGH_SESSIONS = 5
RECENT_SESSIONS = 30


@frozen
class Share:
    hit: int
    sessions: int


@frozen(kw_only=True)
class Impact:
    memory: Memory
    finding: Finding | None
    """The pattern that it is about."""
    before: Share | None
    """None for a lesson that has no pattern. Otherwise its hits, with those of `after`, are the pattern's sessions."""
    after: Share | None
    recalled: int
    hits: frozenset[str]
    """The sessions that met it."""
    recent_hits: int
    """How many of those are among the project's `RECENT_SESSIONS` newest."""

    @property
    def recurs(self) -> bool:
        return bool(self.after and self.after.hit)

    @property
    def enough_data(self) -> bool:
        return bool(self.before and self.after and min(self.before.sessions, self.after.sessions) >= ENOUGH_SESSIONS)


class Impacts:
    """Counts lessons' impact over one project's history, by the same sessions and occurrences as its patterns."""

    def __init__(self, history: History, findings: Iterable[Finding]) -> None:
        self.starts: Mapping[str, str] = history.starts(history.traces)
        """When each session started."""
        self._recent = set(list(self.starts)[-RECENT_SESSIONS:])
        self._origins = history.origins
        self._links = Links(findings)
        recalls = {(each, history.origins[name]) for name, notes in history.notes.items() for each in notes.recalled}
        self._recalled = Counter(memory_id for memory_id, _ in recalls)

    def of(self, memory: Memory) -> Impact:
        """Count one lesson's sessions. A session is after the approval only if it started after it."""
        finding, approved = self._links.pattern_of(memory), timestamp(memory.created_at)
        hits = {self._origins[each.trace_id] for each in finding.pattern.occurrences} if finding else set()

        def share(after: bool) -> Share | None:
            chosen = [origin for origin, started_at in self.starts.items() if (started_at > approved) == after]
            return Share(len(hits.intersection(chosen)), len(chosen)) if finding else None

        return Impact(
            memory=memory,
            finding=finding,
            before=share(False),
            after=share(True),
            recalled=self._recalled[memory.id],
            hits=frozenset(hits),
            recent_hits=len(hits & self._recent),
        )
