"""Paths, spelt one way whatever the machine, the checkout or the shell."""

import posixpath
import re
from functools import lru_cache

from beacon_core import Trace

_DRIVE = re.compile(r"([A-Za-z]):(?:/|$)|/(?:mnt/)?([a-z])/")
# In a repository, worktrees are kept in a hidden folder or at the top. `src/worktree/` is source code.
_INNER_WORKTREE = re.compile(r"/(?:\.(?:.*?/)??worktrees?|worktrees)/[^/]+(?:/|$)")
_OUTER_WORKTREE = re.compile(r".*?(?:worktrees|/\.worktree)/[^/]+(?:/|$)")
_HOLDS_WORKTREE = re.compile(r"(.*?)/\.(?:.*/)?worktrees?/")
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/folders|var/tmp)(?:/|$)|.*/AppData/Local/Temp/|.*\$\{?(?:TMP|TEMP)")


@lru_cache(16384)
def absolute(path: str, folder: str = "") -> str:
    """Return a path joined to `folder` unless it starts with a variable, with forward slashes and `c:/` drives."""
    path = path.replace("\\", "/")
    if drive := _DRIVE.match(path):
        path = f"{(drive[1] or drive[2]).lower()}:/{path[drive.end() :]}"
    elif folder and not path.startswith(("/", "~", "$")):
        path = f"{absolute(folder)}/{path}"
    return posixpath.normpath(path) if path else ""


def relative(path: str, trace: Trace) -> str:
    """An `absolute` path from the root of the checkout that holds it: `.` for the root. Others stay as they are."""
    return _relative(path, trace.project.path, trace.tree or trace.info.cwd)


@lru_cache(16384)
def _relative(path: str, project: str, started_in: str) -> str:
    start, main = absolute(started_in), absolute(project)
    if not _is_under(start, main) and (held := _HOLDS_WORKTREE.match(start)) and held[1].count("/") > 2:
        main = held[1]  # The repository has moved since.
    # A worktree's name may have slashes in it, so the folder that a session started in is the better guide.
    if _is_under(path, start) and (not _is_under(start, main) or _INNER_WORKTREE.match(start, len(main))):
        root = start
    else:
        root = main if _is_under(path, main) else ""
    if worktree := (_INNER_WORKTREE if root else _OUTER_WORKTREE).match(path, len(root)):
        return path[worktree.end() :] or "."
    return path[len(root) + 1 :] or "." if root else path


def is_inside(relative_path: str) -> bool:
    return not relative_path.startswith(("/", "~", "$", "..")) and relative_path[1:2] != ":"


def in_main_checkout(path: str, trace: Trace) -> bool:
    main = absolute(trace.project.path)
    return _is_under(path, main) and not _INNER_WORKTREE.match(path, len(main))


def is_temporary(path: str) -> bool:
    return bool(_TEMPORARY.match(path.replace("\\", "/").lstrip("'\"")))


def name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _is_under(path: str, folder: str) -> bool:
    return bool(folder) and (path == folder or path.startswith(f"{folder}/"))
