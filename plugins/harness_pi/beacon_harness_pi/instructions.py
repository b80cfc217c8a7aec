"""The instruction files that Pi 1.10.0 loads: in each folder, the first of its names that exists."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile

_NAMES = ("AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")


def instruction_files(agent_folder: Path, root: Path) -> Iterator[InstructionFile]:
    for folder, is_project in ((root, True), (agent_folder, False)):
        override, paths = folder / "AGENTS.override.md", [folder / name for name in _NAMES]
        for position, path in enumerate(paths):
            hiding = (override, *paths[:position])
            yield InstructionFile(
                path=path, scope="project" if is_project else "user", hidden_by=hiding, nested=is_project
            )
        yield InstructionFile(path=override, scope="personal" if is_project else "user", nested=is_project)
