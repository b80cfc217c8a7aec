"""Noting which of the paths and tasks that a lesson cites exist, as the `Reference`s that are stored with it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from beacon_core.memory.repository import references
from beacon_core.memory.repository.absence import Lookup, lesson_text
from beacon_core.memory.repository.citations import Citation, CitedCommand, CitedPath, citations, guesses
from beacon_core.memory.repository.contents import Repository, joined
from beacon_core.memory.repository.invocations import Invocation
from beacon_core.memory.repository.passages import passages
from beacon_core.model.memory import Lesson, Reference

MAX_REFERENCES = 40


def cited(
    lesson: Lesson, root: Path | None, earlier: Iterable[Reference] = (), at: Callable[[Path], Repository] = Repository
) -> tuple[Reference, ...]:
    """Return those that exist under `root` now, and those of `earlier` that the text still cites."""
    earlier, repository = tuple(earlier), at(root) if root else None

    def choose(options: Sequence[Reference]) -> Reference | None:
        there = (each for each in options if repository and _is_tracked(each, repository))
        return next(there, None) or next((each for each in options if each in earlier), None)

    # Prose may follow a command, so a name counts only if those before it did.
    found = (each for names in _meanings(lesson, repository, earlier) for each in takewhile(bool, map(choose, names)))
    storable = (each for each in found if each and references.listed(str(each)) == [str(each)])
    return tuple(dict.fromkeys(storable))[:MAX_REFERENCES]


def mentioned(lesson: Lesson, root: Path, among: Sequence[Reference]) -> set[Reference]:
    """Return those of `among` that the text cites, whether or not they exist."""
    meant = _meanings(lesson, Repository(root), among)
    return {each for names in meant for options in names for each in options} & set(among)


def _meanings(
    lesson: Lesson, repository: Repository | None, earlier: Sequence[Reference]
) -> Iterator[list[list[Reference]]]:
    """Yield, for each name of each citation, what it could mean, the likeliest first."""
    text = lesson_text(lesson)
    read = list(passages(text.replace(f"{repository.root}/", "") if repository else text))
    sure = list(citations(read))
    placed = {each.subject for each in sure if each.folder}
    guessed = [each for passage in read for each in guesses(passage) if each.subject not in placed]
    for each in sorted([*sure, *guessed], key=lambda each: (not isinstance(each, CitedPath), each.line)):
        if isinstance(each, CitedPath) and not (each.form == "run" and each.subject.endswith("/")):  # Not a `cd`.
            paths = (joined(folder, each.subject) for folder in _folders(each))
            yield [[Reference(kind="path", name=path) for path in paths if path]]
        elif isinstance(each, CitedCommand) and (asked := each.invocation):
            # A package or a folder that has gone can no longer be found, so the earlier ones are tried too.
            folders = [*_task_folders(each, asked, repository, text), *(old.folder for old in earlier)]
            yield [[Reference(kind=asked.kind, name=name, folder=at) for at in folders] for name in asked.names]


def _task_folders(cited: CitedCommand, asked: Invocation, repository: Repository | None, text: str) -> list[str]:
    """Return where a task may be defined, first the folders that the command or the text names."""
    folders = (repository and Lookup(repository).task_folders(cited, asked)) or []
    return sorted(folders, key=lambda folder: (not folder and bool(asked.folder), folder not in text))


def _folders(cited: Citation) -> Iterable[str]:
    return dict.fromkeys((cited.folder, "", *cited.near))


def _is_tracked(reference: Reference, repository: Repository) -> bool:
    """Whether it exists and a fresh clone would have it too, unlike `.env` or build output."""
    if not references.exists(reference, repository.root):
        return False
    return reference.kind != "path" or not (
        f"{reference.name}/".startswith(".git/") or repository.may_lack(reference.name)
    )
