"""What a folder's `.git` says. Git itself is never run: a repository's config can execute programs."""

import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

NO_COMMITS = "none"
"""The `history` of a repository that has none yet."""
_USUAL_BRANCHES = frozenset(("", "HEAD", "main", "master", "develop", "trunk"))
_LONGEST_LINE = 4096
# From <fcntl.h> and <linux/stat.h>. `struct statx` is the same on every architecture.
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_STATX_LAYOUT = "=I76xqI"  # The mask of fields given, then the birth time's seconds and nanoseconds.


class Checkout(NamedTuple):
    tree: Path
    """The working tree that holds the folder, which may be a linked worktree."""
    main: Path
    gitdir: Path
    common: Path
    """The `.git` folder that all of its working trees share."""

    def branch(self) -> str:
        head = read(self.gitdir / "HEAD")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    def git_folder(self) -> str:
        """Return `Project.git_folder`. An inode's number alone would not do: a deleted folder's goes to the next."""
        try:
            # Without birth times, a folder that git seldom writes to gives a time that cannot be set or copied.
            made = birth_ns(self.common) or (self.common / "objects" / "info").stat().st_ctime_ns
            return _digest(f"{self.common.stat().st_ino} {made}")
        except OSError:
            return ""

    def history(self) -> str:
        """Return `Project.history`, from the reflog's first entry if that has no commit before it."""
        if entry := read(self.common / "logs" / "HEAD", _LONGEST_LINE).partition("\n")[0]:
            return _digest(entry) if entry.startswith("0" * 40) else ""
        try:
            has_branches = any((self.common / "refs" / "heads").iterdir()) or (self.common / "packed-refs").exists()
        except OSError:
            return ""
        return "" if has_branches else NO_COMMITS

    def time_stamp(self) -> str:
        """Return `Project.checkout`."""
        return _digest(str(written)) if (written := self.set_up_ns()) else "unknown"

    def set_up_ns(self) -> int:
        """Return roughly when it was made, from files that `git init` and `git clone` write and git seldom touches."""
        for name in ("description", "branches", "hooks", "HEAD"):
            try:
                return (self.common / name).stat().st_mtime_ns
            except OSError:
                continue
        return 0

    def had_worktree(self, folder: str, branch: str) -> bool:
        """Whether this repository still lists the removed `folder`, or still has its topic branch."""
        listed = (read(each / "gitdir") for each in self.common.glob("worktrees/*"))
        if any(Path(folder).is_relative_to(Path(entry).parent) for entry in listed if entry):
            return True
        if not is_topic(branch) or branch == self.branch():
            return False
        ref = f"refs/heads/{branch}"
        return bool(read(self.common / ref)) or ref in read(self.common / "packed-refs").split()


def is_topic(branch: str) -> bool:
    """Whether a branch's name says anything about which repository it is in."""
    return branch not in _USUAL_BRANCHES


def find_checkout(folder: Path, local: Callable[[str], str] = str) -> Checkout | None:
    """The repository at or above `folder`, which itself need not exist. `local` respells another system's paths."""
    try:
        folder = folder.resolve()
        for tree in (folder, *folder.parents):
            if pointer := read(tree / ".git"):
                return _checkout(tree, (tree / local(pointer.removeprefix("gitdir:").strip())).resolve())
            if is_folder(tree / ".git"):
                return _checkout(tree, (tree / ".git").resolve())
    except (OSError, ValueError, RuntimeError):
        pass
    return None


def _checkout(tree: Path, gitdir: Path) -> Checkout:
    common = (gitdir / read(gitdir / "commondir")).resolve()
    if not is_folder(gitdir) and gitdir.parent.name == "worktrees":
        common = gitdir.parent.parent
    main = tree if common == gitdir else common.parent if common.name.startswith(".") else common
    return Checkout(tree=tree, main=main, gitdir=gitdir, common=common)


def is_folder(path: Path | str) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises when access is denied)


def read(path: Path, limit: int = -1) -> str:
    """Return the stripped text of a regular file, and "" for anything else: opening a pipe would never return."""
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="utf-8", errors="replace") as stream:
            return stream.read(limit).strip()
    except (OSError, ValueError):
        return ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def birth_ns(path: Path) -> int:
    """Return when a file was made, or 0 if that is not recorded. Nothing sets it later, and no copy inherits it."""
    stat = path.stat()
    if sys.platform == "linux":
        return _from_statx(path)
    return int(getattr(stat, "st_birthtime", stat.st_ctime if os.name == "nt" else 0) * 1e9)


def _from_statx(path: Path) -> int:
    """Return the birth time from `statx`, since `os.stat` leaves it out on Linux."""
    import ctypes
    import struct

    statx = getattr(ctypes.CDLL(None), "statx", None)
    answer = ctypes.create_string_buffer(_STATX_SIZE)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer):
        return 0
    given, seconds, nanoseconds = struct.unpack_from(_STATX_LAYOUT, answer)
    return int(seconds * 10**9 + nanoseconds) if given & _STATX_BTIME else 0
