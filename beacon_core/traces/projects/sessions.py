"""A session as placing sees it: its folder, its project so far, and the paths that its tools used."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from beacon_core.model.project import Project
from beacon_core.text.regex import lazy
from beacon_core.text.shell import Step, steps
from beacon_core.text.shell.step import unquoted
from beacon_core.traces.chunks import Row
from beacon_core.traces.projects.folders import is_absolute

Rule: TypeAlias = Literal["", "seen", "folder", "name", "work", "parent", "link"]
"""What placed a session. Empty if nothing did.

seen    its checkout was on disk, or its harness recorded the remote
folder  its folder, or one above it
name    the repository's name in the path of a removed worktree
work    the paths that its tools used
parent  the session that started it
link    a person's decision
"""
Work: TypeAlias = Mapping[str, int]
"""A weight for each path, which has forward slashes."""
LOOK = 1
ACT = 3
"""An edit, or a command that does more than look."""

_MOST_PATHS = 200
_PATH = lazy(r"[\w./:\\@+ -]+")
# Git names the main checkout in a worktree's errors, and first of all in `git worktree list`.
_GIT_FOLDER = lazy(r"(?<![^\s'\"])((?:[A-Za-z]:)?/[^\s'\"]+?)/\.git/worktrees/")
_FIRST_LISTED = lazy(r"(?:worktree )?((?:[A-Za-z]:)?/\S+)\s+(?:HEAD )?[0-9a-f]{7}")


class Placed(NamedTuple):
    project: Project
    rule: Rule
    tree: str = ""
    """See `Trace.tree`."""


class Session(NamedTuple):
    id: str
    parent: str
    started_at: str
    folder: str
    """Where it started."""
    seen: Project
    """What it says of its project when it is taken alone."""
    placed: Placed
    """The answer so far."""


def work_of(rows: Iterable[Row], folder: str) -> Work:
    """Return a weight for each path that a session's events used. `folder` is where it started, if known."""
    weights: Counter[str] = Counter()
    for row in rows:
        for path, weight in _paths(row, _joined("", folder)):
            if is_absolute(path):
                weights[path] += weight
    return dict(weights.most_common(_MOST_PATHS))


def _paths(row: Row, folder: str) -> Iterator[tuple[str, int]]:
    if row["type"] == "command":
        command, output = row.get("command", ""), row.get("output", "")
        yield from _command_paths(steps(command, row.get("shell", "")), _joined(folder, row.get("cwd", "")), folder)
        named = _FIRST_LISTED.match(output) if "worktree list" in command else None
        if named := named or (_GIT_FOLDER.search(output) if "/.git/worktrees/" in output else None):
            yield named[1], ACT
    elif path := row.get("path"):
        yield _joined(folder, path), ACT if row["type"] == "file" else LOOK


def _command_paths(line: Iterable[Step], folder: str, started_in: str) -> Iterator[tuple[str, int]]:
    """Yield one path for each program: the first that it names, or else the folder that it ran in."""
    for step in line:
        words = [unquoted(each) for each in step.words[1:]]
        if step.program.lower() in ("cd", "pushd", "set-location") and words:
            folder = _joined(folder, words[-1]) if _PATH.fullmatch(words[-1]) else ""
        elif step.words and not step.piped:
            path = _joined(folder, _named_path(step.program, words))
            # A look around the starting folder says nothing of where the work was.
            if not (step.looks and path == started_in):
                yield path, LOOK if step.looks else ACT


def _named_path(program: str, words: list[str]) -> str:
    if program in ("git", "make") and "-C" in words[:-1]:
        return words[words.index("-C") + 1]
    paths = (each for each in words if "/" in each and "://" not in each and " " not in each and _PATH.fullmatch(each))
    return next((each for each in paths if not each.startswith("-")), "")


def _joined(folder: str, path: str) -> str:
    path = path.replace("\\", "/")
    if not path or not (folder or is_absolute(path)):
        return folder
    return posixpath.normpath(path if is_absolute(path) else f"{folder}/{path}")
