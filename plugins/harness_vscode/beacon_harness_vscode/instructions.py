"""The instruction files that Copilot Chat 0.67.0 loads in VS Code. They add up, and none imports `@path`."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile

_ALWAYS = '---\napplyTo: "**"\n---\n'
_SCOPED = '---\napplyTo: "{commas}"\n---\n'


def instruction_files(user_folder: Path, home: Path, root: Path) -> Iterator[InstructionFile]:
    for name in ("AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md", ".claude/CLAUDE.md"):
        yield InstructionFile(path=root / name)
    yield InstructionFile(
        path=root / ".github/instructions", suffix=".instructions.md", header=_ALWAYS, scoped_header=_SCOPED
    )
    yield InstructionFile(path=root / ".claude/rules", suffix=".md", scoped_header="---\npaths: {list}\n---\n")
    yield InstructionFile(path=root / "CLAUDE.local.md", scope="personal")
    for name in (".copilot/copilot-instructions.md", ".claude/CLAUDE.md"):
        yield InstructionFile(path=home / name, scope="user")
    yield InstructionFile(path=home / ".claude/rules", suffix=".md", scope="user")
    for folder in (home / ".copilot/instructions", user_folder / "prompts"):
        yield InstructionFile(path=folder, suffix=".instructions.md", header=_ALWAYS, scope="user")
