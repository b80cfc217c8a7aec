"""The instruction files that Kimi Code 2.1.0 loads. They add up, and `CLAUDE.md` is not among them."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile


def instruction_files(data_folder: Path, home: Path, root: Path) -> Iterator[InstructionFile]:
    yield InstructionFile(path=root / "AGENTS.md", nested=True)
    # It is loaded in subfolders too, but there it is nearly always a page of documentation.
    yield InstructionFile(path=root / "agents.md", hidden_by=(root / "AGENTS.md",))
    yield InstructionFile(path=root / ".kimi-code/AGENTS.md", nested=True)
    yield InstructionFile(path=data_folder / "AGENTS.md", scope="user")
    yield InstructionFile(path=home / ".agents/AGENTS.md", scope="user")
    yield InstructionFile(path=home / ".agents/agents.md", scope="user", hidden_by=(home / ".agents/AGENTS.md",))
