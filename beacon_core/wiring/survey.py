"""Every instruction file of a repository, with the people's text told apart from Beacon's block."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from beacon_core.model.wiring import InstructionFile
from beacon_core.text.cleaning import plain
from beacon_core.wiring import block
from beacon_core.wiring.instructions import Layout

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER_ENTERED = (".git", "node_modules")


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
    block_lines: range
    """Counted from 1; empty without a block."""


def survey(layout: Layout) -> list[Instructions]:
    """The root's first. A file with several names is listed once, and one that is linked from outside not at all."""
    readers: dict[Path, list[str]] = {}
    folders: dict[Path, Path] = {}
    for folder, harness, declared in _declarations(layout):
        for member in map(layout.real, layout.members(declared)):
            if member.is_relative_to(layout.root) and layout.text(member) is not None:
                for path in (member, *sorted(layout.imported(member) if declared.imports else ())):
                    readers.setdefault(path, []).append(harness)
                    folders.setdefault(path, folder)
    readable = [path for path in readers if layout.text(path) is not None and path not in layout.unreadable]
    return [_instructions(layout, path, folders[path], readers[path]) for path in readable]


def _instructions(layout: Layout, path: Path, folder: Path, harnesses: Sequence[str]) -> Instructions:
    text = layout.text(path) or ""
    ours = found.lines if (found := block.find(text)) else range(0)
    lines = text.removeprefix("\ufeff").replace("\r", "").split("\n")
    return Instructions(
        path=path,
        name=layout.name(path),
        folder=folder,
        harnesses=tuple(dict.fromkeys(harnesses)),
        text=plain("\n".join("" if number in ours else line for number, line in enumerate(lines, 1))),
        block_lines=ours,
    )


def _declarations(layout: Layout) -> Iterator[tuple[Path, str, InstructionFile]]:
    """Those of the root, and then the nested ones, moved to each subfolder that has something of their name."""
    everything = [(harness, each) for harness, own in layout.declared.items() for each in own]
    yield from ((layout.root, harness, each) for harness, each in everything)
    nested = [
        (harness, each, each.path.relative_to(layout.root))
        for harness, each in everything
        if each.nested and layout.root in each.path.parents
    ]
    for folder, names in _subfolders(layout.root):
        for harness, each, relative in nested:
            if relative.parts[0] in names:
                yield folder, harness, evolve(each, path=folder / relative)


def _subfolders(root: Path) -> Iterator[tuple[Path, set[str]]]:
    """With the names in each. Not ignored folders, nor other repositories and worktrees inside this one."""
    ignores: dict[Path, GitIgnoreSpec] = {}
    for parent, folders, files in os.walk(root):
        folder, names = Path(parent), {*folders, *files}
        if folder != root and ".git" in names:
            folders.clear()
            continue
        if ".gitignore" in files:
            ignores[folder] = _ignore_rules(folder / ".gitignore")
        rules = {each: ignores[each] for each in (folder, *folder.parents) if each in ignores}
        folders[:] = sorted(
            name
            for name in folders
            if name not in _NEVER_ENTERED
            and not any(spec.match_file(f"{(folder / name).relative_to(base)}/") for base, spec in rules.items())
        )
        if folder != root:
            yield folder, names


def _ignore_rules(path: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(path.read_text("utf-8-sig", "replace").splitlines())
    except (OSError, ValueError):  # Looking in too many folders is the safe way to fail.
        return GitIgnoreSpec.from_lines(())
