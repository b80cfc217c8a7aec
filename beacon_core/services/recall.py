"""What an agent asks of memory, over MCP or the CLI. Nothing here writes."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from attrs import evolve, frozen

from beacon_core.errors import BeaconError
from beacon_core.interfaces import Ranker
from beacon_core.memory import lessons, recall, references, review, views
from beacon_core.memory.store import Store
from beacon_core.model.codec import present
from beacon_core.model.memory import KINDS
from beacon_core.model.project import Project
from beacon_core.services.app import Beacon
from beacon_core.traces.projects import Scope
from beacon_core.traces.views import Json


@frozen(kw_only=True)
class Query:
    text: str = ""
    kind: str = ""
    project: Path | None = None
    project_id: str = ""
    limit: int = 0


class NoProjectError(BeaconError):
    """The working directory is not in a project, and none was named."""


def context(beacon: Beacon, query: Query) -> Json:
    return _recall(beacon, query, "context", recall.CONTEXT_LIMIT)


def search(beacon: Beacon, query: Query) -> Json:
    return _recall(beacon, query, "memories", recall.SEARCH_LIMIT)


def whole(beacon: Beacon, memory_id: str) -> Json:
    with beacon.store() as store:
        memory = review.live_memory(store, memory_id)
        stale = references.stale_reason(memory.references, beacon.tree_of(memory.project, store))
    return views.memory_json(lessons.redacted_memory(memory, beacon.registry.redaction())) | present(stale=stale)


def _recall(beacon: Beacon, query: Query, key: str, cap: int) -> Json:
    if query.kind and query.kind not in KINDS:
        raise BeaconError(f"unknown kind; use one of {', '.join(KINDS)}, or leave it out")
    limit = min(query.limit, cap) if query.limit > 0 else recall.CONTEXT_LIMIT
    with beacon.store() as store:
        scope = _scope(beacon, store, query)
        stamp, memories = beacon.recalled.get(scope.ids, ("", []))
        if (current := store.memories_stamp(scope.ids)) != stamp:
            memories = store.live_memories(scope.ids)
            beacon.recalled[scope.ids] = current, memories
        memories = lessons.containing(memories, "", query.kind)
        # The caller's own tree, since another worktree may be on another branch.
        root = (query.project and beacon.tree_at(query.project)) or beacon.tree_of(scope.project, store)
    rankers = beacon.registry.all(Ranker).values()
    with redirect_stdout(sys.stderr):  # A plugin may print.
        hits = recall.recall(query.text, memories, rankers, limit, beacon.warn)
    hits = [evolve(hit, stale=references.stale_reason(hit.memory.references, root)) for hit in hits]
    # A folder that is gone is allowed, so a mistyped one would otherwise pass for a project with no lessons.
    unknown = (
        "" if memories or root else "no lesson is stored for that project, and it is not on disk; check its path or id"
    )
    return views.recall_json(key, hits, limit, beacon.registry.redaction()) | present(note=unknown)


def _scope(beacon: Beacon, store: Store, query: Query) -> Scope:
    known = store.projects()
    if query.project_id:
        wanted = query.project_id.removeprefix("sha256:")
        matches = {each.id: each for each in known if each.id.removeprefix("sha256:").startswith(wanted)}
        if len(matches) > 1:
            raise BeaconError("several projects have ids that start like that; give more of the id")
        return beacon.scope(next(iter(matches.values()), Project(id=query.project_id)), store)
    scope = beacon.scope(beacon.project_at(query.project), store)
    if query.project is None:
        # Agent Plugins clients start a server in the plugin's folder, which may be in a repository of its own.
        plugin_root = beacon.environment.path("PLUGIN_ROOT")
        in_plugin = plugin_root is not None and plugin_root.resolve() == Path.cwd().resolve()
        if in_plugin or not (scope.project.checkout or any(each.id in scope.ids for each in known)):
            raise NoProjectError(f"the working directory, {Path.cwd()}, is not in a project")
    return scope
