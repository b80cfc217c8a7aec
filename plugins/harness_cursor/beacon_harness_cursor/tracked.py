"""Which of a window's several repositories a chat worked in."""

import ntpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PureWindowsPath

from beacon_core import Event, Item

_EDIT = 3
"""An edit counts as much as this many other calls."""
_CLEAR_LEAD = 2 / 3


def worked_in(repositories: Sequence[str], items: Iterable[Item], folder: str) -> str:
    """Empty unless one has a clear lead. `folder` is the window's, if it has just one."""
    # Compared as Windows paths, which take either separator. The innermost is tried first.
    roots = {PureWindowsPath(each): each for each in sorted(repositories, key=len, reverse=True)}
    weights: Counter[str] = Counter()
    for path, weight in _paths(items, folder):
        if root := next((each for each in roots if path.is_relative_to(each)), None):
            weights[roots[root]] += weight
    return next((name for name, weight in weights.items() if weight >= _CLEAR_LEAD * weights.total()), "")


def _paths(items: Iterable[Item], folder: str) -> Iterator[tuple[PureWindowsPath, int]]:
    for item in items:
        if isinstance(item, Event) and (item.path or item.cwd):
            path = ntpath.normpath(ntpath.join(folder, item.cwd, item.path))
            yield PureWindowsPath(path), _EDIT if item.type == "file" else 1
