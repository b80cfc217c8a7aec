"""Remotes that are one repository's, renamed or transferred while nobody was watching its folder."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from beacon_core.traces.projects.folders import Folders
from beacon_core.traces.projects.remotes import repository_name
from beacon_core.traces.projects.sessions import Session, Work

_SESSIONS_COMPARED = 20
_FEWEST_SHARED_FILES = 3
_SHARE_OF_FILES = 0.3
"""Unrelated repositories have some paths in common too, such as `src/main.rs`."""


def renamed(
    sessions: Sequence[Session], folders: Folders, work_of: Callable[[Session], Work]
) -> Iterator[tuple[str, str]]:
    """Yield pairs of ids that are one repository's. `sessions` have a remote, and come oldest first."""
    by_folder: dict[str, dict[str, list[Session]]] = defaultdict(lambda: defaultdict(list))
    for session in sessions:
        if folder := next(folders.upwards(session.seen.path), ""):
            by_folder[folder][session.seen.id].append(session)
    for folder, by_remote in by_folder.items():
        for earlier, later in pairwise(by_remote.values()):
            on_disk = sum(any(each.seen.checkout for each in side) for side in (earlier, later))
            if on_disk == 2:  # The disk has told whether they are one.
                continue
            closest = earlier[-_SESSIONS_COMPARED:], later[:_SESSIONS_COMPARED]
            if (not on_disk and _name(earlier[0]) == _name(later[0]) != "") or _are_alike(
                *(_files(map(work_of, side), folder, folders) for side in closest)
            ):
                yield earlier[0].seen.id, later[0].seen.id


def _name(session: Session) -> str:
    return re.sub(r"[-_.]", "", repository_name(session.seen.remote_url))


def _files(works: Iterable[Work], folder: str, folders: Folders) -> set[str]:
    """Return the files that were used in `folder`, but not at its root or in hidden folders, where names repeat."""
    keys = (folders.key(path) for work in works for path in work)
    inside = (key[len(folder) + 1 :] for key in keys if key.startswith(f"{folder}/"))
    return {each for each in inside if "/" in each and "." in each.rpartition("/")[2] and not each.startswith(".")}


def _are_alike(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= max(_FEWEST_SHARED_FILES, _SHARE_OF_FILES * min(len(one), len(other)))
