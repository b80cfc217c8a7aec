"""The instruction files that Codex 0.177.3 loads."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from beacon_core import InstructionFile

_MAX_BYTES = 32 * 1024


def instruction_files(home: Path, root: Path) -> Iterator[InstructionFile]:
    """In each folder it takes the first name that exists."""
    config = _config(home / "config.toml") | _config(root / ".codex/config.toml")
    limit = int(config.get("project_doc_max_bytes", _MAX_BYTES))
    override = root / "AGENTS.override.md"
    shared = [root / name for name in ("AGENTS.md", *config.get("project_doc_fallback_filenames", ()))]
    for position, path in enumerate(shared):
        yield InstructionFile(path=path, hidden_by=(override, *shared[:position]), nested=True, max_bytes=limit)
    yield InstructionFile(path=override, scope="personal", nested=True, max_bytes=limit)
    yield InstructionFile(path=home / "AGENTS.md", scope="user", hidden_by=(home / "AGENTS.override.md",))
    yield InstructionFile(path=home / "AGENTS.override.md", scope="user")


def _config(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError):  # Codex does not start until a broken one is mended, and says so itself.
        return {}
