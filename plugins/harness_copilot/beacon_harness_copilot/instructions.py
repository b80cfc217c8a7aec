"""The instruction files that Copilot CLI 1.0.102 loads. None of them hides another."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile

_ALWAYS = '---\napplyTo: "**"\n---\n'
_SCOPED = '---\napplyTo: "{commas}"\n---\n'


def instruction_files(config_folder: Path, root: Path) -> Iterator[InstructionFile]:
    yield InstructionFile(path=root / "AGENTS.md", nested=True, imports=True)
    yield InstructionFile(path=root / "CLAUDE.md", imports=True)
    yield InstructionFile(path=root / "GEMINI.md")
    yield InstructionFile(path=root / ".github/copilot-instructions.md", imports=True)
    yield InstructionFile(
        path=root / ".github/instructions", suffix=".instructions.md", header=_ALWAYS, scoped_header=_SCOPED
    )
    yield InstructionFile(path=root / ".claude/rules", suffix=".md", scoped_header="---\npaths: {list}\n---\n")
    yield InstructionFile(path=config_folder / "copilot-instructions.md", scope="user", imports=True)
    yield InstructionFile(path=config_folder / "instructions", scope="user", suffix=".instructions.md", header=_ALWAYS)
