"""What a sync found of one harness."""

import os
from pathlib import Path

from attrs import Factory, define, frozen

from beacon_core.model.trace import Skipped
from beacon_core.text.cleaning import count
from beacon_core.traces.records import Outcome, SourceKey, SourceState


@frozen
class Shrunk:
    """A source that has lost events since it was last read. The index keeps them."""

    source: SourceKey
    trace_id: str
    events: int


@define
class HarnessReport:
    name: str
    locations: list[Path] = Factory(list)
    sources: int = 0
    sources_read: int = 0
    sources_understood: int = 0
    traces: int = 0
    traces_changed: int = 0
    skipped: list[Skipped] = Factory(list)
    """Everything that cannot be read now, whenever that was found."""
    replayed: set[Skipped] = Factory(set)
    """Those of `skipped` that an earlier sync found, in sources that have not changed since."""
    newly_skipped: int = 0
    traceless: dict[SourceKey, Outcome] = Factory(dict)
    """Every source that gave no trace, and why."""
    shrunk: list[Shrunk] = Factory(list)

    def add(self, key: SourceKey, state: SourceState, *, replayed: bool) -> None:
        problems = state.problems()
        self.sources_read += not replayed
        self.sources_understood += state.understood
        self.skipped += problems
        self.replayed.update(problems if replayed else ())
        if state.outcome != "trace":
            self.traceless[key] = state.outcome

    @property
    def has_history(self) -> bool:
        return bool(self.sources or self.traces or self.skipped)

    @property
    def is_installed(self) -> bool:
        """As far as its folders show."""
        return self.has_history or any(map(os.path.exists, self.locations))

    @property
    def shrinkage(self) -> str:
        """One line, however many sources have lost events."""
        events, others = sum(each.events for each in self.shrunk), len(self.shrunk) - 1
        where = f"{self.shrunk[0].source}" + (f" and {count(others, 'other source')}" if others else "")
        return (
            f"{where} lost {count(events, 'event')} since the last sync. The index keeps what was stored; "
            "`beacon endpoint traces forget` erases a session"
        )

    @property
    def warning(self) -> str:
        if self.sources and not self.sources_understood:
            fault = "history files, but no session could be read from them"
        elif drifted := sum(outcome == "drifted" for outcome in self.traceless.values()):
            fault = f"{count(drifted, 'source')} with messages that could not be read"
        else:
            return ""
        return f"{self.name} has {fault}. Its format may have changed: upgrade its plugin, and see `beacon doctor`"
