"""What needs a person's attention in one project. `beacon status` and the dashboard show these same records."""

from collections.abc import Callable
from pathlib import Path

from attrs import frozen

from beacon_core.errors import BeaconError, describe
from beacon_core.memory import check
from beacon_core.memory.store import Store
from beacon_core.model.memory import Candidate
from beacon_core.services import patterns, team, upkeep
from beacon_core.services.app import Beacon
from beacon_core.services.distilling import Digest
from beacon_core.services.project_history import ProjectHistory
from beacon_core.services.unread import Choice
from beacon_core.text.cleaning import count
from beacon_core.traces.index import Index
from beacon_core.traces.projects import Scope
from beacon_core.wiring import steps
from beacon_core.wiring.configs import Config


@frozen
class Todo:
    topic: str
    """`shared`, `stale`, `drafts`, `undistilled`, `recurring` or `setup`; `failed` for one that could not be checked."""
    count: int
    sentence: str
    command: str
    """To be run in the project's folder."""


def todos(beacon: Beacon, index: Index, store: Store, scope: Scope, root: Path | None) -> list[Todo]:
    """Return at most one record for each topic, the most pressing first. `root` is the working tree, if on disk."""
    project = _Project(beacon, index, store, scope, root)
    topics: dict[str, Callable[[], Todo]] = {
        "shared files": project.shared,
        "stale lessons": project.stale,
        "drafts": project.drafts,
        "sessions to distil": project.undistilled,
        "recurring errors": project.recurring,
        "harnesses": project.setup,
    }
    found = []
    for name, look in topics.items():
        try:
            found.append(look())
        except (BeaconError, OSError) as error:
            found.append(Todo("failed", 1, f"Could not check {name}: {describe(error)}", "beacon doctor"))
    return [each for each in found if each.count]


@frozen
class _Project:
    beacon: Beacon
    index: Index
    store: Store
    scope: Scope
    root: Path | None

    def shared(self) -> Todo:
        """Count what an import would offer. What it has offered already is among the drafts."""
        sharing = team.Sharing(self.beacon, self.store, self.scope, self.root)
        if sharing.overlay.problems:
            raise BeaconError(sharing.overlay.problems[0])
        offered = {each.shared_id for each in self._pending()}
        number = sharing.waiting().count + len(sharing.all_outdated().keys() - offered)
        sentence = f"{count(number, 'shared lesson is', 'shared lessons are')} new, changed or gone"
        return Todo("shared", number, sentence, "beacon memory import")

    def stale(self) -> Todo:
        problems, mendable = [], False
        if self.root:
            redactions = self.beacon.registry.redaction(), self.beacon.registry.redaction(outbound=True)
            files = upkeep.survey(self.beacon, self.root)
            problems = check.problems(self.store, self.scope, self.root, *redactions, self.beacon.environment.home)
            problems, mendable = problems + files.problems, bool(files.plans)
        number = len({each.memory_id or each.path for each in problems})
        sentence = f"{count(number, 'lesson, pin or skill is', 'lessons, pins or skills are')} stale"
        return Todo("stale", number, sentence, "beacon memory check --fix" if mendable else "beacon memory check")

    def drafts(self) -> Todo:
        suggestions = patterns.survey(self.beacon, self.index, self.store, self.scope.ids, folder=self.root).open
        number = len(self._pending()) + len(suggestions)
        return Todo("drafts", number, f"{count(number, 'draft waits', 'drafts wait')} for review", "beacon memory review")

    def undistilled(self) -> Todo:
        waiting = Digest(ProjectHistory(self.beacon, self.index, self.store, self.scope), Choice()).waiting()
        number = waiting.session_count
        sentence = f"{count(number, 'session is', 'sessions are')} not yet distilled (about {waiting.tokens:,} tokens)"
        return Todo("undistilled", number, sentence, "beacon memory distill")

    def recurring(self) -> Todo:
        impacts = patterns.impacts(self.beacon, self.index, self.store, self.scope, self.root)
        counted = map(impacts.of, self.store.live_memories(self.scope.ids))
        number = sum(each.recurs and each.recent_hits > 0 for each in counted)
        sentence = f"{count(number, 'error still recurs despite its lesson', 'errors still recur despite their lessons')}"
        return Todo("recurring", number, sentence, "beacon memory impact")

    def setup(self) -> Todo:
        """Read each harness's config. No server is started, which is for `doctor`."""
        names = [
            name
            for name, wiring in self.beacon.wirings().items()
            if wiring.present
            and wiring.mcp
            and (Config(wiring.mcp).entry is None or any(steps.outdated(wiring, self.beacon.environment)))
        ]
        sentence = f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} not set up for this Beacon"
        return Todo("setup", len(names), sentence, "beacon setup")

    def _pending(self) -> list[Candidate]:
        return [each for each in self.store.unapproved_candidates(self.scope.ids) if each.state == "candidate"]
