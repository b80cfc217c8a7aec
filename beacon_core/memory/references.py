"""What a lesson cites in its repository, and whether that is still there."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from beacon_core.memory.mentions import mentions
from beacon_core.model.memory import Lesson, Reference

MAX_REFERENCES = 40
_SEPARATOR = re.compile(r"[,;]\s*(?=(?:path|make|script) |$)")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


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
    if reference.kind == "make":
        return reference.name in _targets(root / relative)
    try:
        return reference.name in json.loads(_read(root / relative / "package.json"))["scripts"]
    except (ValueError, LookupError, TypeError):
        return False


def listed(text: str) -> list[str]:
    """The references on one line. A comma separates two only before a kind, since a path may hold one."""
    return [each.strip() for each in _SEPARATOR.split(text) if each.strip()]


def parsed(text: str) -> Reference:
    """Raises `ValueError`. A path or a folder runs to the end, spaces included."""
    match text.strip().split(maxsplit=1):
        case ["path", name]:
            return Reference(kind="path", name=name)
        case ["make" | "script" as kind, rest]:
            name, *folder = rest.split(maxsplit=1)
            return Reference(kind=kind, name=name, folder="".join(folder))
    raise ValueError("each of `cites` must be `path FILE`, `make TARGET` or `script NAME`")


def _chosen(
    lesson: Lesson,
    root: Path | None,
    earlier: Sequence[Reference],
    choose: Callable[[list[Reference]], Reference | None],
) -> Iterator[Reference]:
    @cache
    def folders_of(package: str) -> list[str]:
        # A package that has gone can no longer be found by its name.
        return (_workspaces(package, root) if root else []) or [each.folder for each in earlier if each.folder]

    text = "\n".join((lesson.title, lesson.applicability, lesson.body))
    for mention in mentions(text.replace(f"{root}/", "") if root else text, folders_of):
        for options in mention:
            if not (reference := choose(options)):
                break
            yield reference


def _workspaces(package: str, root: Path) -> list[str]:
    """The folders of the packages with this name, then of those with it as their unscoped name or their folder."""
    exact, loose = [], []
    level = [root]
    for _ in range(3):
        level = [each for folder in level for each in folder.glob("[!.]*/") if each.name != "node_modules"]
        for folder in level:
            try:
                name = str(json.loads(_read(folder / "package.json")).get("name", ""))
            except (ValueError, AttributeError):
                continue
            relative = folder.relative_to(root).as_posix()
            if package == name:
                exact.append(relative)
            elif package.removeprefix("./").rstrip("/") in (name.rpartition("/")[2], relative, folder.name):
                loose.append(relative)
    return sorted(exact) + sorted(loose)


def _describe(reference: Reference) -> str:
    noun = {"path": "", "make": "the make target ", "script": "the package script "}[reference.kind]
    return f"{noun}{reference.name}" + (reference.folder and f" in {reference.folder}")


def _ignored(reference: Reference, root: Path) -> bool:
    """An ignored file, such as `.env` or build output, is missing from every fresh clone, which means nothing."""
    from pathspec import GitIgnoreSpec

    if reference.kind != "path":
        return False
    path = PurePosixPath(reference.name)
    ending = "/" if (root / path).is_dir() else ""
    return path.parts[0] == ".git" or any(
        GitIgnoreSpec.from_lines(_read(root / folder / ".gitignore").split("\n")).match_file(
            f"{path.relative_to(folder)}{ending}"
        )
        for folder in path.parents
    )


def _targets(folder: Path) -> set[str]:
    text = next(filter(None, (_read(folder / name) for name in _MAKEFILES)), "")
    for included in " ".join(re.findall(r"^-?include +(.*)", text, re.MULTILINE)).split()[:20]:
        if re.fullmatch(r"\w[\w./*-]*", included) and ".." not in included and "**" not in included:
            text += "".join(f"\n{_read(path)}" for path in folder.glob(included))
    return {
        name for names in re.findall(r"^([^\s:=#][^:=#\n]*)::?(?![=:])", text, re.MULTILINE) for name in names.split()
    }


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except OSError:
        return ""
