"""The instruction files that Kimi Code 2.1.0 loads. They add up, and `CLAUDE.md` is not among them."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile


def instruction_files(data_folder: Path, home: Path, root: Path) -> Iterator[InstructionFile]:
    yield InstructionFile(path=root / "AGENTS.md", nested=True)
    yield InstructionFile(path=root / ".kimi-code/AGENTS.md", nested=True)
    yield InstructionFile(path=data_folder / "AGENTS.md", scope="user")
    yield InstructionFile(path=home / ".agents/AGENTS.md", scope="user")
