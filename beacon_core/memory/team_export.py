"""Writing a project's lessons to `.agents/memory/`. A file that is there changes only where the memory has."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from attrs import Factory, define, frozen

from beacon_core.errors import BeaconError, describe
from beacon_core.memory import lessons, noting, team, team_files, team_folder, team_notes
from beacon_core.memory.frontmatter import Value
from beacon_core.memory.review import Reviewer
from beacon_core.memory.sharing import scrubber, shareable
from beacon_core.memory.skills import slug_of
from beacon_core.memory.team_files import Problem, TeamFile
from beacon_core.model.memory import Candidate, Lesson, Memory, Reference
from beacon_core.model.visible import visible
from beacon_core.system import atomic
from beacon_core.text.redaction import MARKER
from beacon_core.traces.projects import Scope


@frozen(kw_only=True)
class Consent:
    force: bool = False
    """To undo changes that were not imported, deletions included."""
    redact: bool = False
    """To write redactions into files that other people wrote."""


@define
class Exported:
    written: list[Path] = Factory(list)
    removed: list[Path] = Factory(list)
    unchanged: int = 0
    left_out: list[Memory] = Factory(list)
    """Those that were shared, and whose file has since been deleted."""
    warnings: list[Problem] = Factory(list)
    problems: list[Problem] = Factory(list)


def export(reviewer: Reviewer, scope: Scope, root: Path, outbound: Callable[[str], str], consent: Consent) -> Exported:
    return _Export(reviewer, scope, root, outbound, consent).run()


class _Export:
    def __init__(
        self, reviewer: Reviewer, scope: Scope, root: Path, outbound: Callable[[str], str], consent: Consent
    ) -> None:
        self._store, self._home = reviewer.store, reviewer.home
        self._scope, self._root, self._outbound, self._consent = scope, root, outbound, consent
        self._folder = team.read(self._store, scope, root, reviewer.redact)
        self._noted = team_notes.digests(self._store)
        self._agreed: dict[str, str] = {}
        """The digest of each file that now says what its memory does."""
        self._tidied: set[Path] = set()
        self._result = Exported(problems=self._folder.problems)

    def run(self) -> Exported:
        try:
            for memory in reversed(self._store.all(Memory, self._scope.ids)):
                self._share(memory)
            for memory_id in sorted(self._folder.forgotten):
                self._remove(self._folder.files[memory_id])
        finally:
            self._take_notes()
        return self._result

    def _share(self, memory: Memory) -> None:
        file = self._folder.files.get(memory.id)
        try:
            if file and memory.withdrawn:
                self._warn(file.path, memory, "you retired this lesson, and its file is back; import offers it again")
            elif file:
                self._update(file, memory)
            elif memory.superseded_by or not self._folder.lacks(memory.id):
                return
            elif memory.id in self._noted and not self._consent.force:
                self._result.left_out.append(memory)
            else:
                self._create(memory)
        except BeaconError as error:
            path = file.path if file else self._root / team_folder.FOLDER
            self._result.problems.append(Problem(path=path, memory_id=memory.id, problem=describe(error)))

    def _create(self, memory: Memory) -> None:
        shared = shareable(memory, self._outbound, self._home)
        name = slug_of(shared.lesson.title, "").removeprefix("beacon-").rstrip("-") + team_folder.ending(memory.id)
        if os.path.lexists(path := self._root / team_folder.FOLDER / name):
            raise BeaconError(f"{name} holds another lesson than {memory.id}; rename it, or give it that `id`")
        # It replaces nothing and can be written again, and waiting for the disk would be most of a large export.
        self._write(path, team_files.render(shared), durable=False)
        self._wrote(path, memory, shared.lesson, lessons.differences(memory.lesson, shared.lesson))

    def _update(self, file: TeamFile, memory: Memory) -> None:
        shared = shareable(memory, self._outbound, self._home)
        noted = self._noted.get(memory.id, "")
        edited = file.digests.isdisjoint((noted, memory.lesson.digest, shared.lesson.digest))
        if (edited or (file.superseded_by and not memory.superseded_by)) and not self._consent.force:
            raise BeaconError(
                "it has changes that are not in your memory; run `beacon memory import`, or export with --force"
            )
        may_redact = self._consent.redact or self._is_own(file, memory)
        fields = (
            _fields_to_clean(file, shared.lesson) if may_redact else self._edited_fields(file, memory, shared.lesson)
        )
        keys = self._keys_to_write(file, shared)
        if fields or keys:
            text = team_files.amended(file, shared.lesson, fields, keys)
            target = file.path.resolve()
            mode = stat.S_IMODE(target.stat().st_mode)
            self._write(target, visible(text) if may_redact and file.alterations else text, mode)
            hidden = {*lessons.differences(memory.lesson, shared.lesson), *lessons.differences(file.typed, file.lesson)}
            written = lessons.merged(file.lesson, shared.lesson, fields)
            self._wrote(file.path, memory, written, [name for name in fields if name in hidden])
        else:
            self._result.unchanged += 1
            self._agreed[memory.id] = noted if noted in file.digests else file.lesson.digest

    def _edited_fields(self, file: TeamFile, memory: Memory, shared: Lesson) -> list[str]:
        """Of somebody else's file. A field that differs only by what a redaction hides has not been edited."""
        pairs = {(theirs, ours) for theirs in (file.typed, file.lesson) for ours in (memory.lesson, shared)}
        differing = [lessons.differences(*pair) for pair in pairs]
        fields = _with_heading(file, [name for name in differing[0] if all(name in each for each in differing)])
        if spoilt := [name for name in fields if self._would_redact(name, file, memory, shared)]:
            raise BeaconError(
                f"writing your wording would redact part of its {' and '.join(spoilt)}; "
                "make the change in the file, or export with --redact"
            )
        if file.alterations and not fields:
            advice = f"left as its author wrote it, though Beacon's copy differs ({'; '.join(file.alterations)})"
            self._warn(file.path, memory, f"{advice}; export with --redact to change the file too")
        return fields

    def _is_own(self, file: TeamFile, memory: Memory) -> bool:
        """Whether every word in the file is one that was approved here and then exported."""
        if file.typed.digest == memory.lesson.digest and not file.alterations:
            return False  # If export had taken out an address or a path, somebody has put it back.
        if file.typed.digest not in (memory.lesson.digest, self._noted.get(memory.id)):
            return False
        candidate = self._store.get(Candidate, memory.candidate_id)
        return candidate is not None and not candidate.shared_id

    def _would_redact(self, field: str, file: TeamFile, memory: Memory, shared: Lesson) -> bool:
        typed, stored, new = (lessons.texts(each)[field] for each in (file.typed, memory.lesson, shared))
        holds_private_text = scrubber(memory, self._outbound, self._home)(typed) != typed
        return holds_private_text and (new.count(MARKER) > typed.count(MARKER) or new != stored)

    def _keys_to_write(self, file: TeamFile, shared: Memory) -> dict[str, Value]:
        keys: dict[str, Value] = {} if file.has_id else {"id": shared.id}
        if bool(file.superseded_by) != bool(shared.superseded_by):
            keys["superseded_by"] = shared.superseded_by
        # A cite that was redacted as it was read cannot be written back.
        if not any(MARKER in str(each) for each in file.references):
            cites = self._merged_cites(file, shared)
            if set(cites) != set(file.references) or (cites and not file.has_id):
                keys["cites"] = [str(each) for each in cites]
        return keys

    def _merged_cites(self, file: TeamFile, memory: Memory) -> list[Reference]:
        """A cite leaves the file with the words that it came from. One that no wording had was added by hand."""
        if set(file.references) == set(memory.references):
            return list(file.references)
        wordings = {file.lesson, *(each.lesson for each in self._store.history(memory.candidate_id) if each.lesson)}
        derived = {each for lesson in wordings for each in noting.mentioned(lesson, self._root, file.references)}
        dropped = derived - {*memory.references, *noting.cited(memory.lesson, self._root, file.references)}
        return [each for each in dict.fromkeys((*file.references, *memory.references)) if each not in dropped]

    def _remove(self, file: TeamFile) -> None:
        # Beacon 0.1.0 kept no digest of a forgotten lesson.
        if self._consent.force or self._noted.get(file.memory_id) in (None, *file.digests):
            file.path.unlink()
            self._result.removed.append(file.path)
        else:
            advice = (
                "you forgot this lesson, but its file has changes that you never had; export with --force to delete it"
            )
            self._result.problems.append(Problem(path=file.path, memory_id=file.memory_id, problem=advice))

    def _write(self, path: Path, text: str, mode: int = 0o644, *, durable: bool = True) -> None:
        atomic.write_file(path, text, mode, durable=durable, tidy=path.parent not in self._tidied)
        self._tidied.add(path.parent)

    def _wrote(self, path: Path, memory: Memory, written: Lesson, hidden: list[str]) -> None:
        self._result.written.append(path)
        self._agreed[memory.id] = written.digest
        if hidden:
            advice = f"redaction changed its {' and '.join(hidden)} on the way out; read the file before you commit it"
            self._warn(path, memory, advice)

    def _warn(self, path: Path, memory: Memory, advice: str) -> None:
        self._result.warnings.append(Problem(path=path, memory_id=memory.id, problem=advice))

    def _take_notes(self) -> None:
        """In one transaction, and none if nothing has changed. Notes lost to a crash are taken by the next run."""
        place, places = team_notes.place_of(self._scope.project), team_notes.places(self._store, self._scope.ids)
        digests = {name: digest for name, digest in self._agreed.items() if self._noted.get(name) != digest}
        seen = {name: place for name in self._agreed if places.get(name) != place}
        if digests or seen:
            with self._store.transaction():
                for memory_id, digest in digests.items():
                    self._store.note_shared(memory_id, digest)
                team_notes.note_places(self._store, self._scope.project.id, seen)


def _fields_to_clean(file: TeamFile, shared: Lesson) -> list[str]:
    """All of them if it was altered as it was read, since invisible text shows in no comparison."""
    return (
        list(lessons.texts(shared))
        if file.alterations
        else _with_heading(file, lessons.differences(file.typed, shared))
    )


def _with_heading(file: TeamFile, fields: list[str]) -> list[str]:
    """A title that is the body's first line cannot be written without the body, nor the body without it."""
    if file.title_is_heading and {"title", "body"} & set(fields):
        return list(dict.fromkeys((*fields, "title", "body")))
    return fields
