"""`.agents/memory/` at a glance: its files and their ids, with no YAML parsed. Recall pays for this on every call."""

import hashlib
import os
import stat
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from beacon_core.model.memory import record_id
from beacon_core.system import atomic
from beacon_core.text.regex import lazy
from beacon_core.traces.projects import Scope

FOLDER = ".agents/memory"
_ID_LINE = lazy(r"""(?m)^[ \t]*["']?(id|superseded[ _-]by)["']?[ \t]*:\s*["']?(memory_\w+)""")
_HEADER = lazy(r"(?ms)\s*---.*?(?:^---|^\.\.\.|\Z)")
_GLANCE_BYTES = 16_000
MAX_BYTES = 256 << 10


class Glance(NamedTuple):
    memory_id: str
    superseded: bool


def names(root: Path, unlistable: Callable[[OSError], object] | None = None) -> list[str]:
    """Return the lesson files' paths, from the folder and with forward slashes."""
    folder = str(atomic.inside(root, FOLDER))
    found = []
    for place, _, files in os.walk(folder, onerror=unlistable) if os.path.lexists(folder) else ():
        prefix = f"{place}/"[len(folder) + 1 :].replace(os.sep, "/")
        found += [prefix + name for name in files if is_lesson(name)]
    return sorted(found, key=lambda name: name.split("/"))


def is_lesson(file_name: str) -> bool:
    stem, _, suffix = file_name.lower().rpartition(".")
    return suffix in ("md", "markdown") and stem not in ("", "readme")


def fingerprint(name: str, data: bytes) -> str:
    """Return a hash of a file's name and bytes, the same whichever line ends git gave it."""
    return hashlib.sha256(os.fsencode(name) + b"\0" + data.replace(b"\r\n", b"\n")).hexdigest()[:20]


def fingerprint_on_disk(root: Path, name: str) -> str:
    return fingerprint(name, _first_bytes(f"{root}/{FOLDER}/{name}", MAX_BYTES + 1))


def is_utf8(name: str) -> bool:
    return printable(name) == name


def printable(name: str) -> str:
    """Return a file's name with any bytes that are not UTF-8 spelt out as escapes."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def ending(memory_id: str) -> str:
    """Return the end of the name that export gives this memory's file."""
    return f"-{memory_id[-8:]}.md"


def ending_of(name: str) -> str:
    return name[-len(ending("12345678")) :]


def path_id(name: str, project_id: str) -> str:
    """Return the id of a file that states none."""
    # macOS may hand back a name with its accents decomposed.
    return record_id("memory", "file", project_id, unicodedata.normalize("NFC", printable(name)))


def path_ids(name: str, scope: Scope, former: Mapping[str, str]) -> list[str]:
    """Return the id that a file with no `id` would get today, then any that it had earlier.

    `former` is from `team_notes.former_ids`.
    """
    ids = [path_id(name, each) for each in dict.fromkeys((scope.project.id, *sorted(scope.ids)))]
    return ids + [former[each] for each in ids if each in former]


def glance(path: str) -> Glance:
    """Return what a file's frontmatter seems to say, without parsing it."""
    header = _HEADER.match(_start(path))
    keys = dict(_ID_LINE.findall(header[0])) if header else {}
    return Glance(keys.pop("id", ""), superseded=bool(keys))


def stated_ids(path: Path) -> set[str]:
    """Return the ids anywhere in a file that is too broken to parse, as after a merge conflict."""
    return {value for key, value in _ID_LINE.findall(_start(str(path))) if key == "id"}


def _start(path: str) -> str:
    """Return the ASCII in a file's first bytes, in lower case. That is enough to find an id in UTF-16 too."""
    return _first_bytes(path, _GLANCE_BYTES).replace(b"\0", b"").decode("ascii", "ignore").lower()


def _first_bytes(path: str, limit: int) -> bytes:
    """Return the start of a regular file, and nothing for anything else."""
    try:
        # With pathlib, making the paths would take longer than reading the files.
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            return b""
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
            return stream.read(min(limit, status.st_size))
    except OSError:
        return b""
