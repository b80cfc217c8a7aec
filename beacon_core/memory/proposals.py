"""Putting a lesson up for review: from a suggestion, a pattern, some sessions, or a person's word alone."""

from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.memory import drafts
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.lessons import Wording
from beacon_core.memory.patterns import recurring
from beacon_core.memory.storage.store import Store
from beacon_core.model.memory import Candidate, Lesson
from beacon_core.model.pattern import Finding
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace
from beacon_core.traces.index import Index


@frozen
class Citation:
    trace_id: str
    events: list[range]
    """Empty for the whole trace."""


@frozen(kw_only=True)
class Request:
    wording: Wording
    suggestion_id: str = ""
    pattern_id: str = ""
    cited: Sequence[Citation] = ()
    folder: Path | None = None
    """Of the project, if it is not to be that of the evidence or of the working directory."""


def propose(beacon: Beacon, request: Request) -> Candidate:
    with beacon.index() as index, beacon.store() as store:
        finding = _finding(beacon, index, store, request)
        traces = [index.find(each.trace_id) for each in request.cited]
        evidence = [drafts.cited(index, trace, each.events) for trace, each in zip(traces, request.cited, strict=True)]
        evidence += drafts.evidence_of(index, finding) if finding else []
        project = _project(beacon, index, store, [*filter(None, [finding]), *traces], request.folder)
    with beacon.reviewer() as reviewer:
        return reviewer.create(_lesson(request, finding, traces), project, evidence, finding)


def _finding(beacon: Beacon, index: Index, store: Store, request: Request) -> Finding | None:
    if request.suggestion_id:
        return recurring.find(beacon, index, store, request.suggestion_id, "suggestion")
    return recurring.find(beacon, index, store, request.pattern_id) if request.pattern_id else None


def _lesson(request: Request, finding: Finding | None, traces: Sequence[Trace]) -> Lesson:
    wording = request.wording
    if finding and (draft := finding.pattern.draft):
        if request.pattern_id and wording.body is not None:
            # The rule's tags, applicability and short form describe its own words, not these.
            draft = Lesson(kind=draft.kind, title=draft.title, body="")
        return wording.over(draft)
    if finding and None in (wording.kind, wording.title, wording.body):
        raise BeaconError(f"{finding.id[:14]} has no draft; give its lesson with --kind, --title and --body")
    return drafts.authored(wording, traces[0] if traces else None)


def _project(
    beacon: Beacon, index: Index, store: Store, origins: Sequence[Finding | Trace], folder: Path | None
) -> Project:
    if folder:
        return beacon.project_at(folder)
    if not origins:
        scope = beacon.scope(beacon.project_at(None), store, index)
        if not scope.project.checkout and not scope.ids & {each.id for each in (*store.projects(), *index.projects())}:
            raise BeaconError(f"the working directory, {Path.cwd()}, is not in a project; name one with --project PATH")
        return scope.project
    project = drafts.project_for(origins[0], None)
    ids = beacon.scope(project, store, index).ids
    if strangers := [each.id for each in origins if each.project.id and each.project.id not in ids]:
        raise BeaconError(f"{strangers[0]} is from another project; say which the lesson is for with --project PATH")
    return project
