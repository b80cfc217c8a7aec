"""The folder behind a transcript's slug. Slugs lose information, so candidates are encoded and compared."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath


def slug_folder(slug: str, paths: Iterable[str]) -> str:
    """The one folder that fits, among those above the chat's `paths` or else on this machine; or ""."""
    if slug == "empty-window" or slug.isdigit() or not (wanted := _encode(slug)):
        return ""
    fitting = {folder for folder in folders_above(paths) if _encode(folder) == wanted}
    if not fitting:
        drive = Path(f"{wanted[0]}:/")
        fitting = set(_existing(drive if drive.is_absolute() else Path("/"), wanted))
    return fitting.pop() if len(fitting) == 1 else ""


def folders_above(paths: Iterable[str]) -> set[str]:
    """Each absolute path and its parents, by the rules of the machine that wrote it."""
    parsed = (PureWindowsPath(each) if each[1:2] == ":" else PurePosixPath(each) for each in paths)
    return {str(folder) for path in parsed if path.is_absolute() for folder in (path, *path.parents)}


def _existing(folder: Path, wanted: str) -> Iterator[str]:
    with suppress(OSError):
        for child in folder.iterdir():
            encoded = _encode(str(child))
            if encoded == wanted and child.is_dir():
                yield str(child)
            elif _encode(child.name) and wanted.startswith(f"{encoded}-"):
                yield from _existing(child, wanted)


def _encode(path: str) -> str:
    r"""Runs collapse and case is ignored, because `D:\a\b` gives `d-a-b`."""
    return re.sub("[^a-z0-9]+", "-", path.lower()).strip("-")
