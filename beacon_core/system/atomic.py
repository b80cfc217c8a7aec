"""Writing files so that a crash leaves the old content or the new, never part of either."""

import os
import secrets
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from beacon_core.errors import BeaconError

TEMPORARY = ".beacon-tmp-"


def inside(root: Path, relative: str | Path) -> Path:
    """Return `root / relative`, or raise if a symbolic link leads it out of `root`."""
    path = root / relative
    if not path.resolve().is_relative_to(root.resolve()):
        raise BeaconError(f"{path} leads outside {root}, so nothing was written there; remove the link")
    return path


def write_file(path: Path, text: str | bytes, mode: int = 0o644, *, durable: bool = True, tidy: bool = True) -> None:
    """Replace a file whole.

    Without `durable`, a power cut may leave it empty. `tidy` lists the folder, so a batch asks for it only once.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_name(path.parent, tidy)
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(text if isinstance(text, bytes) else text.encode())
            stream.flush()
            if durable:
                os.fsync(stream.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def create_folder(folder: Path, files: Mapping[str, str]) -> bool:
    """Create `folder` whole. False if it exists with something in it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    # One level up, so that an agent listing the folders here never sees a half-made one.
    staging = temporary_name(folder.parent.parent)
    try:
        for name, text in files.items():
            write_file(staging / name, text)
        try:
            if folder.is_dir():
                folder.rmdir()
            staging.rename(folder)
        except OSError:
            if not folder.exists():
                raise
            return False
        return True
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def temporary_name(folder: Path, tidy: bool = True) -> Path:
    """Return a new name in `folder`, after clearing away what killed writers left there."""
    for leftover in folder.glob(f"{TEMPORARY}*") if tidy else ():
        with suppress(OSError, ValueError):
            if _abandoned(leftover):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
    return folder / f"{TEMPORARY}{os.getpid()}-{secrets.token_hex(4)}"


def _abandoned(path: Path) -> bool:
    if os.name == "posix":  # On Windows, signal 0 is not a probe.
        try:
            os.kill(int(path.name.removeprefix(TEMPORARY).partition("-")[0]), 0)
        except ProcessLookupError:
            return True
    return time.time() - path.lstat().st_mtime > 3600
