"""Writing files so that a crash leaves the old content or the new, never part of either."""

import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from beacon_core.errors import BeaconError

TEMPORARY = ".beacon-tmp-"


def inside(root: Path, relative: str | Path) -> Path:
    """`root / relative`, provided that no symbolic link leads it out of `root`."""
    path = root / relative
    if not path.resolve().is_relative_to(root.resolve()):
        raise BeaconError(f"{path} leads outside {root}, so nothing was written there; remove the link")
    return path


def write_file(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(TEMPORARY + secrets.token_hex(6))
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(text.encode())
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def create_folder(folder: Path, files: Mapping[str, str]) -> bool:
    """Create `folder` whole. False if it exists with something in it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    # One level up, so that an agent listing the folders here never sees a half-made one.
    staging = folder.parent.parent / (TEMPORARY + secrets.token_hex(6))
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
