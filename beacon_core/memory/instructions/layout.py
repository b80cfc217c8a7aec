"""Which instruction files each harness loads, now or after some more are written."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.model.wiring import InstructionFile
from beacon_core.system import files
from beacon_core.text import markdown

Declared = Mapping[str, Sequence[InstructionFile]]
"""By harness."""
RULE_NAME = "beacon-pins"
_IMPORT_DEPTH = 4


@frozen
class Additions:
    """What is about to be written, by real path."""

    files: frozenset[Path] = frozenset()


NOTHING = Additions()


class Layout:
    """The files that the harnesses declare for one repository, or for the user. Each is read once."""

    def __init__(self, declared: Declared, root: Path, warn: Callable[[str], None], *, user: bool = False) -> None:
        in_scope = {name: [each for each in own if (each.scope == "user") == user] for name, own in declared.items()}
        self.declared = {name: own for name, own in in_scope.items() if own}
        self.root = files.real(root)
        self.user = user
        self.unreadable: set[Path] = set()
        self._warn = warn
        self._identities: dict[tuple[int, int], Path] = {}
        self.real = cache(self._real)
        self.text = cache(self._text)
        self.members = cache(_members)
        self.imported = cache(self._imported)

    def existing(self) -> list[Path]:
        """Every declared file that is there, loaded or hidden, each under its real path and once."""
        paths = (self.real(path) for own in self.declared.values() for each in own for path in self.members(each))
        return [path for path in dict.fromkeys(paths) if self.text(path) is not None]

    def loaded(self, harness: str, added: Additions = NOTHING) -> set[Path]:
        """Return the real path of each file that a harness loads, once `added` are written."""

        def present(paths: Iterable[Path]) -> set[Path]:
            targets = map(self.real, paths)
            return {path for path in targets if path in added.files or self.text(path) is not None}

        found: set[Path] = set()
        for each in self.declared[harness]:
            if not present(each.hidden_by):
                found |= (paths := present(self.members(each)))
                if each.imports and not each.suffix:  # A rule may be limited to some paths, and then its imports are.
                    found |= present(target for path in paths for target in self.imported(path))
        return found

    def hides_a_file(self, added: Additions) -> bool:
        """Whether writing `added` would stop a harness from loading a file, even one that is hidden already.

        What hides it now may be personal. Claude Code overlooks an empty file, so filling one counts as creating it.
        """

        def is_empty(path: Path) -> bool:
            return not (self.text(self.real(path)) or "").strip()

        for each in chain.from_iterable(self.declared.values()):
            new = {self.real(path) for path in each.hidden_by if is_empty(path)} & added.files
            hidden = {
                self.real(path) for path in self.members(each) if not is_empty(path) or self.real(path) in added.files
            }
            if new and hidden - new:
                return True
        return False

    def reached(self, holders: Collection[Path], added: Additions = NOTHING) -> list[str]:
        """The harnesses that load one of `holders`."""
        return [name for name in self.declared if not self.loaded(name, added).isdisjoint(holders)]

    def limit(self, path: Path) -> tuple[str, int] | None:
        """The harness that reads least of a file, if any cuts it, and how many bytes."""
        cutting = [
            (name, each.max_bytes)
            for name, own in self.declared.items()
            for each in own
            if each.max_bytes and self.real(each.path) == path
        ]
        return min(cutting, key=lambda pair: pair[1], default=None)

    def name(self, path: Path) -> str:
        if not path.is_relative_to(self.root):
            return str(path)
        relative = path.relative_to(self.root).as_posix()
        return f"~/{relative}" if self.user else relative

    def _real(self, path: Path) -> Path:
        """Return one path for a file. Hard links, and spellings that differ in case, get the one seen first."""
        path = files.real(path)
        try:
            status = path.stat()
        except OSError:
            return path
        return self._identities.setdefault((status.st_dev, status.st_ino), path) if status.st_ino else path

    def _text(self, path: Path) -> str | None:
        try:
            return files.read(path)
        except BeaconError as error:
            self._warn(f"an instruction file was skipped: {error}")
            self.unreadable.add(path)
            return "(unreadable)"  # It is still there, and still hides others.

    def _imported(self, path: Path) -> frozenset[Path]:
        found: set[Path] = set()
        level = [path]
        for _ in range(_IMPORT_DEPTH):
            level = [target for each in level for target in self._direct_imports(each) if target not in found]
            found.update(level)
        return frozenset(found)

    def _direct_imports(self, path: Path) -> set[Path]:
        """Return the Markdown files that one imports. Harnesses refuse, or ask about, any outside the repository."""
        names = (name for name in markdown.imports(self.text(path) or "") if name.endswith(".md"))
        targets = {self.real(path.parent / name) for name in names}
        return {each for each in targets if self.user or each.is_relative_to(self.root)}


def pin_path(declared: InstructionFile) -> Path:
    """Where pins would go: the file itself, or a rule of Beacon's own in the folder."""
    return declared.path / (RULE_NAME + declared.suffix) if declared.suffix else declared.path


def _members(declared: InstructionFile) -> tuple[Path, ...]:
    """Return the files that a declaration stands for, which need not all exist."""
    return (pin_path(declared), *(_rules(declared) if declared.suffix else ()))


def _rules(declared: InstructionFile) -> Iterator[Path]:
    for parent, folders, names in os.walk(declared.path):
        folders[:] = sorted(folders) if declared.subfolders else []
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(declared.suffix))
