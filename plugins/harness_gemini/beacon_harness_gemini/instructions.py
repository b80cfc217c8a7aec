"""The instruction files that Gemini CLI 0.72.0 loads."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile, read_settings


def instruction_files(config_folder: Path, root: Path) -> Iterator[InstructionFile]:
    configured = _configured_names(root / ".gemini") or _configured_names(config_folder)
    for name in dict.fromkeys([*configured, "GEMINI.md"]):
        yield InstructionFile(path=root / name, nested=True, imports=True)
        yield InstructionFile(path=config_folder / name, scope="user", imports=True)


def _configured_names(folder: Path) -> list[str]:
    """`context.fileName`, which adds to the usual name, and is often AGENTS.md."""
    match read_settings(folder / "settings.json"):
        case {"context": {"fileName": names}} if names:
            return [names] if isinstance(names, str) else list(names)
    return []
