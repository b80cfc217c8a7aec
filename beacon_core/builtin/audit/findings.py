"""Holding a repository's instruction files against its code and its history. Nothing is edited."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from beacon_core import App
from beacon_core.builtin.audit.failures import Failure, Failures
from beacon_core.toolkit.files import present
from beacon_core.toolkit.history import Index, recurring
from beacon_core.toolkit.memory import Store
from beacon_core.toolkit.repository import (
    Citation,
    CitedPath,
    Instructions,
    Lookup,
    Passage,
    Repository,
    citations,
    joined,
    passages,
    read_instructions,
    stated,
    statements,
)
from beacon_core.toolkit.text import Json

WAIVER = "<!-- beacon-audit: ignore -->"


@frozen(kw_only=True)
class AuditFinding:
    path: Path
    """Of the instruction file."""
    line: int
    subject: str
    """The path or the command, as the file has it."""
    kind: str
    """`missing_path`, `missing_task`, `missing_identifier`, `failing_path` or `failing_command`."""
    problem: str
    sessions: int = 0
    """Those that failed on it."""
    pattern_id: str = ""


@frozen
class _File:
    source: Instructions
    passages: list[Passage]
    citations: list[Citation]
    lookup: Lookup


class Audit:
    """Of one working tree."""

    def __init__(self, app: App, root: Path) -> None:
        self._app = app
        layout = stated.layout(app, root)
        if not layout.declared:
            app.warn("no harness plugin is installed, so no instruction file is known; install beacon-core[all]")
        self.files = read_instructions(layout)
        self._repository = Repository(layout.root)
        self._read = [self._parsed(each) for each in self.files]

    def of_code(self) -> list[AuditFinding]:
        """Needs no history, and opens no database."""
        return self._presented(list(self._absent()))

    def of_all(self, index: Index, store: Store) -> list[AuditFinding]:
        """What the code and the history both show is one finding, with its sessions."""
        found = {_place(each): each for each in self._absent()}
        for failing in self._failing(index, store) if self.files else ():
            known = found.get(_place(failing), failing)
            found[_place(failing)] = evolve(known, sessions=failing.sessions, pattern_id=failing.pattern_id)
        return self._presented(list(found.values()))

    def _parsed(self, file: Instructions) -> _File:
        read = list(passages(file.text))
        lines = file.text.split("\n")
        waived = {number for number, line in enumerate(lines, 1) if WAIVER in line}
        waived |= {number + 1 for number in waived if lines[number - 1].strip() == WAIVER}
        blocks = {each.group for each in read if each.language is not None} & waived
        waived |= {each.line for each in read if each.language is not None and each.group in blocks}
        homes = posixpath.dirname(file.name), joined("", file.folder.relative_to(self._repository.root).as_posix())
        cited = [each for each in citations(read) if each.line not in waived]
        return _File(file, read, cited, Lookup(self._repository, homes))

    def _absent(self) -> Iterator[AuditFinding]:
        for file in self._read:
            for absence in file.lookup.absences(file.citations):
                yield AuditFinding(
                    path=file.source.path,
                    line=absence.cited.line,
                    subject=absence.cited.subject,
                    kind=f"missing_{absence.kind}",
                    problem=absence.problem,
                )
        for fault in self._repository.faults:
            self._app.warn(f"{fault}; mend that file to have them checked")

    def _failing(self, index: Index, store: Store) -> Iterator[AuditFinding]:
        scope = self._app.scope(self._app.project_at(self._repository.root), store, index)
        said = [each for file in self._read for each in statements(file.source.name, file.passages)]
        for mined in recurring.mine(self._app, index, store, scope.ids):
            failures = Failures(index, mined.history, mined.findings, said)
            for file in self._read:
                for cited in file.citations:
                    if failure := failures.of(cited, file.lookup):
                        yield _from_history(file.source.path, cited, failure)

    def _presented(self, found: Sequence[AuditFinding]) -> list[AuditFinding]:
        """Return the findings redacted: those that cost most sessions first, and then in the files' order."""
        redact = self._app.registry.redaction()
        order = {file.path: position for position, file in enumerate(self.files)}
        ordered = sorted(dict.fromkeys(found), key=lambda each: (-each.sessions, order[each.path], each.line))
        return [evolve(each, subject=redact(each.subject), problem=redact(each.problem)) for each in ordered]


def finding_json(finding: AuditFinding, root: Path) -> Json:
    return {
        "path": finding.path.relative_to(root.resolve()).as_posix(),
        "line": finding.line,
        "subject": finding.subject,
        "kind": finding.kind,
        "problem": finding.problem,
        "sessions": finding.sessions,
        **present(pattern_id=finding.pattern_id),
    }


def _place(finding: AuditFinding) -> tuple[Path, int, str]:
    return finding.path, finding.line, finding.subject


def _from_history(path: Path, cited: Citation, failure: Failure) -> AuditFinding:
    pattern = failure.finding.pattern
    advice = f". Suggested: {pattern.draft.title}" if pattern.draft else ""
    return AuditFinding(
        path=path,
        line=cited.line,
        subject=cited.subject,
        kind="failing_path" if isinstance(cited, CitedPath) else "failing_command",
        problem=f"{pattern.label}{advice}",
        sessions=failure.sessions,
        pattern_id=failure.finding.id,
    )
