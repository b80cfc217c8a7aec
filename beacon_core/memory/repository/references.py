"""The stored notes of what a lesson cited when it was approved, by which recall sees that it is stale."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from beacon_core.memory.repository import tasks
from beacon_core.model.memory import Reference

_SEPARATOR = re.compile(rf"[,;]\s*(?=(?:path|{'|'.join(tasks.RUNNERS)}) |$)")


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


def _describe(reference: Reference) -> str:
    noun = f"the {runner.noun} " if (runner := tasks.RUNNERS.get(reference.kind)) else ""
    return f"{noun}{reference.name}" + (reference.folder and f" in {reference.folder}")
