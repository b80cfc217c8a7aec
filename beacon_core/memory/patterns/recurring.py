"""What recurs in a project, and which of its suggestions a person has yet to see to."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from attrs import frozen

from beacon_core.errors import NotFoundError
from beacon_core.learning import mining, patterns
from beacon_core.learning.patterns import History
from beacon_core.memory import drafts, lessons
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.patterns.impact import Impacts
from beacon_core.memory.patterns.links import Links
from beacon_core.memory.patterns.stated import Read, Statements, statements_at
from beacon_core.memory.repository.contents import Repository
from beacon_core.memory.storage.store import Store
from beacon_core.model.memory import Candidate, Memory, record_id
from beacon_core.model.pattern import Finding, Pattern
from beacon_core.model.project import Project
from beacon_core.system import database
from beacon_core.traces.index import Index, Selection
from beacon_core.traces.projects import Scope
from beacon_core.traces.workers import Workers

Record = Candidate | Memory


@frozen
class Mined:
    """One project."""

    scope: Scope
    history: History
    findings: list[Finding]
    failures: tuple[str, ...]
    """Of miners."""


@frozen(kw_only=True)
class ProjectPatterns:
    findings: list[Finding]
    """Best first."""
    lessons: dict[str, Record]
    """By a finding's id, the live memory or else the candidate that is about it."""
    open: list[Finding]
    """The suggestions that are not in review, decided or forgotten."""
    sessions: int
    harnesses: list[str]

    @property
    def handled(self) -> int:
        return sum(bool(each.pattern.draft) for each in self.findings) - len(self.open)


def find_patterns(
    beacon: Beacon,
    index: Index,
    store: Store,
    project_ids: Collection[str] | None,
    since: str = "",
    until: str = "",
    folder: Path | None = None,
    read: Read = statements_at,
) -> ProjectPatterns:
    """Return the patterns of these projects, or of all. With a period, only its sessions count.

    A project's instruction files are read in `folder`, or the working directory, if that is a clone of it.
    """
    statements = Statements(beacon, index, store, folder, read)
    period = set(index.ids(Selection(project_ids=project_ids, since=since, until=until)))
    records: dict[str, list[Record]] = defaultdict(list)
    stored: list[Record] = [*store.unapproved_candidates(project_ids), *store.live_memories(project_ids)]
    for record in stored:
        records[record.project.id].append(record)
    taken = {*store.forgotten(), *store.candidate_ids()}
    findings: list[Finding] = []
    linked: dict[str, Record] = {}
    unseen: list[Finding] = []
    sessions = 0
    for mined in mine(beacon, index, store, project_ids):
        own = [record for project_id in sorted(mined.scope.ids) for record in records.get(project_id, ())]
        found = _still_true(mined, statements)
        found = patterns.within(found, mined.history, period) if since or until else found
        found = statements.marked(found, mined.scope)
        linked |= _lessons(mined.findings, own)
        findings += found
        unseen += _open([each for each in found if each.id not in linked], mined.scope, own, taken)
        sessions += len({origin for trace_id, origin in mined.history.origins.items() if trace_id in period})
    return ProjectPatterns(
        findings=patterns.ranked(findings),
        lessons=linked,
        open=patterns.ranked(unseen),
        sessions=sessions,
        harnesses=sorted({trace_id.split(":")[1] for trace_id in period}),
    )


def find(
    beacon: Beacon, index: Index, store: Store, wanted: str, noun: str = "pattern", among: Collection[str] | None = None
) -> Finding:
    """Find a pattern by its id, its suggestion's, or a unique prefix, in the projects `among` or else in any."""
    found = [each for mined in mine(beacon, index, store, among) for each in mined.findings]
    found = [each for each in found if noun == "pattern" or each.pattern.draft]
    start = f"{noun}_{wanted.strip().removeprefix('pattern_').removeprefix('suggestion_')}"
    hint = f"see `beacon memory {'patterns' if noun == 'pattern' else 'suggest'}`"
    by_id = {each.id.replace("pattern", noun): each for each in found}
    if not any(name.startswith(start) for name in by_id):
        by_id = {record_id(noun, each.project.id, name): each for each in found for name in each.names}
    return by_id[database.only_match(noun, wanted, [name for name in by_id if name.startswith(start)], hint)]


def in_period(
    beacon: Beacon, index: Index, store: Store, finding: Finding, since: str, until: str, folder: Path | None = None
) -> tuple[Finding, Record | None]:
    """One pattern, as the sessions of a period show it, and the lesson that is about it."""
    ids = beacon.scope(finding.project, store, index).ids if finding.project.id else [""]
    found = find_patterns(beacon, index, store, ids, since, until, folder)
    for each in found.findings:
        if each.id == finding.id:
            return each, found.lessons.get(each.id)
    if finding.pattern.absent and not (since or until):
        raise NotFoundError(f"{finding.id} is no longer a pattern: {finding.pattern.absent} is on disk now")
    if finding.pattern.ignored and not (since or until):
        raise NotFoundError(f"{finding.id} is no longer a pattern: git no longer ignores {finding.pattern.ignored}")
    raise NotFoundError(f"{finding.id} was not seen in that period; leave out --since and --until")


def impacts(beacon: Beacon, index: Index, store: Store, scope: Scope, folder: Path | None = None) -> Impacts:
    for mined in mine(beacon, index, store, scope.ids):
        return Impacts(mined.history, _still_true(mined, Statements(beacon, index, store, folder)))
    return Impacts(History.of(scope.project, (), {}), ())


def mine(beacon: Beacon, index: Index, store: Store, project_ids: Collection[str] | None) -> list[Mined]:
    """Mine each of these projects. Traces whose project is unknown are taken as one more."""
    scopes = beacon.scopes(store, index) | {"": Scope(Project(), frozenset([""]))}
    members: dict[Scope, dict[str, str]] = defaultdict(dict)
    for trace_id, project_id, fingerprint in index.fingerprints(project_ids):
        members[scopes.get(project_id, scopes[""])][trace_id] = fingerprint
    projects = [(scope.project, fingerprints) for scope, fingerprints in members.items()]
    found = mining.mine(index, Workers(beacon.environment, beacon.registry), projects, beacon.warn)
    return [
        Mined(scope, each.history, each.findings, each.failures) for scope, each in zip(members, found, strict=True)
    ]


def _still_true(mined: Mined, statements: Statements) -> list[Finding]:
    """Return its findings, less those that call a path missing or ignored which today it is not."""
    claims = any(each.pattern.absent or each.pattern.ignored for each in mined.findings)
    if not (claims and (root := statements.root(mined.scope))):
        return list(mined.findings)
    repository = Repository(root)
    return [each for each in mined.findings if _holds(each.pattern, repository)]


def _holds(pattern: Pattern, repository: Repository) -> bool:
    if pattern.ignored:
        ignores = repository.ignores
        return ignores.cover(pattern.ignored) or ignores.cover(f"{pattern.ignored}/")
    return not (pattern.absent and os.path.lexists(repository.root / pattern.absent))


def _lessons(findings: Sequence[Finding], records: Sequence[Record]) -> dict[str, Record]:
    links = Links(findings if records else ())
    # A memory, and then the newest candidate, is the last to be written.
    ordered = sorted(records, key=lambda each: (isinstance(each, Memory), each.updated_at))
    return {finding.id: record for record in ordered if (finding := links.pattern_of(record))}


def _open(
    findings: Sequence[Finding], scope: Scope, records: Sequence[Record], taken: Collection[str]
) -> list[Finding]:
    """Return the findings whose draft has not been decided on, and that no lesson says already."""

    def is_decided(finding: Finding) -> bool:
        names = (*finding.names, *finding.pattern.signatures)
        return any(drafts.suggested_id(project_id, name) in taken for project_id in scope.ids for name in names)

    drafted = [(each, draft) for each in findings if (draft := each.pattern.draft) and not is_decided(each)]
    if not drafted:
        return []
    titles = {each.lesson.title for each in records}
    # Drafts share their connecting words, so only a lesson in a person's own words is compared.
    own_words = lessons.Wordings(
        each.lesson for each in records if isinstance(each, Memory) and not each.signature and not each.pattern
    )
    return [each for each, draft in drafted if draft.title not in titles and not own_words.has_near_duplicate(draft)]
