"""Public and read-only: what Beacon holds, for plugins that show it.

Each method names its keys; the records under them are as the CLI prints them with `--json`.
Unknown ids raise `NotFoundError`.
"""

import os
from collections.abc import Callable
from pathlib import Path

from beacon_core.environment import Environment
from beacon_core.errors import NotFoundError
from beacon_core.evaluation import rubric
from beacon_core.interfaces import Miner
from beacon_core.learning import observations, runs
from beacon_core.learning.patterns import History, find
from beacon_core.memory import pattern_views, references, review, views
from beacon_core.memory.store import Store
from beacon_core.model.codec import present
from beacon_core.model.evaluation import Evaluation
from beacon_core.model.memory import KINDS, STATES, Candidate, Memory
from beacon_core.model.trace import Trace
from beacon_core.services import patterns, pins
from beacon_core.services.app import Beacon
from beacon_core.system.database import DamagedError
from beacon_core.system.loopback import allowed_hosts, authority, listen
from beacon_core.traces import search
from beacon_core.traces.index import Index, Selection
from beacon_core.traces.views import Json, event_json, project_json, trace_json

__all__ = ["KINDS", "STATES", "Browser", "allowed_hosts", "authority", "listen"]


class Browser:
    """Only `refresh` writes, and only to the trace index. A blank `project_id` means every project."""

    def __init__(self, environment: Environment, warn: Callable[[str], None]) -> None:
        self._beacon = Beacon(environment, warn)

    def refresh(self) -> None:
        try:
            self._beacon.refresh()
        except DamagedError as error:
            if not self._beacon.set_aside(error):
                raise
            self._beacon.refresh()

    def projects(self) -> list[Json]:
        """Each has `name`, and `current` if the working directory is in it."""
        with self._beacon.index() as index, self._beacon.store() as store:
            here = self._beacon.scope(self._beacon.project_at(None), store, index).ids
            scopes = {scope.project.id: scope for scope in self._beacon.scopes(store, index).values()}
        found = [
            project_json(scope.project) | {"name": scope.project.name or scope.project.remote_url}
            | {"current": bool(scope.ids & here)}
            for scope in scopes.values()
        ]  # fmt: skip
        return sorted(found, key=lambda each: (each["name"].casefold(), each["id"]))

    def find_project(self, wanted: str) -> str:
        """The id that `projects` lists for any of a project's ids or a prefix, a folder in it, or its name."""
        with self._beacon.index() as index, self._beacon.store() as store:
            scopes = self._beacon.scopes(store, index)
            ids = [wanted]
            if wanted not in scopes and "\0" not in wanted:
                ids = [name for name, scope in scopes.items() if wanted in (scope.project.name, scope.project.path)]
                starts = [name for name in scopes if name.startswith((wanted, f"sha256:{wanted}"))]
                if not ids and len({scopes[name].project.id for name in starts}) == 1:
                    ids = starts
                folder = Path(os.path.expanduser(wanted))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
                if not ids and (folder.is_absolute() or wanted == "."):
                    ids = sorted(self._beacon.scope(self._beacon.project_at(folder), store, index).ids)
        if found := next((scopes[each].project.id for each in ids if each in scopes), ""):
            return found
        raise NotFoundError(f"project not found: {wanted}; choose one from the list")

    def overview(self, project_id: str = "") -> Json:
        """`memories` (live ones, each with any `stale`), `candidates`, `evaluations`, `suggestions`, `sessions`."""
        with self._beacon.index() as index, self._beacon.store() as store:
            ids = self._ids(store, index, project_id)
            survey = patterns.survey(self._beacon, index, store, ids)
            return {
                "memories": self._with_staleness(store, store.live_memories(ids)),
                "candidates": [views.candidate_json(each) for each in store.all(Candidate, ids)],
                "evaluations": [views.evaluation_json(each) for each in store.all(Evaluation, ids)],
                "suggestions": [pattern_views.suggestion_json(each) for each in survey.open],
                "sessions": survey.sessions,
            }

    def lesson(self, record_id: str) -> Json:
        """By a memory's or a candidate's id, superseded ones too.

        `candidate` (with `history`), `gates` and `indexed_trace_ids` (the cited traces that can be opened);
        when they exist, `memory`, `evaluation`, `impact`, and
        `sessions`: for each of the project's, its `started_at` and whether it `hit` the lesson's error.
        """
        with self._beacon.index() as index, self._beacon.store() as store:
            candidate = review.candidate_of(store, record_id)
            scope = self._beacon.scope(candidate.project, store, index)
            cited = {each.trace_id for each in candidate.evidence}
            evaluation = store.get(Evaluation, candidate.source_evaluation_id) or next(
                (each for each in store.all(Evaluation, scope.ids) if each.trace_id in cited), None
            )
            found: Json = {
                "candidate": views.candidate_json(candidate, store.history(candidate.id)),
                "gates": {"task_success": rubric.LEAST_SUCCESS, "score": rubric.LEAST_MEAN},
                "indexed_trace_ids": [each.id for each in index.traces(sorted(cited))],
            } | present(evaluation=evaluation and views.evaluation_json(evaluation))
            if memory := store.get(Memory, candidate.memory_id):
                impacts = patterns.impacts(self._beacon, index, store, scope)
                impact = impacts.of(memory)
                found["memory"] = self._with_staleness(store, [memory])[0]
                pinned = pins.pinned_ids(self._beacon, self._beacon.tree_of(scope.project, store))
                found["impact"] = pattern_views.impact_json(impact, memory.id in pinned)
                found["sessions"] = [
                    {"started_at": at, "hit": name in impact.hits} for name, at in impacts.starts.items()
                ]
        return found

    def traces(
        self, *, query: str = "", project_id: str = "", harness: str = "", offset: int = 0, limit: int = 50
    ) -> Json:
        """`traces` (best first, or newest with no query), `total_matched`, and the index's `harnesses`."""
        with self._beacon.index() as index, self._beacon.store() as store:
            selection = Selection(
                harness=harness and self._beacon.harness_name(harness), project_ids=self._ids(store, index, project_id)
            )
            ids = list(search.ranked(index, query, selection))
            return {
                "traces": [trace_json(each) for each in index.traces(ids[max(offset, 0) : max(offset, 0) + limit])],
                "total_matched": len(ids),
                "harnesses": sorted(index.harness_counts()),
            }

    def trace(self, trace_id: str, *, offset: int = 0, limit: int = 200) -> Json:
        """`trace`, and its `events` after the first `offset`.

        An event may have a `mark`: `failure`, `change` (part of a fix), `fix` (the proving pass) or `correction`.
        """
        with self._beacon.index() as index:
            trace = index.find(trace_id)
            start = min(max(offset, 0) + 1, trace.event_count + 1)
            marks = _marks(self._beacon, index, trace)
            events = []
            for event in search.window(index, trace.id, trace.event_count, (), start, limit).events:
                mark = "failure" if runs.true_status(event) == "failed" else marks.get(event.number, "")
                if mark == "correction" and event.type != "user_message":
                    mark = ""
                events.append(event_json(trace.id, event) | present(mark=mark))
            return {"trace": trace_json(trace) | present(child_trace_ids=index.children(trace.id)), "events": events}

    def _ids(self, store: Store, index: Index, project_id: str) -> frozenset[str] | None:
        if not project_id:
            return None
        if not (scope := self._beacon.scopes(store, index).get(project_id)):
            raise NotFoundError(f"project not found: {project_id}; choose one from the list")
        return scope.ids

    def _with_staleness(self, store: Store, memories: list[Memory]) -> list[Json]:
        projects = {each.project.id: each.project for each in memories if each.references}
        roots = {name: self._beacon.tree_of(project, store) for name, project in projects.items()}
        return [
            views.memory_json(each)
            | present(stale=references.stale_reason(each.references, roots.get(each.project.id)))
            for each in memories
        ]


def _marks(beacon: Beacon, index: Index, trace: Trace) -> dict[int, str]:
    """From what the trace shows by itself."""
    miners = beacon.registry.all(Miner)
    history = History.of(trace.project, [trace], observations.load(index, miners, [trace]))
    marks: dict[int, str] = {}
    for pattern in (each.pattern for each in find(history, miners, beacon.warn)):
        for first, *followed in (each.events for each in pattern.occurrences):
            if pattern.kind == "said":
                marks[first] = "correction"
            marks |= dict.fromkeys(followed[:-1], "change") | dict.fromkeys(followed[-1:], "fix")
    return marks
