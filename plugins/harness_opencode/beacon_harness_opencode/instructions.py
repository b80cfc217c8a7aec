"""The instruction files that OpenCode 1.19.5 loads: its own or else Claude Code's, and those in its settings."""

from collections.abc import Iterator
from glob import glob
from pathlib import Path
from typing import Literal

from beacon_core import Environment, InstructionFile
from beacon_harness_opencode.settings import settings, user_folders


def instruction_files(environment: Environment, root: Path) -> Iterator[InstructionFile]:
    agents, claude, folders = root / "AGENTS.md", root / "CLAUDE.md", user_folders(environment)
    yield InstructionFile(path=agents, nested=True)
    yield InstructionFile(path=claude, hidden_by=(agents,), nested=True)
    # Beside either of those, a file of this name is some other document.
    if not (agents.exists() or claude.exists()):
        yield InstructionFile(path=root / "CONTEXT.md", hidden_by=(agents, claude))
    own = folders[-1] / "AGENTS.md"
    yield InstructionFile(path=own, scope="user")
    yield InstructionFile(path=environment.home / ".claude/CLAUDE.md", scope="user", hidden_by=(own,))
    for listed in (each.get("instructions") for each in settings([*folders, root, root / ".opencode"])):
        for pattern in listed if isinstance(listed, list) else ():
            yield from _listed(str(pattern), environment.home, root)


def _listed(pattern: str, home: Path, root: Path) -> Iterator[InstructionFile]:
    """Yield the files that one entry names. They are often written for people, so pins stay out. A URL names none."""
    pattern = str(home / pattern[2:]) if pattern.startswith("~/") else pattern
    scope: Literal["user", "project"] = "user" if Path(pattern).is_absolute() else "project"
    if scope == "project" and root == home:  # There is no repository to look in.
        return
    for path in (root / name for name in sorted(glob(pattern, root_dir=root, recursive=True))):  # noqa: PTH207
        if path.is_file() and "node_modules" not in path.parts:
            yield InstructionFile(path=path, scope=scope, takes_pins=False)
