"""Codex's own memory: one file for all projects, in blocks that say where they apply (0.177.3)."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from beacon_core import Note

_GROUP = re.compile(r"^# Task Group:? *(.*)$", re.MULTILINE)
_APPLIES_TO = re.compile(r"^applies_to: *cwd=([^;\n]*)", re.MULTILINE)


def notes(codex_home: Path, folders: Sequence[str]) -> Iterator[Note]:
    path = codex_home / "memories" / "MEMORY.md"
    if not path.exists() or not folders:
        return
    if (whole := Note.of(path)).problem:
        yield whole
    # A model writes the line, so a folder may stand among other words, or be one below the project's.
    ours = re.compile(rf"(?<![\w./\\-])(?:{'|'.join(map(re.escape, folders))})(?![\w.-]*\w)")
    _, *pieces = _GROUP.split(whole.text)
    for title, text in zip(pieces[::2], pieces[1::2], strict=True):
        if (place := _APPLIES_TO.search(text)) and ours.search(place[1]):
            yield Note(name=title or path.name, text=text)
