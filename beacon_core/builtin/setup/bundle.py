"""Beacon's own skills, and the copies of them that it installs."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path

from beacon_core import BeaconError
from beacon_core.toolkit.files import atomic
from beacon_core.toolkit.machine import skills_folder

MARKER = ".beacon-managed"
_NOTICE = "Installed by Beacon, which may update or remove this folder while its files match these digests.\n"


def bundled_skills() -> dict[str, dict[str, str]]:
    skills = {each.name: files_in(each) for each in sorted(skills_folder().iterdir()) if each.is_dir()}
    return {name: marked(files) for name, files in skills.items()}


def marked(files: Mapping[str, str]) -> dict[str, str]:
    """The marker comes last, so that an interrupted update still knows the older files."""
    return {**files, MARKER: _NOTICE + "".join(f"{_line(name, text)}\n" for name, text in sorted(files.items()))}


def files_in(folder: Path) -> dict[str, str]:
    paths = (each for each in folder.rglob("*") if each.is_file() or each.is_symlink())
    return {
        path.relative_to(folder).as_posix(): "" if path.is_symlink() else path.read_text("utf-8", "replace")
        for path in paths
        if not path.name.startswith((atomic.TEMPORARY, ".DS_Store"))
    }


def reason_to_keep(folder: Path, files: Mapping[str, str]) -> str:
    """Why `folder` may be neither replaced with `files` nor removed, if it may not."""
    if folder.is_symlink() or (folder.exists() and not (folder / MARKER).is_file()):
        return "left alone, as Beacon did not install it"
    found = files_in(folder)
    written = found.pop(MARKER, "").splitlines()
    changed = sorted(
        name for name, text in found.items() if text != files.get(name) and _line(name, text) not in written
    )
    return f"left alone, as you changed or added {', '.join(changed[:3])}" if changed else ""


def is_outdated(folder: Path, files: Mapping[str, str]) -> bool:
    """Whether Beacon installed `folder` with other files than `files`, whatever the person has changed since."""
    return (folder / MARKER).is_file() and files_in(folder).get(MARKER) != files[MARKER]


def install(folder: Path, files: Mapping[str, str]) -> None:
    _require_ours(folder, files)
    if not atomic.create_folder(folder, files):
        for name in files_in(folder).keys() - files.keys():
            (folder / name).unlink()
        for name, text in files.items():
            atomic.write_file(folder / name, text)


def remove(folder: Path, files: Mapping[str, str]) -> None:
    _require_ours(folder, files)
    shutil.rmtree(folder)


def _require_ours(folder: Path, files: Mapping[str, str]) -> None:
    """Raise unless the folder is still Beacon's own. It may have changed while the person was deciding."""
    if reason := reason_to_keep(folder, files):
        raise BeaconError(f"{folder} was {reason}")


def _line(name: str, text: str) -> str:
    return f"{hashlib.sha256(text.encode()).hexdigest()}  {name}"
