"""What git would see of a repository's folders. Git is never run."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER_ENTERED = (".git", "node_modules")


def read(path: Path) -> str:
    """Empty for anything but a file that can be read."""
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except (OSError, ValueError):
        return ""


class Ignores:
    """The `.gitignore` files of one repository, each read once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._rules = cache(self._read_rules)

    def cover(self, relative: str) -> bool:
        """A folder's name ends in a slash. The path need not exist."""
        path, ending = PurePosixPath(relative), "/" * relative.endswith("/")
        specs = ((folder, self._rules(folder)) for folder in path.parents)
        return any(spec.match_file(f"{path.relative_to(folder)}{ending}") for folder, spec in specs if spec)

    def _read_rules(self, folder: PurePosixPath) -> "GitIgnoreSpec | None":
        if not (text := read(self._root / folder / ".gitignore")):
            return None
        from pathspec import GitIgnoreSpec

        def is_sound(line: str) -> bool:
            """Git passes over a pattern that is malformed, where pathspec raises."""
            try:
                GitIgnoreSpec.from_lines([line])
            except ValueError:
                return False
            return True

        try:
            return GitIgnoreSpec.from_lines(text.splitlines())
        except ValueError:
            return GitIgnoreSpec.from_lines(filter(is_sound, text.splitlines()))


def walk(root: Path, ignores: Ignores) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Each folder with the folders and files in it. Not ignored ones, nor other repositories inside this one."""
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
