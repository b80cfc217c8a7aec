"""Reading a project's `.agents/memory/` against a store, for import, export and check: which memory each file is."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from attrs import Factory, define, evolve

from beacon_core.errors import BeaconError, describe
from beacon_core.memory import frontmatter, lessons
from beacon_core.memory.storage import team_folder, team_notes
from beacon_core.memory.storage.store import Store
from beacon_core.memory.storage.team_folder import FOLDER
from beacon_core.memory.team import lesson_files
from beacon_core.memory.team.lesson_files import TeamFile
from beacon_core.model.check import Problem
from beacon_core.model.memory import Candidate, Lesson, Memory, record_id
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
            folder.unreadable |= _possible_ids(root, name, scope)
    folder.skipped = set(skip.values())
    if not files:
        return folder
    past = _Past(store, scope)
    given = past.ids_for(files, folder.unreadable, folder.skipped)
    if twins := folder.skipped & {*given.values(), *(file.memory_id for file in files.values())}:
        fewer = {name: memory_id for name, memory_id in skip.items() if memory_id not in twins}
        return read(store, scope, root, redact, skip=fewer, contents=contents)
    for name, file in files.items():
        file = file if file.has_id else evolve(file, memory_id=given[name])
        if (first := folder.files.setdefault(file.memory_id, file)) is not file:
            advice = f"{first.path.relative_to(root / FOLDER)} has the same id; delete one file, or one `id` line"
            folder.problems.append(Problem(path=file.path, problem=advice))
        elif past.was_forgotten(file.memory_id, file):
            folder.forgotten.add(file.memory_id)
    return folder


def candidate_id(project_id: str, memory_id: str, lesson: Lesson, replaced: str) -> str:
    """With the candidate that it would replace, so that a file can go back to an earlier wording."""
    return record_id("candidate", project_id, memory_id, lesson.digest, replaced)


def retired_here(memory: Memory) -> bool:
    """Whether the person retired it, rather than following the deletion of its file."""
    return memory.withdrawn and memory.superseded_by == memory.candidate_id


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


def _possible_ids(root: Path, name: str, scope: Scope) -> set[str]:
    stated = team_folder.stated_ids(root / FOLDER / name)
    return {*stated, *team_folder.path_ids(name, scope), team_folder.stem_id(name), team_folder.ending_of(name)}


class _Past:
    """The ids that this store has already issued, which stay with their files."""

    def __init__(self, store: Store, scope: Scope) -> None:
        self._store, self._scope = store, scope
        self._forgotten = store.forgotten()
        self._here = team_notes.memory_ids(store, scope.ids) | team_notes.offered_ids(store, scope.ids)
        self._here |= team_notes.places(store, scope.ids).keys()
        self._anywhere = team_notes.places(store).keys()

    def ids_for(self, files: dict[str, TeamFile], unreadable: Collection[str], skipped: set[str]) -> dict[str, str]:
        """By name, for each file that states none."""
        given = {}
        namesakes: dict[str, dict[str, TeamFile]] = defaultdict(dict)
        for name, file in files.items():
            if not file.has_id:
                options = team_folder.path_ids(name, self._scope)
                given[name] = next((each for each in options if each in self._here), options[0])
                if given[name] not in self._here:
                    namesakes[team_folder.stem_id(name)][name] = file
        stated = skipped | {file.memory_id for file in files.values()}
        for stem_id, group in namesakes.items():
            if stem_id not in stated and (name := self._holder(stem_id, group, stem_id in unreadable)):
                given[name] = stem_id
        return given

    def was_forgotten(self, memory_id: str, file: TeamFile) -> bool:
        """In this project: another's file is not this person's to ignore or delete."""
        if memory_id not in self._forgotten:
            return False
        if not file.has_id and self._store.shared_digest(memory_id) not in ("", *file.digests):
            return False  # Only its name is that of the forgotten one.
        if memory_id in self._here or memory_id in self._anywhere:
            return memory_id in self._here
        # Beacon 0.1.0 noted no project. But it kept the ids of the candidates, which come from project and wording.
        return memory_id != team_folder.stem_id(file.path.name) or any(
            candidate_id(project_id, memory_id, lesson, replaced) in self._forgotten
            for project_id in self._scope.ids
            for lesson in {file.lesson, file.typed}
            for replaced in ("", *self._forgotten)
        )

    def _holder(self, stem_id: str, namesakes: dict[str, TeamFile], one_is_broken: bool) -> str:
        """Which of the files of one stem, if any, Beacon 0.1.0 gave that stem's id to."""
        if stem_id not in self._here:
            return next((name for name, file in namesakes.items() if self.was_forgotten(stem_id, file)), "")
        digest = self._store.shared_digest(stem_id)
        if unchanged := next((name for name, file in namesakes.items() if digest in file.digests), ""):
            return unchanged
        memory = self._store.get(Memory, stem_id)
        records: list[Memory | Candidate] = [memory] if memory else [*self._store.candidates_for(stem_id)]
        likeness = {
            name: max((lessons.likeness(file.lesson, each.lesson) for each in records), default=0.0)
            for name, file in namesakes.items()
        }
        closest = max(likeness, key=likeness.__getitem__)
        return "" if one_is_broken and likeness[closest] < lessons.NEAR_DUPLICATE else closest
