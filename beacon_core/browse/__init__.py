"""Public and read-only: what Beacon holds, for plugins that show it.

Each method names its keys; the records under them are as the CLI prints them with `--json`, after today's redactors.
Unknown ids raise `NotFoundError`, and a prefix of several `AmbiguousError`.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager

from beacon_core.app import App
from beacon_core.browse import evaluations, instruction_files, lessons, projects, recurring, timelines
from beacon_core.browse.prefixes import AmbiguousError
from beacon_core.browse.recurring import PATTERN_STATES
from beacon_core.browse.visit import Cache, Visit, visit
from beacon_core.environment import Environment
from beacon_core.model.memory import KINDS, STATES
from beacon_core.system.database import DamagedError
from beacon_core.system.loopback import allowed_hosts, authority, listen
from beacon_core.traces.query import parse
from beacon_core.traces.views import Json

__all__ = [
    "KINDS",
    "PATTERN_STATES",
    "STATES",
    "AmbiguousError",
    "Browser",
    "allowed_hosts",
    "authority",
    "highlights",
    "listen",
]


def highlights(text: str, query: str) -> list[tuple[int, int]]:
    """Return the start and end of each part of `text` that a search for `query` matches, in order."""
    return parse(query).spans(text)


class Browser:
    """It writes only to the trace index. A blank `project_id` means every project."""

    def __init__(self, environment: Environment, warn: Callable[[str], None]) -> None:
        self._beacon = App(environment, warn, needs_sync=False)
        self._cache = Cache()

    def refresh(self) -> None:
        try:
            self._beacon.refresh()
        except DamagedError as error:
            if not self._beacon.set_aside(error):
                raise
            self._beacon.refresh()

    def projects(self) -> list[Json]:
        """Each has `name`, a `label` that no namesake shares, `current` if the working directory is in it, and its
        numbers of `sessions`, `memories` and waiting `candidates`.
        """
        with self._visit() as here:
            return projects.listed(here)

    def find_project(self, wanted: str) -> str:
        """The id that `projects` lists for any of a project's ids or a prefix, a folder in it, or its name."""
        with self._visit() as here:
            return projects.find(here, wanted)

    def status(self, project_id: str) -> Json:
        """One project's `beacon status`: its folder as `project`, its number of `lessons`, and what is `todo`."""
        with self._visit() as here:
            return projects.status(here, project_id)

    def overview(self, project_id: str = "") -> Json:
        """`memories` (live ones, each with any `stale`), `candidates`, `evaluations`, `suggestions`, `sessions`."""
        with self._visit() as here:
            return lessons.overview(here, project_id)

    def lessons(
        self,
        *,
        query: str = "",
        project_id: str = "",
        state: str = "",
        kind: str = "",
        offset: int = 0,
        limit: int = 50,
    ) -> Json:
        """`lessons` (memories, then candidates by state), `total_matched`, and the project's `counts` by state.

        `state` is one of `STATES`, or `stale`.
        """
        with self._visit() as here:
            return lessons.listed(here, project_id, query, state, kind, _page(offset, limit))

    def lesson(self, record_id: str) -> Json:
        """By a memory's or a candidate's id, superseded ones too.

        `candidate` (with `history`), `gates`, `indexed_trace_ids` (the cited traces that can be opened), their
        `evaluations`, and `gone_lesson_ids` (its replacements that were forgotten), and by event id the
        `endings` of the failures that it cites;
        when they exist, `memory`, `evaluation`, `pattern`, `impact`, and
        `sessions`: for each of the project's, its `started_at` and whether it `hit` the lesson's error.
        """
        with self._visit() as here:
            return lessons.one(here, record_id)

    def patterns(
        self,
        *,
        query: str = "",
        project_id: str = "",
        state: str = "",
        kind: str = "",
        offset: int = 0,
        limit: int = 50,
    ) -> Json:
        """`patterns` (best first) and `total_matched`; and the project's `total`, `counts` by state, `kinds` and
        `sessions`. One seen in a single session is listed only under a `state` or a `query`, and counts in `total`
        only once it recurs.

        Each adds its `states`, the `starts` of its sessions, the project's `period`, and any `lesson` and `impact`.
        """
        with self._visit() as here:
            return recurring.listed(here, project_id, query, state, kind, _page(offset, limit))

    def pattern(self, pattern_id: str, *, offset: int = 0, limit: int = 50) -> Json:
        """By its id or its suggestion's: `pattern`; `root`, if its project is checked out here; its lesson's
        `successor`, if that was superseded; and `occurrences`, each with its `trace`, `text`, `events` and any
        `ending`.
        """
        with self._visit() as here:
            return recurring.one(here, pattern_id, _page(offset, limit))

    def audit(self, project_id: str) -> Json:
        """One project's instruction `files` and the audit's `findings` in them; `root`, if it is checked out here."""
        with self._visit() as here:
            return instruction_files.audited(here, project_id)

    def evaluations(
        self, *, query: str = "", project_id: str = "", passed: bool | None = None, offset: int = 0, limit: int = 50
    ) -> Json:
        """`evaluations` (newest first), `total_matched`, the project's `total`, and the `gates`.

        Each adds whether its trace is still `indexed`, that trace's `event_count`, and any `candidate` made of it.
        """
        with self._visit() as here:
            return evaluations.listed(here, project_id, query, passed, _page(offset, limit))

    def traces(
        self, *, query: str = "", project_id: str = "", harness: str = "", offset: int = 0, limit: int = 50
    ) -> Json:
        """`traces` (best first, or newest with no query), `total_matched`, and the index's `harnesses`.

        A trace that was searched for adds `snippets` of its best events, each with `number`, `type`, `text` and any
        `ending`. If none holds every word, `partial` is true, and `found_by` is the query that found the nearest.
        """
        with self._visit() as here:
            return timelines.listed(here, query, project_id, harness, _page(offset, limit))

    def trace(
        self,
        trace_id: str,
        *,
        offset: int = 0,
        limit: int = 200,
        query: str = "",
        event_type: str = "",
        mark: str = "",
        only_matches: bool = True,
    ) -> Json:
        """`trace`, its `events` after the first `offset`, and `total_matched`.

        With `query`, `event_type` or `mark`, `matches` has the number of every event that fits them. If none holds
        all of the words, any will do, and `every_word` is false.
        An event may have a `mark`: `failure`, `change` (before a pass), `fix` (the pass) or `correction`.
        A failure whose job later passed has an `ending`, and that pass lists the failures that it `ends`.
        A failure that exited 0 has the line that shows it as `masked_error`.
        """
        wanted = timelines.Filter(query=query.strip(), event_type=event_type, mark=mark)
        with self._beacon.index() as index:
            return timelines.timeline(index, trace_id, wanted, only_matches, _page(offset, limit))

    def trace_context(self, trace_id: str) -> Json:
        """Its `evaluations` and their `gates`, the `lessons` that cite it, the `patterns` that it shows, and by id the
        titles of its `relatives` (parent, origin and subagents) that are still indexed.
        """
        with self._visit() as here:
            return timelines.context(here, trace_id)

    def _visit(self) -> AbstractContextManager[Visit]:
        return visit(self._beacon, self._cache)


def _page(offset: int, limit: int) -> slice:
    return slice(max(offset, 0), max(offset, 0) + max(limit, 0))
