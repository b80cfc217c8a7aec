"""The instruction files that OpenCode 1.19.5 loads: its own, or else Claude Code's."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile


def instruction_files(config_folder: Path, home: Path, root: Path) -> Iterator[InstructionFile]:
    yield InstructionFile(path=root / "AGENTS.md", nested=True)
    yield InstructionFile(path=root / "CLAUDE.md", hidden_by=(root / "AGENTS.md",), nested=True)
    yield InstructionFile(path=config_folder / "AGENTS.md", scope="user")
    yield InstructionFile(path=home / ".claude/CLAUDE.md", scope="user", hidden_by=(config_folder / "AGENTS.md",))
