"""The instruction files that Cline CLI 3.0.76 loads. It reads neither `CLAUDE.md` nor a rule folder's subfolders."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile


def instruction_files(home: Path, root: Path) -> Iterator[InstructionFile]:
    yield InstructionFile(path=root / "AGENTS.md")
    for folder in (".clinerules", ".cline/rules"):
        yield InstructionFile(path=root / folder, suffix=".md")
    yield InstructionFile(path=home / ".agents/AGENTS.md", scope="user")
    for folder in (".cline/rules", "Documents/Cline/Rules", "Cline/Rules"):
        yield InstructionFile(path=home / folder, suffix=".md", scope="user")
