"""Writing a project's lessons to `.agents/memory/`. A file that is there changes only where the memory has."""

import hashlib
import os
import stat
from collections.abc import Collection
from pathlib import Path

from attrs import Factory, define, evolve, frozen

from beacon_core.errors import BeaconError, describe
from beacon_core.memory import lessons
from beacon_core.memory.frontmatter import Value
from beacon_core.memory.repository import noting
from beacon_core.memory.review import Reviewer
from beacon_core.memory.sharing import refuse_if_altered, scrubber, shareable
from beacon_core.memory.skills import slug_of
from beacon_core.memory.storage import team_folder, team_notes
from beacon_core.memory.storage.team_notes import RETIREMENT, FileNote
from beacon_core.memory.team import lesson_files, reading
from beacon_core.memory.team.lesson_files import TeamFile
from beacon_core.model.check import Problem
from beacon_core.model.memory import Candidate, Lesson, Memory, Reference
from beacon_core.model.visible import visible
from beacon_core.system import atomic
from beacon_core.text.redaction import MARKER, Redaction
from beacon_core.traces.projects import Scope
from beacon_core.version import __version__

_REMOVED = FileNote("removed", RETIREMENT)
"""For the file of a lesson that was retired here, which is written again if that is undone."""


@frozen(kw_only=True)
class Consent:
    force: bool = False
    """To undo changes that were not imported, deletions included."""
    redact: bool = False
    """To write words other than those approved, and to redact files that other people wrote."""


@define
class Exported:
    written: list[Path] = Factory(list)
    removed: list[Path] = Factory(list)
    texts: dict[str, tuple[Path, str | None]] = Factory(dict)
    """By memory id: each of those files with its new text, or None if it is removed."""
    unchanged: int = 0
    left_out: list[Memory] = Factory(list)
    """Those that were shared, and whose file has since been deleted."""
    warnings: list[Problem] = Factory(list)
    problems: list[Problem] = Factory(list)


def export(
    reviewer: Reviewer,
    scope: Scope,
    root: Path,
    outbound: Redaction,
    consent: Consent,
    *,
    only: Collection[str] | None = None,
    write: bool = True,
) -> Exported:
    """Bring the files of all memories, or `only` those ids, up to date. Without `write`, just say what would change."""
    return _Export(reviewer, scope, root, outbound, consent, write).run(only)


class _Export:
    def __init__(
        self, reviewer: Reviewer, scope: Scope, root: Path, outbound: Redaction, consent: Consent, write: bool
    ) -> None:
        self._store, self._home, self._writes = reviewer.store, reviewer.home, write
        self._redact = reviewer.redact
        self._scope, self._root, self._outbound, self._consent = scope, root, outbound, consent
        self._noted, self._file_notes = team_notes.digests(self._store), team_notes.file_notes(self._store)
        self._seals = self._todays_seals()
        self._folder = reading.read(self._store, scope, root, reviewer.redact, skip=self._settled())
        self._agreed: dict[str, str] = {}
        """The digest of each file that now says what its memory does."""
        self._new_notes: dict[str, FileNote] = {}
        self._tidied: set[Path] = set()
        self._result = Exported(problems=self._folder.problems)

    def _todays_seals(self) -> dict[str, str]:
        """Return, by memory id and oldest first, a hash of all that decides what is done to a file, but the file."""
        place = team_notes.place_of(self._scope.project)
        setting = f"{__version__} {sorted(self._outbound.versions)} {self._home!r} {place}".encode()
        return {
            name: hashlib.sha256(setting + record).hexdigest()[:16]
            for name, record in team_notes.records(self._store, self._scope.ids)
        }

    def _settled(self) -> dict[str, str]:
        """Return the id of each file, by name, to which an earlier export would have had nothing to do."""
        if self._consent.force or self._consent.redact:
            return {}
        sealed = {
            note.fingerprint: name for name, note in self._file_notes.items() if note.seal == self._seals.get(name)
        }
        ids = (
            (name, sealed.get(team_folder.fingerprint_on_disk(self._root, name)))
            for name in team_folder.names(self._root)
        )
        return {name: memory_id for name, memory_id in ids if memory_id}

    def run(self, only: Collection[str] | None) -> Exported:
        try:
            for memory_id in (*self._seals, *sorted(self._folder.forgotten)):
                if only is not None and memory_id not in only:
                    continue
                if memory_id in self._folder.skipped:
                    self._result.unchanged += 1
                elif memory_id in self._folder.forgotten:
                    self._remove(self._folder.files[memory_id], "forgot")
                elif memory := self._store.get(Memory, memory_id):
                    self._share(memory)
        finally:
            if self._writes:
                self._take_notes()
        return self._result

    def _share(self, memory: Memory) -> None:
        file = self._folder.files.get(memory.id)
        try:
            if reading.retired_here(memory):
                if self._remove(file, "retired") if file else memory.id in self._noted:
                    self._new_notes[memory.id] = _REMOVED
            elif file and memory.withdrawn:
                self._warn(file.path, memory, "this lesson is out of use here, and has a file; import offers it again")
            elif file:
                self._update(file, memory)
            elif memory.superseded_by or not self._folder.lacks(memory.id):
                return
            elif memory.id in self._noted and self._file_notes.get(memory.id) != _REMOVED and not self._consent.force:
                self._result.left_out.append(memory)
            else:
                self._create(memory)
        except BeaconError as error:
            path = file.path if file else self._root / team_folder.FOLDER
            self._result.problems.append(Problem(path=path, memory_id=memory.id, problem=describe(error)))

    def _create(self, memory: Memory) -> None:
        shared = shareable(memory, self._outbound, self._home)
        if not self._consent.redact:
            refuse_if_altered(memory, shared, self._redact)
        name = slug_of(shared.lesson.title, "").removeprefix("beacon-").rstrip("-") + team_folder.ending(memory.id)
        if os.path.lexists(path := self._root / team_folder.FOLDER / name):
            raise BeaconError(f"{name} holds another lesson than {memory.id}; rename it, or give it that `id`")
        text = lesson_files.render(shared)
        lesson_files.refuse_unless_it_reads_back(text, shared.lesson, lessons.texts(shared.lesson))
        self._write(memory, path, text, None)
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
            if not self._consent.redact:
                outgoing = lessons.merged(lessons.redacted(memory.lesson, self._redact), shared.lesson, fields)
                refuse_if_altered(memory, evolve(shared, lesson=outgoing), self._redact)
            text = lesson_files.amended(file, shared.lesson, fields, keys)
            lesson_files.refuse_unless_it_reads_back(text, shared.lesson, fields)
            self._write(memory, file.path, visible(text) if may_redact and file.alterations else text, file)
            hidden = {*lessons.differences(memory.lesson, shared.lesson), *lessons.differences(file.typed, file.lesson)}
            written = lessons.merged(file.lesson, shared.lesson, fields)
            self._wrote(file.path, memory, written, [name for name in fields if name in hidden])
        else:
            self._result.unchanged += 1
            self._agreed[memory.id] = noted if noted in file.digests else file.lesson.digest
            self._note(memory, file.fingerprint, settled=not file.alterations)

    def _edited_fields(self, file: TeamFile, memory: Memory, shared: Lesson) -> list[str]:
        """Return the fields in which memory differs from somebody else's file by more than redaction."""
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
        """Return the file's cites and the memory's, less those whose words have gone. One added by hand stays."""
        if set(file.references) == set(memory.references):
            return list(file.references)
        wordings = {file.lesson, *(each.lesson for each in self._store.history(memory.candidate_id) if each.lesson)}
        derived = {each for lesson in wordings for each in noting.mentioned(lesson, self._root, file.references)}
        dropped = derived - {*memory.references, *noting.cited(memory.lesson, self._root, file.references)}
        return [each for each in dict.fromkeys((*file.references, *memory.references)) if each not in dropped]

    def _remove(self, file: TeamFile, verb: str) -> bool:
        """Return whether the file of a lesson that the person forgot or retired could be deleted."""
        # Beacon 0.1.0 kept no digest of a forgotten lesson.
        if not self._consent.force and self._noted.get(file.memory_id) not in (None, *file.digests):
            advice = (
                f"you {verb} this lesson, but its file has changes that you never had; export with --force to delete it"
            )
            self._result.problems.append(Problem(path=file.path, memory_id=file.memory_id, problem=advice))
            return False
        if self._writes:
            file.path.unlink()
        self._result.removed.append(file.path)
        self._result.texts[file.memory_id] = file.path, None
        return True

    def _write(self, memory: Memory, path: Path, text: str, earlier: TeamFile | None) -> None:
        self._result.texts[memory.id] = path, text
        if not self._writes:
            return
        target = path.resolve() if earlier else path
        mode = stat.S_IMODE(target.stat().st_mode) if earlier else 0o644
        # A new file can be written again, and waiting for the disk would be most of a large export.
        atomic.write_file(target, text, mode, durable=bool(earlier), tidy=target.parent not in self._tidied)
        self._tidied.add(target.parent)

    def _wrote(self, path: Path, memory: Memory, written: Lesson, hidden: list[str]) -> None:
        self._result.written.append(path)
        self._agreed[memory.id] = written.digest
        name, text = path.relative_to(self._root / team_folder.FOLDER).as_posix(), self._result.texts[memory.id][1]
        earlier = self._folder.files.get(memory.id)
        fingerprint = team_folder.fingerprint(name, (text or "").encode())
        self._note(memory, fingerprint, settled=not (earlier and earlier.alterations))
        if hidden:
            advice = f"redaction changed its {' and '.join(hidden)} on the way out; read the file before you commit it"
            self._warn(path, memory, advice)

    def _note(self, memory: Memory, fingerprint: str, *, settled: bool) -> None:
        """Note a file's state. One that is not `settled` draws a warning each time, so the next export must read it."""
        digest = RETIREMENT if memory.superseded_by else self._agreed[memory.id]
        self._new_notes[memory.id] = FileNote(fingerprint, digest, self._seals[memory.id] if settled else "")

    def _warn(self, path: Path, memory: Memory, advice: str) -> None:
        self._result.warnings.append(Problem(path=path, memory_id=memory.id, problem=advice))

    def _take_notes(self) -> None:
        """Store the changed notes in one transaction. Any that a crash loses are taken by the next run."""
        if not self._new_notes:
            return
        notes = {name: note for name, note in self._new_notes.items() if self._file_notes.get(name) != note}
        place, places = team_notes.place_of(self._scope.project), team_notes.places(self._store, self._scope.ids)
        digests = {name: digest for name, digest in self._agreed.items() if self._noted.get(name) != digest}
        seen = {name: place for name in self._agreed if places.get(name) != place}
        if digests or seen or notes:
            with self._store.transaction():
                for memory_id, digest in digests.items():
                    self._store.note_shared(memory_id, digest)
                team_notes.note_places(self._store, self._scope.project.id, seen)
                team_notes.note_files(self._store, notes)


def _fields_to_clean(file: TeamFile, shared: Lesson) -> list[str]:
    """Return the fields to write again: all if the file was altered as it was read, as by invisible text."""
    return (
        list(lessons.texts(shared))
        if file.alterations
        else _with_heading(file, lessons.differences(file.typed, shared))
    )


def _with_heading(file: TeamFile, fields: list[str]) -> list[str]:
    """Return `fields` with both title and body if either is there and the title is the body's first line."""
    if file.title_is_heading and {"title", "body"} & set(fields):
        return list(dict.fromkeys((*fields, "title", "body")))
    return fields
