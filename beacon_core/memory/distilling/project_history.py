"""One project's sessions, notes and patterns, as a digest shows them and as drafts are checked against them."""

from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path

from beacon_core.errors import describe
from beacon_core.evaluation.withholding import without_remotes
from beacon_core.learning.digest.conversation import Clean
from beacon_core.learning.digest.parts import key_of
from beacon_core.learning.patterns import origins
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.patterns import recurring
from beacon_core.memory.storage.store import Store
from beacon_core.model.pattern import Finding
from beacon_core.model.trace import Trace
from beacon_core.text.anonymising import anonymous
from beacon_core.text.cleaning import cut
from beacon_core.traces.index import Index, Selection
from beacon_core.traces.projects import Scope

_LONGEST_NOTE = 60_000


class ProjectHistory:
    def __init__(self, beacon: Beacon, index: Index, store: Store, scope: Scope) -> None:
        self.beacon, self.index, self.store, self.scope = beacon, index, store, scope
        self.redact = beacon.registry.redaction(outbound=True)

    @cached_property
    def traces(self) -> dict[str, Trace]:
        """Oldest first, so that a decision is read before its amendment."""
        found = self.index.traces(self.index.ids(Selection(project_ids=self.scope.ids)))
        return {each.id: each for each in sorted(found, key=lambda each: (each.started_at, each.id))}

    @cached_property
    def findings(self) -> list[Finding]:
        """Best first."""
        return recurring.find_patterns(self.beacon, self.index, self.store, self.scope.ids, folder=self.root).findings

    @cached_property
    def root(self) -> Path | None:
        """The repository as it is today, if it is on this machine."""
        return self.beacon.tree_of(self.scope.project, self.store)

    @cached_property
    def notes(self) -> dict[str, str]:
        """The text of each note that a harness keeps about this project, by an id such as `note:claude_code:x.md`."""
        ran_in = (each.folder for each in self.index.folders() if each.project.id in self.scope.ids)
        folders = [each for each in dict.fromkeys((self.scope.project.path, *ran_in)) if each]
        found: dict[str, str] = {}
        for harness, wiring in self.beacon.wirings().items():
            try:
                for note in wiring.notes(folders) if wiring.notes else ():
                    if note.problem:
                        self.beacon.warn(f"skipped the note {note.name}: {note.problem}")
                    elif text := cut(self.redact(note.text), _LONGEST_NOTE).strip():
                        name = "-".join(self.clean(note.name).replace("#", " ").split())[:80]
                        note_id = f"note:{harness}:{name}"
                        found[note_id if found.get(note_id, text) == text else f"{note_id}~{key_of(text, 2)}"] = text
            except Exception as error:
                self.beacon.warn(f"the notes of {harness} were not read ({describe(error)}); upgrade its plugin")
        return found

    def clean(self, text: str, root: str = "") -> str:
        """Return the text as it may leave this machine, with paths from the repository's root."""
        text = without_remotes(self.redact(text), self.scope.project.remote_url)
        return anonymous(text, root or self.scope.project.path, str(self.beacon.environment.home))

    def cleaner(self, trace: Trace) -> Clean:
        return partial(self.clean, root=trace.tree or trace.info.cwd)

    def sessions_among(self, trace_ids: Collection[str]) -> int:
        return len({self._origins[each] for each in trace_ids if each in self._origins})

    @cached_property
    def _origins(self) -> dict[str, str]:
        return origins(list(self.traces.values()))
