"""What a lesson cites in its repository, and whether that is still there."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from beacon_core.memory import tasks
from beacon_core.memory.mentions import mentions
from beacon_core.model.memory import Lesson, Reference
from beacon_core.system.working_tree import Ignores, read

MAX_REFERENCES = 40
_SEPARATOR = re.compile(rf"[,;]\s*(?=(?:path|{'|'.join(tasks.RUNNERS)}) |$)")


def cited(lesson: Lesson, root: Path | None, earlier: Iterable[Reference] = ()) -> tuple[Reference, ...]:
    """Those that exist under `root` now, and those of `earlier` that the text still cites."""
    earlier = tuple(earlier)

    def choose(options: list[Reference]) -> Reference | None:
        there = (each for each in options if root and exists(each, root) and not _ignored(each, root))
        return next(there, None) or next((each for each in options if each in earlier), None)

    found = (each for each in _chosen(lesson, root, earlier, choose) if listed(str(each)) == [str(each)])
    return tuple(dict.fromkeys(found))[:MAX_REFERENCES]


def mentioned(lesson: Lesson, root: Path, among: Sequence[Reference]) -> set[Reference]:
    """Those of `among` that the text cites, whether or not they exist."""
    return set(_chosen(lesson, root, among, lambda options: next((each for each in options if each in among), None)))


def stale_reason(references: Iterable[Reference], root: Path | None) -> str:
    gone = [_describe(each) for each in references if not exists(each, root)] if root else []
    return f"{', '.join(gone[:3])} no longer exist{'s' if len(gone) == 1 else ''}" if gone else ""


def exists(reference: Reference, root: Path) -> bool:
    relative = PurePosixPath(reference.name if reference.kind == "path" else reference.folder)
    if relative.is_absolute() or ".." in relative.parts or re.search(r"[\\:\0]", str(relative)):
        return False
    if reference.kind == "path":
        return bool(relative.parts) and os.path.exists(root / relative)  # noqa: PTH110 (Path.exists can raise)
    return reference.kind in tasks.RUNNERS and tasks.defined(reference.kind, root / relative).has(reference.name)


def listed(text: str) -> list[str]:
    """The references on one line. A comma separates two only before a kind, since a path may hold one."""
    return [each.strip() for each in _SEPARATOR.split(text) if each.strip()]


def parsed(text: str) -> Reference:
    """Raises `ValueError`. A path or a folder runs to the end, spaces included."""
    match text.strip().split(maxsplit=1):
        case ["path", name]:
            return Reference(kind="path", name=name)
        case [kind, rest] if kind in tasks.RUNNERS:
            name, *folder = rest.split(maxsplit=1)
            return Reference(kind=kind, name=name, folder="".join(folder))
    raise ValueError(f"each of `cites` must be `path FILE`, or one of {', '.join(tasks.RUNNERS)} and then a name")


def _chosen(
    lesson: Lesson,
    root: Path | None,
    earlier: Sequence[Reference],
    choose: Callable[[list[Reference]], Reference | None],
) -> Iterator[Reference]:
    @cache
    def folders_of(package: str) -> list[str]:
        # A package that has gone can no longer be found by its name.
        return (workspaces(package, root) if root else []) or [each.folder for each in earlier if each.folder]

    text = "\n".join((lesson.title, lesson.applicability, lesson.body))
    for mention in mentions(text.replace(f"{root}/", "") if root else text, folders_of):
        for options in mention:
            if not (reference := choose(options)):
                break
            yield reference


def workspaces(package: str, root: Path) -> list[str]:
    """The folders of the packages with this name, then of those with it as their unscoped name or their folder."""
    exact, loose = [], []
    level = [root]
    for _ in range(3):
        level = [each for folder in level for each in folder.glob("[!.]*/") if each.name != "node_modules"]
        for folder in level:
            try:
                name = str(json.loads(read(folder / "package.json")).get("name", ""))
            except (ValueError, AttributeError):
                continue
            relative = folder.relative_to(root).as_posix()
            if package == name:
                exact.append(relative)
            elif package.removeprefix("./").rstrip("/") in (name.rpartition("/")[2], relative, folder.name):
                loose.append(relative)
    return sorted(exact) + sorted(loose)


def _describe(reference: Reference) -> str:
    noun = f"the {runner.noun} " if (runner := tasks.RUNNERS.get(reference.kind)) else ""
    return f"{noun}{reference.name}" + (reference.folder and f" in {reference.folder}")


def _ignored(reference: Reference, root: Path) -> bool:
    """An ignored file, such as `.env` or build output, is missing from every fresh clone, which means nothing."""
    if reference.kind != "path":
        return False
    ending = "/" if (root / reference.name).is_dir() else ""
    return PurePosixPath(reference.name).parts[0] == ".git" or Ignores(root).cover(reference.name + ending)
