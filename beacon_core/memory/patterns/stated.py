"""A repository's instruction files, and what they say of a project's patterns."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from attrs import evolve

from beacon_core.errors import describe
from beacon_core.learning.patterns import discounted
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.instructions.layout import Layout
from beacon_core.memory.instructions.texts import read_instructions
from beacon_core.memory.repository.passages import passages
from beacon_core.memory.repository.statements import Statement, bearing_on, statements, stating
from beacon_core.memory.storage.store import Store
from beacon_core.model.pattern import Finding
from beacon_core.system import files
from beacon_core.traces.git import is_folder
from beacon_core.traces.index import Index
from beacon_core.traces.projects import Scope

Read = Callable[[Beacon, Path], list[Statement]]
STATED = 0.4
"""What is left of a suggestion's score when the files say it already."""


def layout(beacon: Beacon, root: Path | None) -> Layout:
    """Return the instruction files that the harnesses load in `root` or, without it, for the user."""
    folder, declared = files.real(root or beacon.environment.home), {}
    for harness, wiring in beacon.wirings().items():
        try:
            declared[harness] = list(wiring.instructions(folder)) if wiring.instructions else []
        except Exception as error:
            beacon.warn(f"the instruction files of {harness} are unknown ({describe(error)}); check its settings")
    return Layout(declared, folder, beacon.warn, user=root is None)


def statements_at(beacon: Beacon, root: Path) -> list[Statement]:
    """Return what the instruction files of a working tree say. Finding them takes a walk of the tree."""
    return [
        each for file in read_instructions(layout(beacon, root)) for each in statements(file.name, passages(file.text))
    ]


class Statements:
    """What a project's instruction files say. They are read in `folder` if that is its tree, else where it was."""

    def __init__(self, beacon: Beacon, index: Index, store: Store, folder: Path | None, read: Read = statements_at):
        self._beacon, self._index, self._store, self._folder = beacon, index, store, folder
        self._read = read

    def of(self, scope: Scope) -> list[Statement]:
        root = self.root(scope)
        return self._read(self._beacon, root) if root else []

    def marked(self, findings: list[Finding], scope: Scope) -> list[Finding]:
        """Return the findings, with each suggestion that the files state ranked lower and saying where."""
        said = self.of(scope) if any(each.pattern.draft for each in findings) else []
        return [_marked(each, said) for each in findings] if said else findings

    def mentions(self, finding: Finding) -> list[str]:
        """The lines that bear on a pattern, each after its place, the closest first."""
        said = self.of(self._beacon.scope(finding.project, self._store, self._index)) if finding.project.id else []
        found = (stating(finding.pattern, said), *bearing_on(finding.pattern, said)[:10])
        redact = self._beacon.registry.redaction()
        return list({each.place: f"{each.place}: {redact(each.text)}" for each in found if each}.values())

    def root(self, scope: Scope) -> Path | None:
        """Return a project's working tree, more cheaply than `Beacon.tree_of`, which looks through every project."""
        root, ids = self._here
        if ids & scope.ids:
            return root
        path = Path(scope.project.path)
        if not (path.is_absolute() and is_folder(path) and (root := self._tree(path))):
            return None
        # A folder that is no checkout may be as wide as /tmp, and another repository may have taken the path.
        return root if (root / ".git").exists() and self._beacon.project_at(root).id in scope.ids else None

    @cached_property
    def _here(self) -> tuple[Path | None, frozenset[str]]:
        try:
            root = self._tree(self._folder)
        except FileNotFoundError:  # The working directory has gone.
            root = None
        if not root:
            return None, frozenset()
        return root, self._beacon.scope(self._beacon.project_at(root), self._store, self._index).ids

    def _tree(self, folder: Path | None) -> Path | None:
        root = self._beacon.tree_at(folder)
        return None if root == self._beacon.environment.home.resolve() else root


def _marked(finding: Finding, said: Sequence[Statement]) -> Finding:
    statement = stating(finding.pattern, said)
    return discounted(evolve(finding, stated_at=statement.place), STATED) if statement else finding
