"""The instruction files that Claude Code 2.1.358 loads."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile

_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def instruction_files(config_folder: Path, home: Path, root: Path) -> Iterator[InstructionFile]:
    # One of its own files, in the repository or in any folder above it, turns AGENTS.md off. The user's does not.
    own = (folder / name for folder in (root, *root.parents) for name in _OWN_FILES)
    hiding = tuple(path for path in own if path not in (config_folder / "CLAUDE.md", home / ".claude/CLAUDE.md"))
    yield InstructionFile(path=root / "AGENTS.md", hidden_by=hiding, nested=True, imports=True)
    yield InstructionFile(path=root / "CLAUDE.md", nested=True, imports=True)
    yield InstructionFile(
        path=root / ".claude/rules", suffix=".md", nested=True, imports=True, scoped_header="---\npaths: {list}\n---\n"
    )
    yield InstructionFile(path=root / ".claude/CLAUDE.md", imports=True)
    yield InstructionFile(path=root / ".claude/AGENTS.md", hidden_by=hiding, imports=True)
    yield InstructionFile(path=root / "CLAUDE.local.md", scope="personal", nested=True, imports=True)
    yield InstructionFile(path=config_folder / "CLAUDE.md", scope="user", imports=True)
    yield InstructionFile(path=config_folder / "rules", scope="user", suffix=".md", imports=True)
