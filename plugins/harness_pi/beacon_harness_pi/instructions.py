"""The instruction files that Pi 1.10.0 loads: in each folder, the first of three names that exists."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile

_NAMES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")


def instruction_files(agent_folder: Path, root: Path) -> Iterator[InstructionFile]:
    override, agents, claude = (root / name for name in _NAMES)
    yield InstructionFile(path=agents, hidden_by=(override,), nested=True)
    yield InstructionFile(path=claude, hidden_by=(override, agents), nested=True)
    yield InstructionFile(path=override, scope="personal", nested=True)
    override, agents, claude = (agent_folder / name for name in _NAMES)
    yield InstructionFile(path=agents, scope="user", hidden_by=(override,))
    yield InstructionFile(path=claude, scope="user", hidden_by=(override, agents))
    yield InstructionFile(path=override, scope="user")
