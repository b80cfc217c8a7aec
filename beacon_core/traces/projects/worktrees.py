"""What the path of a worktree says of its repository, for when the worktree has been removed."""

from collections.abc import Iterator

from beacon_core.text.regex import lazy
from beacon_core.traces.projects.folders import Folders

_BESIDE_OR_INSIDE = lazy(r"(.*?[^/\\])(?:[/\\]\.[\w-]+[/\\]|[/\\][._]?|[._-]{1,2})worktrees?[/\\].")
_HOLDS_WORKTREES = lazy(r"(?:.*[._-])?work-?trees?")
_OPAQUE_ID = lazy(r"[0-9a-f-]{4,}|\d+")


def has_worktree_shape(folder: str) -> bool:
    return "worktree" in folder and bool(_BESIDE_OR_INSIDE.match(folder))


def main_checkout(folder: str, folders: Folders) -> str:
    """`shop`, for `shop.worktrees/x`, `shop-worktrees/x`, `shop/.worktrees/x` and `shop/.<tool>/worktrees/x`."""
    found = _BESIDE_OR_INSIDE.match(folder) if "worktree" in folder else None
    return found[1] if found and not folders.is_home(found[1]) else ""


def repository_name(folder: str, folders: Folders) -> str:
    """`shop`, for a manager's folder and then `shop/x` or `<id>/shop`. In lower case, and empty for any other path."""
    upwards = list(folders.upwards(folder))
    names = [key.rpartition("/")[2].lower() for key in reversed(upwards)]
    below = _below_manager(names)
    if len(below) < 2:
        return ""
    return below[1] if _OPAQUE_ID.fullmatch(below[0]) else below[0]


def shorter_names(path: str) -> Iterator[str]:
    """`/a/shop-fix` then `/a/shop` for `/a/shop-fix-12`: where a worktree's main checkout usually is."""
    start = max(path.rfind("/"), path.rfind("\\")) + 1
    return (path[:end] for end in range(len(path) - 1, start, -1) if path[end] in "-_.@")


def _below_manager(names: list[str]) -> list[str]:
    """`names` are a path's, from below the home folder."""
    for position, name in enumerate(names):
        # `~/workspaces` is where some people keep clones, but `~/<tool>/workspaces` is the tool's.
        if _HOLDS_WORKTREES.fullmatch(name) or (position and name == "workspaces"):
            return names[position + 1 :]
    return names[1:] if names and names[0].startswith(".") else []
