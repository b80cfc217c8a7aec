"""The instruction files that Cursor loads, by third parties' accounts. A user's own rules are not in a file."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile

_ALWAYS = "---\nalwaysApply: true\n---\n"
_SCOPED = "---\nglobs: {commas}\nalwaysApply: false\n---\n"  # Cursor reads the globs as bare text, not as YAML.


def instruction_files(root: Path) -> Iterator[InstructionFile]:
    yield InstructionFile(path=root / "AGENTS.md", nested=True)
    yield InstructionFile(
        path=root / ".cursor/rules", suffix=".mdc", header=_ALWAYS, scoped_header=_SCOPED, nested=True
    )
    # While third-party imports are on, as they are by default.
    yield InstructionFile(path=root / "CLAUDE.md")
    yield InstructionFile(path=root / "CLAUDE.local.md", scope="personal")
