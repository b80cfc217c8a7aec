"""Gemini CLI's own memory: Markdown files beside each project's sessions (0.72.0)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from beacon_core import Note


def notes(config_folders: Sequence[Path], folders: Sequence[str]) -> Iterator[Note]:
    for memory in (each for config in config_folders for each in sorted(config.glob("tmp/*/memory"))):
        if Note.of(memory.parent / ".project_root").text.strip() in folders:
            yield from map(Note.of, sorted(memory.glob("*.md")))
