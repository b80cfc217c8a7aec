"""What a lesson cites in its repository, and whether that is still there."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from beacon_core.model.memory import Lesson, Reference

MAX_REFERENCES = 40
_PATH = re.compile(r"(?<![\w./~@:$-])(?:\./)?((?:[\w.@+-]+/)+[\w.@+-]*|[\w.@+-]*\.[A-Za-z]\w*|[A-Z]\w*file)")
_MAKE = re.compile(r"\bmake((?: +-C +[\w./-]+| +-\w+| +\w+=\S+)*) +([\w][\w./-]*)")
_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun)(?: +(?:run|run-script))? +(\w[\w:.-]*)")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def cited(lesson: Lesson, root: Path | None, earlier: Iterable[Reference] = ()) -> tuple[Reference, ...]:
    """Those that exist under `root` now, and those of `earlier` that the text still cites."""
    text = "\n".join((lesson.title, lesson.applicability, lesson.body))
    found = [each for each in earlier if each.name in text]
    if root:
        text = text.replace(f"{root}/", "")
        folders = ["", *(each.strip("/") for each in re.findall(r"\b(?:cd|from|in) +`?([\w./-]+)", text))]
        for options in _mentions(text, folders):
            found += [each for each in options if exists(each, root) and not _ignored(each, root)][:1]
    return tuple(dict.fromkeys(found))[:MAX_REFERENCES]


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


def parsed(text: str) -> Reference:
    """Raises `ValueError`."""
    match text.split():
        case ["path" | "make" | "script" as kind, name, *folder] if len(folder) < 2:
            return Reference(kind=kind, name=name, folder="".join(folder))
    raise ValueError("each of `cites` must be `path FILE`, `make TARGET` or `script NAME`")


def _mentions(text: str, folders: list[str]) -> Iterator[list[Reference]]:
    """For each mention, what it could mean, likeliest first."""
    for path in _PATH.findall(text):
        yield [Reference(kind="path", name=path.rstrip("./"))]
    for flags, target in _MAKE.findall(text):
        places = re.findall(r"-C +(\S+)", flags) or folders
        yield [Reference(kind="make", name=target.rstrip("."), folder=each) for each in places]
    for script in _SCRIPT.findall(text):
        yield [Reference(kind="script", name=script.rstrip(".:"), folder=each) for each in folders]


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
