"""What an agent asks of memory, over MCP or the CLI. Nothing here writes."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from beacon_core.errors import BeaconError, NotFoundError
from beacon_core.interfaces import Ranker
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.ranking import live
from beacon_core.memory.ranking.live import LiveMemories, Overlay
from beacon_core.memory.ranking.project_names import names_of
from beacon_core.memory.recall import choosing, replies
from beacon_core.memory.recall.choosing import Hit
from beacon_core.memory.recall.replies import Json
from beacon_core.memory.storage import team_notes
from beacon_core.memory.storage.store import Store
from beacon_core.memory.team import standing
from beacon_core.model.codec import present
from beacon_core.model.memory import KINDS, Memory
from beacon_core.model.project import Project
from beacon_core.text.cleaning import count
from beacon_core.traces.projects import Scope


class Query(NamedTuple):
    text: str = ""
    kind: str = ""
    project: Path | None = None
    project_id: str = ""
    limit: int = 0
    files: tuple[str, ...] = ()
    """Those in hand: absolute, or from the repository's root."""


class NoProjectError(BeaconError):
    """The working directory is not in a project, and none was named."""


def context(beacon: Beacon, query: Query) -> Json:
    """The best few lessons, and the titles of the next best, among which the caller can choose by meaning."""
    return _recall(beacon, query, "context", choosing.CONTEXT_LIMIT, with_also=True)


def search(beacon: Beacon, query: Query) -> Json:
    return _recall(beacon, query, "memories", choosing.SEARCH_LIMIT, with_also=False)


def whole(beacon: Beacon, memory_id: str) -> Json:
    from beacon_core.memory import showing, views

    redact = beacon.registry.redaction()
    with beacon.store() as store:
        memory, stale = served(beacon, store, memory_id)
    return views.memory_json(showing.shown_memory(memory, redact)) | present(stale=redact(stale))


def served(beacon: Beacon, store: Store, wanted: str) -> tuple[Memory, str]:
    """Return the lesson with this id or prefix as a recall would give it, and the reason if it is stale."""
    from beacon_core.memory import review
    from beacon_core.memory.repository import references

    try:
        stored = review.memory_of(store, wanted)
    except NotFoundError:
        if not (found := _only_on_a_trusted_branch(beacon, store, wanted)):
            raise
        return found[0], references.stale_reason(found[0].references, found[1])
    root = beacon.tree_of(stored.project, store)
    sharing = standing.Sharing(beacon, store, beacon.scope(stored.project, store), root)
    memory = next((each for each in sharing.overlay.memories if each.id == stored.id), None)
    memory = memory or review.live_memory(store, stored.id)
    if memory.id in sharing.overlay.retired:
        raise NotFoundError(f"memory not found: {wanted}; the trusted branch has retired it, so recall again")
    outdated = sharing.outdated({memory.id: memory.lesson})
    return memory, outdated.get(memory.id) or references.stale_reason(memory.references, root)


def _only_on_a_trusted_branch(beacon: Beacon, store: Store, wanted: str) -> tuple[Memory, Path] | None:
    """Look in the working directory's repository and in each trusted one, since a caller names no project."""
    start = "memory_" + wanted.strip().removeprefix("memory_")
    trusted = [Path(each.root) for each in team_notes.trusts(store).values()]
    found: dict[str, tuple[Memory, Path]] = {}
    for root in filter(None, dict.fromkeys(map(beacon.tree_at, (None, *trusted) if trusted else ()))):
        overlay = standing.Sharing(beacon, store, beacon.scope(beacon.project_at(root), store), root).overlay
        found = {each.id: (each, root) for each in overlay.memories if each.id.startswith(start)} | found
    if len(found) > 1:
        raise BeaconError("several lessons have ids that start like that; give more of the id")
    return next(iter(found.values()), None)


def _recall(beacon: Beacon, query: Query, key: str, cap: int, *, with_also: bool) -> Json:
    if query.kind and query.kind not in KINDS:
        raise BeaconError(f"unknown kind; use one of {', '.join(KINDS)}, or leave it out")
    text = choosing.searched_text(query.text)
    limit = min(query.limit, cap) if query.limit > 0 else choosing.CONTEXT_LIMIT
    with beacon.store() as store:
        scope = _scope(beacon, store, query)
        # The caller's own tree, since another worktree may be on another branch.
        root = (query.project and beacon.tree_at(query.project)) or beacon.tree_of(scope.project, store)
        sharing = standing.Sharing(beacon, store, scope, root)
        memories = _live_memories(beacon, store, scope, query.kind, root, sharing.overlay)
        every_id = sorted({*store.memory_ids(), *(each.id for each in sharing.overlay.memories)})
        by_words = choosing.hits_for(text, memories, beacon.registry.all(Ranker).values(), beacon.warn)
        files, notes = _files_in_hand(query.files, root)
        hits = choosing.with_files_first(by_words if text else [], memories, files, limit) if files else by_words
        others = choosing.next_best(text, memories, hits, limit) if with_also else []
        listed = (*(hit.entry for hit in hits[:limit]), *others[: replies.MOST_IN_ALSO])
        outdated, waiting = sharing.outdated({each.id: each.lesson for each in listed}), sharing.waiting()
    redact = beacon.registry.redaction()
    briefs = replies.briefs_json([_checked(hit, root, outdated) for hit in hits[:limit]], redact)
    reply: Json = {key: briefs, "returned": len(briefs), "limit": limit}
    if with_also:
        reply["also"] = replies.also_json(others, every_id, outdated, redact)
        reply["unlisted"] = len(others) - len(reply["also"])
    if text and not any(hit.match.strong and hit.entry.id not in outdated for hit in by_words):
        from beacon_core.memory.recall import leads

        reply |= present(past_sessions=leads.past_sessions(beacon, scope, root, text))
    notes += _warnings(is_unknown=not memories and not root, outdated=len(outdated), overlay=sharing.overlay)
    return reply | present(note="; ".join(filter(None, (*notes, waiting.note))), shared_waiting=waiting.count or None)


def _warnings(*, is_unknown: bool, outdated: int, overlay: Overlay) -> Iterator[str]:
    # A folder that is gone is allowed, so a mistyped one would otherwise pass for a project with no lessons.
    if is_unknown:
        yield "no lesson is stored for that project, and it is not on disk; check its path or id"
    if outdated:
        yield standing.outdated_note(outdated)
    if overlay.problems:  # They may quote a file, so they are for a person.
        yield "some of the trusted branch cannot be read; a person can run `beacon doctor`"


def _files_in_hand(files: tuple[str, ...], root: Path | None) -> tuple[list[str], list[str]]:
    """Return those inside `root` as paths from it, and a note if any is not."""
    inside = []
    for file in files:
        path = Path(os.path.normpath(file.strip().replace("\\", "/").replace("\0", "")))
        if root and path.is_absolute():
            path = Path(os.path.relpath(os.path.realpath(path), root)) if path.drive == root.drive else path
        if not path.is_absolute() and ".." not in path.parts:
            inside.append(path.as_posix())
    outside = len(files) - len(inside)
    return inside, [f"ignored {count(outside, 'file')} outside the repository"] if outside else []


def _live_memories(
    beacon: Beacon, store: Store, scope: Scope, kind: str, root: Path | None, overlay: Overlay
) -> LiveMemories:
    """Return the project's live memories, reading them again only when they have changed."""
    key, stamp = (scope.ids, kind), f"{store.memories_stamp(scope.ids)} {hash(overlay)}"
    if key not in beacon.recalled or beacon.recalled[key][0] != stamp:
        beacon.recalled[key] = stamp, live.load(store, scope.ids, kind, names_of(scope.project, root), overlay)
    return beacon.recalled[key][1]


def _checked(hit: Hit, root: Path | None, outdated: Mapping[str, str]) -> Hit:
    """Mark it stale if it cites something that is no longer under `root`; stale and weak if it is `outdated`."""
    if reason := outdated.get(hit.entry.id):
        return Hit(hit.entry, evolve(hit.match, strong=False), reason)
    if not hit.entry.references:
        return hit
    from beacon_core.memory.repository.references import stale_reason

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
