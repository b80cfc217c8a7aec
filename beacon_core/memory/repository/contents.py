"""What a working tree holds, for looking up a path, a task or an identifier that is named without its place."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from beacon_core.memory.repository import tasks
from beacon_core.system.working_tree import Ignores, read, walk
from beacon_core.traces.git import find_checkout

_PROSE = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc", ".txt", ".jsonl", ".log", "rules")
_LARGEST_SOURCE = 2_000_000


class Repository:
    """A working tree. Paths are from its root, with forward slashes, and the root is the empty one."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._defined: dict[tuple[str, str], tasks.Defined] = {}
        self._words: set[bytes] = set()

    @cached_property
    def ignores(self) -> Ignores:
        checkout = find_checkout(self.root)
        return Ignores(self.root, checkout.common if checkout and checkout.tree == self.root.resolve() else None)

    @cached_property
    def _tree(self) -> list[tuple[str, list[str], list[str]]]:
        """Each folder with the folders and files in it. The tree is walked only once something needs it."""
        walked = walk(self.root, self.ignores)
        return [(joined("", each.relative_to(self.root).as_posix()), folders, files) for each, folders, files in walked]

    @cached_property
    def folders(self) -> set[str]:
        return {folder for folder, _, _ in self._tree}

    @cached_property
    def files(self) -> list[str]:
        return [posixpath.join(parent, name) for parent, _, files in self._tree for name in files]

    @cached_property
    def extensions(self) -> set[str]:
        return {posixpath.splitext(name)[1].casefold() for _, folders, files in self._tree for name in folders + files}

    @cached_property
    def _stems(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for parent, folders, files in self._tree:
            for name in (*folders, *files):
                found[stem(name).casefold()].append(posixpath.join(parent, name))
        return found

    @cached_property
    def _unread(self) -> list[str]:
        return [path for path in self.files if is_code(path)]

    @cached_property
    def _submodules(self) -> list[str]:
        return re.findall(r"^\s*path *= *(.+?)\s*$", read(self.root / ".gitmodules"), re.MULTILINE)

    @property
    def faults(self) -> list[str]:
        """A sentence for each file of tasks that was asked for and could not be read."""
        return [
            f"the {tasks.RUNNERS[kind].noun}s in {folder or 'the root'} cannot be read ({each.fault})"
            for (kind, folder), each in self._defined.items()
            if each.fault
        ]

    def defined(self, kind: str, folder: str) -> tasks.Defined:
        if (kind, folder) not in self._defined:
            self._defined[kind, folder] = tasks.defined(kind, self.root / folder)
        return self._defined[kind, folder]

    def has(self, path: str) -> bool:
        return is_inside(path) and os.path.lexists(self.root / path)

    def has_word(self, word: str) -> bool:
        """Whether any file but prose holds this identifier. Files are read once, and only until it is found."""
        wanted = word.encode()
        while wanted not in self._words and self._unread:
            path = self.root / self._unread.pop()
            with suppress(OSError):
                if (
                    path.is_file()
                    and path.stat().st_size <= _LARGEST_SOURCE
                    and b"\0" not in (data := path.read_bytes())
                ):
                    self._words.update(re.findall(rb"\w+", data))
        return wanted in self._words

    def ending(self, tail: str) -> list[str]:
        """The paths that end with these names, in any case."""
        found = self._stems.get(stem(posixpath.basename(tail)).casefold(), ())
        return [path for path in found if f"/{path}".casefold().endswith(f"/{tail}".casefold())]

    def namesakes(self, tail: str) -> list[str]:
        """The paths that end with these names, but for their extensions."""
        folder, name = posixpath.split(tail.casefold())
        found = self._stems.get(stem(name), ())
        return [path for path in found if not folder or f"/{posixpath.dirname(path)}".casefold().endswith(f"/{folder}")]

    def holding(self, names: Iterable[str]) -> list[str]:
        """The folders that hold something of one of these names."""
        return sorted({posixpath.dirname(path) for name in names for path in self.ending(name)})

    def workspaces(self, package: str) -> list[str]:
        """The folders of the packages with this name, then of those with it as their unscoped name or their folder."""
        exact, loose = [], []
        for folder in filter(None, self.holding(["package.json"])):
            try:
                name = str(json.loads(read(self.root / folder / "package.json")).get("name", ""))
            except (ValueError, AttributeError):
                continue
            if package == name:
                exact.append(folder)
            elif joined("", package) in (name.rpartition("/")[2], folder, posixpath.basename(folder)):
                loose.append(folder)
        return exact + loose

    def may_lack(self, path: str) -> bool:
        """Whether a fresh clone would not have it anyway."""
        in_submodule = any(f"{path}/".startswith(f"{each}/") for each in self._submodules)
        return in_submodule or self.ignores.cover(path) or self.ignores.cover(f"{path}/")


def is_code(path: str) -> bool:
    """Whether it is source or configuration. Prose may go on naming what the code has dropped."""
    return not path.casefold().endswith(_PROSE)


def is_inside(path: str) -> bool:
    return not (path.startswith(("/", "~")) or ".." in path.split("/") or re.search(r"[\\:\0]", path))


def joined(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path


def stem(name: str) -> str:
    return name[:1] + name[1:].partition(".")[0]
