"""What a folder's `.git` says. Git itself is never run: a repository's config can execute programs."""

import hashlib
import os
import re
from pathlib import Path

from attrs import frozen

_REMOTE = re.compile(r'^\s*\[remote\s+"([^"\n]*)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+?)"?\s*$', re.M | re.I)


@frozen(kw_only=True)
class Checkout:
    tree: Path
    """The working tree that holds the folder, which may be a linked worktree."""
    main: Path
    common: Path
    remote_url: str
    branch: str
    created_ns: int

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(str(self.created_ns).encode()).hexdigest()[:16] if self.created_ns else "unknown"

    def had_worktree(self, folder: str, branch: str) -> bool:
        """Whether this repository still lists the removed `folder`, or still has its topic branch."""
        listed = (_read(each / "gitdir") for each in self.common.glob("worktrees/*"))
        if any(Path(folder).is_relative_to(Path(entry).parent) for entry in listed if entry):
            return True
        if branch in ("", "HEAD", "main", "master", "develop", "trunk", self.branch):
            return False
        ref = f"refs/heads/{branch}"
        return bool(_read(self.common / ref)) or ref in _read(self.common / "packed-refs").split()


def find_checkout(folder: Path) -> Checkout | None:
    """The repository at or above `folder`, which itself need not exist."""
    try:
        folder = folder.resolve()
    except (OSError, ValueError, RuntimeError):
        return None
    for tree in (folder, *folder.parents):
        gitdir = tree / ".git"
        if pointer := _read(gitdir):
            gitdir = (tree / pointer.removeprefix("gitdir:").strip()).resolve()
        elif not os.path.isdir(gitdir):  # noqa: PTH112 (Path.is_dir raises when access is denied)
            continue
        common = (gitdir / _read(gitdir / "commondir")).resolve()
        if not os.path.isdir(gitdir) and gitdir.parent.name == "worktrees":  # noqa: PTH112
            common = gitdir.parent.parent
        main = tree if common == gitdir else common.parent if common.name.startswith(".") else common
        remotes = dict(reversed(_REMOTE.findall(_read(common / "config"))))
        head = _read(gitdir / "HEAD")
        return Checkout(
            tree=tree,
            main=main,
            common=common,
            remote_url=remotes.get("origin") or next(reversed(remotes.values()), ""),
            branch=head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else "",
            created_ns=_created(common),
        )
    return None


def _created(common: Path) -> int:
    """`git init` and `git clone` write these once and git never touches them again; `mv` keeps their times."""
    for name in ("description", "branches", "hooks", "HEAD"):
        try:
            return (common / name).stat().st_mtime_ns
        except OSError:
            continue
    return 0


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip() if path.is_file() else ""
    except (OSError, ValueError):
        return ""
