"""What git would see of a repository's folders. Git is never run."""

import io
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_NEVER_ENTERED = (".git", "node_modules")


def read(path: Path) -> str:
    """Return the text of a regular file, and "" for anything that cannot be read."""
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except (OSError, ValueError):
        return ""


class Ignores:
    """What git ignores in one repository, by its `.gitignore` files and `info/exclude`. dulwich decides."""

    def __init__(self, root: Path, git_folder: Path | None = None) -> None:
        """`git_folder` is the one that a linked worktree shares with its repository."""
        from dulwich.ignore import IgnoreFilter, IgnoreFilterManager, read_ignore_patterns

        def rules(path: Path) -> IgnoreFilter:
            return IgnoreFilter(read_ignore_patterns(io.BytesIO(read(path).encode())))

        class Manager(IgnoreFilterManager):
            def _load_path(self, path: str) -> IgnoreFilter | None:
                """Its own would wait for ever on a pipe, raise on a folder, and take a byte-order mark for a name."""
                if path not in self._path_filters:
                    file = root / path / ".gitignore"
                    self._path_filters[path] = None if os.path.islink(file) else rules(file)  # noqa: PTH114
                return self._path_filters[path]

        self._manager = Manager(str(root), [rules((git_folder or root / ".git") / "info/exclude")], ignorecase=False)

    def cover(self, relative: str) -> bool:
        """Whether git ignores a path, which need not exist. A folder's ends in a slash."""
        if not (name := PurePosixPath(relative.lstrip("/")).as_posix()).strip("."):
            return False
        if relative.endswith("/"):
            return self._manager.may_prune_directory(f"{name}/")
        return bool(self._manager.is_ignored(name))


def walk(root: Path, ignores: Ignores) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Yield each folder with its folders and files, leaving out ignored ones and other repositories."""
    for parent, folders, files in os.walk(root):
        folder = Path(parent)
        if folder != root and ".git" in (*folders, *files):
            folders.clear()
            continue
        yield folder, list(folders), files
        relative = folder.relative_to(root)
        folders[:] = sorted(
            name
            for name in folders
            if name not in _NEVER_ENTERED and not ignores.cover(f"{(relative / name).as_posix()}/")
        )
