"""Every instruction file of a repository, with the people's text told apart from Beacon's block."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from attrs import evolve, frozen

from beacon_core.memory.instructions.layout import Layout
from beacon_core.memory.repository.contents import Repository
from beacon_core.model.wiring import InstructionFile
from beacon_core.system.working_tree import walk
from beacon_core.text import markdown
from beacon_core.text.cleaning import plain
from beacon_core.text.regex import lazy

_SAMPLES = frozenset(("fixtures", "__fixtures__", "testdata"))
"""An instruction file below one of these folders is a test's input, and describes some other repository."""
_MARKER = lazy(r"\s*<!--\s*beacon:pins:(begin|end)\b")


@frozen(kw_only=True)
class Instructions:
    path: Path
    name: str
    """From the repository's root, with forward slashes."""
    folder: Path
    """Whose work it is about: the root, or the subfolder that has instructions of its own."""
    harnesses: tuple[str, ...]
    """Those that read a file of this name, or one that imports it."""
    text: str
    """What people wrote. Beacon's block is blank lines, so `text.split("\\n")` is numbered as the file is."""


def read_instructions(layout: Layout) -> list[Instructions]:
    """Read every instruction file, the root's first. Each is listed once, and none that is linked from outside."""
    readers: dict[Path, list[str]] = {}
    folders: dict[Path, Path] = {}
    for folder, harness, declared in _declarations(layout):
        for member in map(layout.real, layout.members(declared)):
            if member.is_relative_to(layout.root) and layout.text(member) is not None:
                for path in (member, *sorted(layout.imported(member) if declared.imports else ())):
                    readers.setdefault(path, []).append(harness)
                    folders.setdefault(path, folder)
    readable = [path for path in readers if layout.text(path) is not None and path not in layout.unreadable]
    found = (_instructions(layout, path, folders[path], readers[path]) for path in readable)
    return [each for each in found if _SAMPLES.isdisjoint(each.name.split("/"))]


def marker_lines(text: str) -> list[int]:
    """Return the numbers, from 1, of the lines that begin or end Beacon's block of pins."""
    if "beacon:pins:" not in text:
        return []
    lines, code = text.removeprefix("\ufeff").split("\n"), markdown.code_lines(text)
    return [number for number, line in enumerate(lines, 1) if number - 1 not in code and _MARKER.match(line)]


def _instructions(layout: Layout, path: Path, folder: Path, harnesses: Sequence[str]) -> Instructions:
    text = layout.text(path) or ""
    ours = range(markers[0], markers[-1] + 1) if (markers := marker_lines(text)) else range(0)
    lines = text.removeprefix("\ufeff").replace("\r", "").split("\n")
    return Instructions(
        path=path,
        name=layout.name(path),
        folder=folder,
        harnesses=tuple(dict.fromkeys(harnesses)),
        text=plain("\n".join("" if number in ours else line for number, line in enumerate(lines, 1))),
    )


def _declarations(layout: Layout) -> Iterator[tuple[Path, str, InstructionFile]]:
    """Yield the root's declared files, then the nested ones for each subfolder that has something of their name."""
    everything = [(harness, each) for harness, own in layout.declared.items() for each in own]
    yield from ((layout.root, harness, each) for harness, each in everything)
    nested = [
        (harness, each, each.path.relative_to(layout.root))
        for harness, each in everything
        if each.nested and layout.root in each.path.parents
    ]
    for folder, folders, files in islice(walk(layout.root, Repository(layout.root).ignores), 1, None):
        names = {*folders, *files}
        for harness, each, relative in nested:
            if relative.parts[0] in names:
                yield folder, harness, evolve(each, path=folder / relative)
