"""Claude Code's own memory: a folder for each repository, with one Markdown file for each fact."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from beacon_core import Note

_INDEX_LINE = re.compile(r"^ *[-*] *\[[^\]\n]*\]\([^)\n]+\.md\).*\n?", re.MULTILINE)


def notes(config_folder: Path, folders: Sequence[str]) -> Iterator[Note]:
    """A folder that `autoMemoryDirectory` names is not read: it may hold the notes of every project."""
    for name in dict.fromkeys(re.sub(r"[^A-Za-z0-9]", "-", each) for each in folders):
        for path in sorted((config_folder / "projects" / name / "memory").glob("*.md")):
            note = Note.of(path)
            if path.name == "MEMORY.md" and not note.problem:
                # It lists the other files, and may hold facts of its own between the links.
                note = Note(name=note.name, text=_INDEX_LINE.sub("", note.text))
                if all(line.startswith("#") for line in note.text.splitlines() if line.strip()):
                    continue
            yield note
