"""What an agent asks of memory, over MCP or the CLI. Nothing here writes."""

from pathlib import Path
from typing import NamedTuple

from beacon_core.errors import BeaconError
from beacon_core.interfaces import Ranker
from beacon_core.memory import live, recall, replies
from beacon_core.memory.live import LiveMemories
from beacon_core.memory.project_names import names_of
from beacon_core.memory.recall import Hit
from beacon_core.memory.replies import Json
from beacon_core.memory.store import Store
from beacon_core.model.codec import present
from beacon_core.model.memory import KINDS
from beacon_core.model.project import Project
from beacon_core.services import team
from beacon_core.services.app import Beacon
from beacon_core.traces.projects import Scope


class Query(NamedTuple):
    text: str = ""
    kind: str = ""
    project: Path | None = None
    project_id: str = ""
    limit: int = 0


class NoProjectError(BeaconError):
    """The working directory is not in a project, and none was named."""


def context(beacon: Beacon, query: Query) -> Json:
    """The best few lessons, and the titles of the next best, among which the caller can choose by meaning."""
    return _recall(beacon, query, "context", recall.CONTEXT_LIMIT, with_also=True)


def search(beacon: Beacon, query: Query) -> Json:
    return _recall(beacon, query, "memories", recall.SEARCH_LIMIT, with_also=False)


def whole(beacon: Beacon, memory_id: str) -> Json:
    from beacon_core.memory import references, review, showing, views

    redact = beacon.registry.redaction()
    with beacon.store() as store:
        memory = review.live_memory(store, memory_id)
        stale = references.stale_reason(memory.references, beacon.tree_of(memory.project, store))
    return views.memory_json(showing.shown_memory(memory, redact)) | present(stale=redact(stale))


def _recall(beacon: Beacon, query: Query, key: str, cap: int, *, with_also: bool) -> Json:
    if query.kind and query.kind not in KINDS:
        raise BeaconError(f"unknown kind; use one of {', '.join(KINDS)}, or leave it out")
    text = recall.searched_text(query.text)
    limit = min(query.limit, cap) if query.limit > 0 else recall.CONTEXT_LIMIT
    with beacon.store() as store:
        scope = _scope(beacon, store, query)
        # The caller's own tree, since another worktree may be on another branch.
        root = (query.project and beacon.tree_at(query.project)) or beacon.tree_of(scope.project, store)
        memories = _live_memories(beacon, store, scope, query.kind, root)
        every_id = store.memory_ids()
        shared = team.waiting(store, scope, root)
    hits = recall.hits_for(text, memories, beacon.registry.all(Ranker).values(), beacon.warn)
    redact = beacon.registry.redaction()
    briefs = replies.briefs_json([_checked_against(root, hit) for hit in hits[:limit]], redact)
    reply: Json = {key: briefs, "returned": len(briefs), "limit": limit}
    if with_also:
        others = recall.next_best(text, memories, hits, limit)
        reply["also"] = replies.also_json(others, every_id, redact)
        reply["unlisted"] = len(others) - len(reply["also"])
    # A folder that is gone is allowed, so a mistyped one would otherwise pass for a project with no lessons.
    unknown = (
        "" if memories or root else "no lesson is stored for that project, and it is not on disk; check its path or id"
    )
    return reply | present(note=unknown or shared.note, shared_waiting=shared.count or None)


def _live_memories(beacon: Beacon, store: Store, scope: Scope, kind: str, root: Path | None) -> LiveMemories:
    """A server reads them again only when they have changed."""
    key, stamp = (scope.ids, kind), store.memories_stamp(scope.ids)
    if key not in beacon.recalled or beacon.recalled[key][0] != stamp:
        beacon.recalled[key] = stamp, live.load(store, scope.ids, kind, names_of(scope.project, root))
    return beacon.recalled[key][1]


def _checked_against(root: Path | None, hit: Hit) -> Hit:
    """Marked stale if it cites something that is no longer under `root`."""
    if not hit.entry.references:
        return hit
    from beacon_core.memory.references import stale_reason

    return hit._replace(stale=stale_reason(hit.entry.references, root))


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
