"""The instruction files that Cline CLI 3.0.76 loads. It reads neither `CLAUDE.md` nor a rule folder's subfolders."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from beacon_core import InstructionFile

_SUFFIXES = (".md", ".markdown", ".txt")


def instruction_files(own_folder: Path, home: Path, root: Path) -> Iterator[InstructionFile]:
    yield InstructionFile(path=root / "AGENTS.md")
    if (root / ".clinerules").is_file():
        yield InstructionFile(path=root / ".clinerules")
    else:
        yield from _rules(root / ".clinerules", "project")
    yield from _rules(root / ".cline/rules", "project")
    yield InstructionFile(path=home / ".agents/AGENTS.md", scope="user")
    for folder in (own_folder / "rules", home / "Documents/Cline/Rules", home / "Cline/Rules"):
        yield from _rules(folder, "user")


def _rules(folder: Path, scope: Literal["project", "user"]) -> Iterator[InstructionFile]:
    for suffix in _SUFFIXES:
        yield InstructionFile(
            path=folder,
            scope=scope,
            suffix=suffix,
            subfolders=False,
            takes_pins=suffix == ".md",
            scoped_header="---\npaths: {list}\n---\n" if suffix == ".md" and scope == "project" else "",
        )
