"""The instruction files that Gemini CLI 0.72.0 loads."""

import re
from collections.abc import Iterator
from pathlib import Path

from beacon_core import InstructionFile

_STRING_OR_COMMENT = r'(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/'


def instruction_files(config_folder: Path, root: Path) -> Iterator[InstructionFile]:
    configured = _configured_names(root / ".gemini") or _configured_names(config_folder)
    for name in dict.fromkeys([*configured, "GEMINI.md"]):
        yield InstructionFile(path=root / name, nested=True, imports=True)
        yield InstructionFile(path=config_folder / name, scope="user", imports=True)


def _configured_names(folder: Path) -> list[str]:
    """`context.fileName`, which adds to the usual name, and is often AGENTS.md. The settings may hold comments."""
    from beacon_core import parse_json

    try:
        text = (folder / "settings.json").read_text("utf-8-sig")
        names = parse_json(re.sub(_STRING_OR_COMMENT, r"\1", text))["context"]["fileName"]
    except (OSError, ValueError, LookupError, TypeError):  # Unset, or broken, which Gemini CLI itself reports.
        return []
    return [names] if isinstance(names, str) else list(names)
