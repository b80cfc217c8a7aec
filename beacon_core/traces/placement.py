"""Giving each trace in the index its project. It finishes a sync, or one that was killed."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Protocol

import msgspec

from beacon_core.model.codec import encode
from beacon_core.model.project import Project
from beacon_core.model.times import now
from beacon_core.traces import chunks, projects, writing
from beacon_core.traces.index import Index
from beacon_core.traces.projects.disk import Disk
from beacon_core.traces.projects.links import Link, Links

# Imported where they are used: most syncs have nothing to place.
if TYPE_CHECKING:
    from beacon_core.traces.projects.sessions import Placed, Session, Work


class Remembered(Protocol):
    """What `memory.db` says of projects."""

    def links(self) -> Sequence[Link]: ...

    def stored(self) -> Sequence[Project]: ...


def place_traces(
    index: Index, disk: Disk, remembered: Remembered, redact: Callable[[str], str], readable: Container[str] = ()
) -> set[str]:
    """If a rule asks for the events of unread sessions that are `readable`, change nothing and return their ids."""
    if not index.fact("unplaced") and index.fact("placed_for_links") == _digest(remembered.links()):
        return set()
    from beacon_core.traces.projects.placing import Placer

    redact = cache(redact)
    hidden = cache(lambda project: projects.redacted(project, redact))
    with writing.changing(index):
        sessions, links = _sessions(index), remembered.links()
        unread, asked_for = {row[0] for row in index.query("SELECT id FROM backlog")}, set[str]()

        def work_of(session: "Session") -> "Work":
            asked_for.add(session.id)
            return _work(index, session)

        placed = Placer(disk, sessions, remembered.stored(), work_of).place(Links(links, disk.folders))
        if wanted := {each for each in asked_for & unread if each in readable}:
            return wanted
        for session in sessions:
            project, rule, tree = placed[session.id]
            project, tree = hidden(project), redact(tree)
            if (project, rule, tree) != session.placed:
                _put(index, session.id, project, rule, tree)
        writing.put_fact(index, "moved_ids", msgspec.json.encode(_moved_ids(sessions, placed, disk)).decode())
        writing.put_fact(index, "placed_for_links", _digest(links))
        index.query("DELETE FROM facts WHERE name = 'unplaced'")
        if asked_for & unread:
            writing.mark_unplaced(index)
        writing.put_fact(index, "indexed_at", now())
    return set()


def _put(index: Index, trace_id: str, project: Project, rule: str, tree: str) -> None:
    change = "SET project = ?, project_id = ?, placed_by = ?, tree = ? WHERE id = ?"
    values = encode(project), project.id, rule, tree, trace_id
    index.query(f"UPDATE traces {change}", *values)
    index.query(f"UPDATE backlog {change} AND id NOT IN (SELECT id FROM traces)", *values)


def _digest(links: Sequence[Link]) -> str:
    return hashlib.sha256(repr(links).encode()).hexdigest() if links else ""


def _sessions(index: Index) -> "list[Session]":
    from beacon_core.traces.projects.sessions import Placed, Session

    project_of = cache(lambda record: index.decode(record, Project))
    columns = "id, parent, started_at, folder, seen_project, project, placed_by, tree"
    rows = index.query(
        f"""SELECT {columns} FROM traces UNION ALL
        SELECT {columns} FROM backlog WHERE id NOT IN (SELECT id FROM traces) ORDER BY started_at, id"""
    )
    return [
        Session(trace_id, parent, started_at, folder, project_of(seen), Placed(project_of(project), rule, tree))
        for trace_id, parent, started_at, folder, seen, project, rule, tree in rows
    ]


def _work(index: Index, session: "Session") -> "Work":
    """Worked out from its events when a rule first asks, and kept until they change."""
    from beacon_core.traces.projects.sessions import work_of

    stored = "".join(row[0] for row in index.query("SELECT work FROM traces WHERE id = ?", session.id))
    with index.decoding():
        if stored:
            return dict(msgspec.json.decode(stored))
        work = work_of(chunks.rows(index.blobs(session.id)), session.folder)
    index.query("UPDATE traces SET work = ? WHERE id = ?", msgspec.json.encode(work).decode(), session.id)
    return work


def _moved_ids(sessions: "Sequence[Session]", placed: "Mapping[str, Placed]", disk: Disk) -> dict[str, str]:
    """The ids whose sessions are all in one other project, so that lessons which were filed under them can follow."""
    homes: dict[str, set[str]] = defaultdict(set)
    for session in sessions:
        seen, found = session.seen, placed[session.id]
        if seen.checkout or not (seen.id or seen.path):
            continue
        # A folder above a repository is not that repository, even if all of its sessions worked there.
        stays = found.rule == "link" or disk.folders.is_below(found.tree, seen.path)
        own = seen.id or projects.named(seen.path).id
        homes[own].add(own if stays else found.project.id or own)
    return {own: home for own, (home, *others) in homes.items() if home != own and not others}
