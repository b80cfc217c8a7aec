"""What the path of a worktree says of its repository, for when the worktree has been removed."""

import re
from collections.abc import Iterator

from beacon_core.text.regex import lazy
from beacon_core.traces.projects.folders import Folders

_BESIDE_OR_INSIDE = lazy(r"(.*?[^/\\])(?:[/\\]\.[\w-]+[/\\]|[/\\][._]?|[._-]{1,2})worktrees?[/\\].")
_HOLDS_WORKTREES = lazy(r"(?:.*[._-])?work-?trees?")
_OPAQUE_ID = lazy(r"[0-9a-f-]{4,}|\d+")


def has_worktree_shape(folder: str) -> bool:
    return "worktree" in folder and bool(_BESIDE_OR_INSIDE.match(folder))


def main_checkout(folder: str, folders: Folders) -> str:
    """Return `shop` for `shop.worktrees/x`, `shop-worktrees/x`, `shop/.worktrees/x` or `shop/.<tool>/worktrees/x`."""
    found = _BESIDE_OR_INSIDE.match(folder) if "worktree" in folder else None
    return found[1] if found and not folders.is_home(found[1]) else ""


def repository_name(folder: str, folders: Folders) -> str:
    """Return `shop`, in lower case, for `<manager>/shop/x` or `<manager>/<id>/shop`; "" for any other path."""
    below = _below_manager(_names_below_home(folder, folders))
    if len(below) < 2:
        return ""
    return below[1] if _OPAQUE_ID.fullmatch(below[0]) else below[0]


def repository_folder(folder: str, folders: Folders) -> str:
    """Return `<manager>/shop` for `<manager>/shop/x` if the manager's name says that it holds worktrees, or ""."""
    names = _names_below_home(folder, folders)
    below = _below_manager(names)
    start = len(names) - len(below)
    is_managers = start > 1 and _holds_worktrees(names[start - 1], start - 1)
    if len(below) < 2 or _OPAQUE_ID.fullmatch(below[0]) or not is_managers:
        return ""
    return re.sub(rf"(?:[/\\]+[^/\\]+){{{len(below) - 1}}}[/\\]*$", "", folder)


def shorter_names(path: str) -> Iterator[str]:
    """Yield `/a/shop-fix`, then `/a/shop`, for `/a/shop-fix-12`: where a worktree's main checkout usually is."""
    start = max(path.rfind("/"), path.rfind("\\")) + 1
    return (path[:end] for end in range(len(path) - 1, start, -1) if path[end] in "-_.@")


def _names_below_home(folder: str, folders: Folders) -> list[str]:
    """Return the names in a folder's path, in lower case, from below the home folder."""
    upwards = list(folders.upwards(folder))
    return [key.rpartition("/")[2].lower() for key in reversed(upwards)]


def _holds_worktrees(name: str, depth: int) -> bool:
    """Whether a folder's name says so. `~/workspaces` may hold clones, but `~/<tool>/workspaces` is a tool's."""
    return bool(_HOLDS_WORKTREES.fullmatch(name)) or (depth > 0 and name == "workspaces")


def _below_manager(names: list[str]) -> list[str]:
    """Return the names that follow a worktree manager's folder. `names` start below the home folder."""
    for position, name in enumerate(names):
        if _holds_worktrees(name, position):
            return names[position + 1 :]
    return names[1:] if names and names[0].startswith(".") else []
