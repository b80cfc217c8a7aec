"""Reading a project's `.agents/memory/` against a store, for import, export and check: which memory each file is."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from attrs import Factory, define, evolve

from beacon_core.errors import BeaconError, describe
from beacon_core.memory import frontmatter
from beacon_core.memory.storage import team_folder, team_notes
from beacon_core.memory.storage.store import Store
from beacon_core.memory.storage.team_folder import FOLDER
from beacon_core.memory.team import lesson_files
from beacon_core.memory.team.lesson_files import TeamFile
from beacon_core.model.check import Problem
from beacon_core.model.memory import Lesson, Memory, record_id
from beacon_core.system import atomic
from beacon_core.traces.projects import Scope


@define
class Folder:
    files: dict[str, TeamFile] = Factory(dict)
    """The readable ones, by memory id."""
    skipped: set[str] = Factory(set)
    """The ids of those that the caller had no need to read."""
    forgotten: set[str] = Factory(set)
    """The ids among those whose lesson was forgotten in this project."""
    problems: list[Problem] = Factory(list)
    unreadable: set[str] = Factory(set)
    """The ids, and the endings of names, that the other files may have."""
    fully_listed: bool = True

    def lacks(self, memory_id: str) -> bool:
        """Whether it surely has no file for this memory. A broken file is not a deleted one."""
        may_be_broken = {memory_id, team_folder.ending(memory_id)} & self.unreadable
        return self.fully_listed and memory_id not in self.files and memory_id not in self.skipped and not may_be_broken


def read(
    store: Store,
    scope: Scope,
    root: Path,
    redact: Callable[[str], str],
    *,
    skip: Mapping[str, str] = {},
    contents: Mapping[str, bytes] | None = None,
) -> Folder:
    """Parse the working tree's files, or else `contents`. `skip` gives the ids of files not to parse, by name."""
    folder, files = _parse_files(store, scope, root, redact, skip, contents)
    folder.skipped = set(skip.values())
    if not files:
        return folder
    issued = _IssuedIds(store, scope)
    named = [file if file.has_id else evolve(file, memory_id=issued.id_for(name)) for name, file in files.items()]
    if twins := folder.skipped & {file.memory_id for file in named}:
        fewer = {name: memory_id for name, memory_id in skip.items() if memory_id not in twins}
        return read(store, scope, root, redact, skip=fewer, contents=contents)
    for file in named:
        if (first := folder.files.setdefault(file.memory_id, file)) is not file:
            advice = f"{first.path.relative_to(root / FOLDER)} has the same id; delete one file, or one `id` line"
            folder.problems.append(Problem(path=file.path, problem=advice))
        elif issued.was_forgotten(file):
            folder.forgotten.add(file.memory_id)
    return folder


def candidate_id(project_id: str, memory_id: str, lesson: Lesson, replaced: str) -> str:
    """Return an imported candidate's id. It includes the one replaced, so that a file can go back to a wording."""
    return record_id("candidate", project_id, memory_id, lesson.digest, replaced)


def retired_here(memory: Memory) -> bool:
    """Whether the person retired it, rather than following the deletion of its file."""
    return memory.withdrawn and memory.superseded_by == memory.candidate_id


def _parse_files(
    store: Store,
    scope: Scope,
    root: Path,
    redact: Callable[[str], str],
    skip: Collection[str],
    contents: Mapping[str, bytes] | None,
) -> tuple[Folder, dict[str, TeamFile]]:
    """Return a folder that holds only the problems, and the readable files by name."""
    unlistable: list[OSError] = []
    names = team_folder.names(root, unlistable.append) if contents is None else list(contents)
    folder = Folder(fully_listed=not unlistable)
    for failure in unlistable:
        path = Path(team_folder.printable(failure.filename))
        folder.problems.append(Problem(path=path, problem=f"{failure.strerror}; make it a folder that you can read"))
    files: dict[str, TeamFile] = {}
    for name in (each for each in names if each not in skip):
        try:
            files[name] = _read(root, name, redact, contents)
        except (BeaconError, OSError) as error:
            folder.problems.append(Problem(path=root / FOLDER / team_folder.printable(name), problem=describe(error)))
            folder.unreadable |= team_folder.stated_ids(root / FOLDER / name)
            folder.unreadable |= {
                team_folder.ending_of(name),
                *team_folder.path_ids(name, scope, team_notes.former_ids(store)),
            }
    return folder, files


def _read(root: Path, name: str, redact: Callable[[str], str], contents: Mapping[str, bytes] | None) -> TeamFile:
    if not team_folder.is_utf8(name):
        raise BeaconError("its name is not UTF-8; rename it")
    if contents is not None:
        return lesson_files.parse(root, name, contents[name], redact)
    path = root / FOLDER / name
    if path.is_symlink():
        atomic.inside(root, path)
    if not path.is_file():
        raise BeaconError("it is not a regular file, or a link to one; remove it")
    return lesson_files.parse(root, name, frontmatter.load(path), redact)


class _IssuedIds:
    """The ids that this store has already issued, which stay with their files."""

    def __init__(self, store: Store, scope: Scope) -> None:
        self._store, self._scope = store, scope
        self._forgotten = store.forgotten()
        self._former = team_notes.former_ids(store)
        self._here = team_notes.memory_ids(store, scope.ids) | team_notes.offered_ids(store, scope.ids)
        self._here |= team_notes.places(store, scope.ids).keys()

    def id_for(self, name: str) -> str:
        """Return the id of a file that states none."""
        options = team_folder.path_ids(name, self._scope, self._former)
        return next((each for each in options if each in self._here), options[0])

    def was_forgotten(self, file: TeamFile) -> bool:
        """Whether its lesson was forgotten in this project. Another's file is not this person's to ignore or delete."""
        if file.memory_id not in self._forgotten:
            return False
        if not file.has_id and self._store.shared_digest(file.memory_id) not in ("", *file.digests):
            return False  # Only its name is that of the forgotten one.
        return file.memory_id in self._here
