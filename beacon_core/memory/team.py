"""Sharing lessons through git. The store notes each file as it last knew it, to tell who changed what."""

from collections.abc import Callable
from pathlib import Path

from attrs import Factory, define, evolve

from beacon_core.memory import references, team_files
from beacon_core.memory.lessons import Wording
from beacon_core.memory.review import Reviewer
from beacon_core.memory.sharing import shareable
from beacon_core.memory.skills import slug_of
from beacon_core.memory.team_files import Problem, TeamFile
from beacon_core.model.memory import Candidate, Memory, Reference, Review, record_id
from beacon_core.model.times import now
from beacon_core.system import atomic
from beacon_core.traces.projects import Scope


@define
class Exported:
    written: list[Path] = Factory(list)
    removed: list[Path] = Factory(list)
    unchanged: int = 0
    problems: list[Problem] = Factory(list)


@define
class Imported:
    candidates: list[Candidate] = Factory(list)
    """New or still pending; with `approve`, those that this run approved."""
    superseded: list[str] = Factory(list)
    unchanged: int = 0
    problems: list[Problem] = Factory(list)


def export(reviewer: Reviewer, scope: Scope, root: Path, outbound: Callable[[str], str], *, force: bool) -> Exported:
    store = reviewer.store
    files, problems = team_files.read_all(root, reviewer.redact)
    result = Exported(problems=problems)
    for memory in reversed(store.all(Memory, scope.ids)):
        file, shared = files.get(memory.id), shareable(memory, outbound, reviewer.home)
        ending = f"-{memory.id[-8:]}.md"
        if not file and (memory.superseded_by or any(str(each.path).endswith(ending) for each in problems)):
            continue
        same_text = file is not None and file.lesson.digest in (shared.lesson.digest, memory.lesson.digest)
        if file and not force:
            edited = not same_text and file.lesson.digest != store.shared_digest(memory.id)
            if edited or (file.superseded_by and not memory.superseded_by):
                advice = (
                    "it has changes that are not in your memory; run `beacon memory import`, or export with --force"
                )
                result.problems.append(Problem(path=file.path, memory_id=memory.id, problem=advice))
                continue
        if file:
            shared = evolve(shared, references=_merged_cites(reviewer, file, shared, root))
            complete = file.has_id and not file.hidden and set(file.references) == set(shared.references)
            if complete and same_text and not force and bool(file.superseded_by) == bool(memory.superseded_by):
                result.unchanged += 1
                store.note_shared(memory.id, file.lesson.digest)
                continue
        name = slug_of(shared.lesson.title, "").removeprefix("beacon-").rstrip("-") + ending
        path = file.path if file else atomic.inside(root, f"{team_files.FOLDER}/{name}")
        atomic.write_file(path, team_files.render(shared, file.path if file else None))
        store.note_shared(memory.id, shared.lesson.digest)
        result.written.append(path)
    for memory_id in sorted(files.keys() & store.forgotten()):
        files[memory_id].path.unlink()
        result.removed.append(files[memory_id].path)
    return result


def _merged_cites(reviewer: Reviewer, file: TeamFile, memory: Memory, root: Path) -> tuple[Reference, ...]:
    """A cite leaves the file with the words that it came from. One that no wording had was added by hand, and stays."""
    wordings = {file.lesson, *(each.lesson for each in reviewer.store.history(memory.candidate_id) if each.lesson)}
    derived = {each for lesson in wordings for each in references.mentioned(lesson, root, file.references)}
    dropped = derived - {*memory.references, *references.cited(memory.lesson, root, file.references)}
    return tuple(each for each in dict.fromkeys((*file.references, *memory.references)) if each not in dropped)


def import_(reviewer: Reviewer, scope: Scope, root: Path, outbound: Callable[[str], str], *, approve: bool) -> Imported:
    store = reviewer.store
    files, problems = team_files.read_all(root, reviewer.redact)
    result = Imported(problems=problems)
    successors = {name: _successor(file, files) for name, file in files.items() if file.superseded_by}
    with store.transaction():
        live = {each.id for each in store.live_memories(scope.ids)}
        forgotten = store.forgotten()
        for file in (each for name, each in files.items() if name not in successors):
            memory = store.get(Memory, file.memory_id)
            if memory and memory.project.id not in scope.ids:
                advice = "its id belongs to a memory of another project; remove the `id` line"
                result.problems.append(Problem(path=file.path, problem=advice))
            elif file.memory_id in forgotten or (memory and not _changed(reviewer, file, memory, outbound)):
                result.unchanged += 1
            else:
                retires = tuple(name for name, successor in successors.items() if successor == file.memory_id)
                candidate = _candidate(reviewer, scope, file, retires)
                if candidate.state != "candidate":
                    result.unchanged += 1
                elif approve:
                    result.candidates.append(reviewer.approve(candidate.id, Wording(), "imported").candidate)
                else:
                    result.candidates.append(candidate)
        # A lesson is retired only in favour of one that this person has approved.
        for name, successor in successors.items():
            if not successor:
                advice = "`superseded_by` names no live lesson in this folder; correct it"
                result.problems.append(Problem(path=files[name].path, problem=advice))
            elif (replacement := store.get(Memory, successor)) and not replacement.superseded_by:
                reviewer.retire(name, replacement)
        result.superseded = sorted(live - {each.id for each in store.live_memories(scope.ids)})
    return result


def _successor(file: TeamFile, files: dict[str, TeamFile]) -> str:
    for _ in files:
        if not file.superseded_by:
            return file.memory_id
        if file.superseded_by not in files:
            break
        file = files[file.superseded_by]
    return ""


def _changed(reviewer: Reviewer, file: TeamFile, memory: Memory, outbound: Callable[[str], str]) -> bool:
    if file.lesson.digest in (memory.lesson.digest, shareable(memory, outbound, reviewer.home).lesson.digest):
        reviewer.store.note_shared(memory.id, file.lesson.digest)
    return not memory.superseded_by and file.lesson.digest != reviewer.store.shared_digest(memory.id)


def _candidate(reviewer: Reviewer, scope: Scope, file: TeamFile, retires: tuple[str, ...]) -> Candidate:
    store, at = reviewer.store, now()
    project = reviewer.settled(scope.project)
    # With the version that it would replace, so that a file can go back to an earlier wording.
    current = store.get(Memory, file.memory_id)
    name = record_id(
        "candidate", project.id, file.memory_id, file.lesson.digest, current.candidate_id if current else ""
    )
    if name in store.forgotten():
        return Candidate(id=name, state="rejected", lesson=file.lesson, project=project, created_at=at, updated_at=at)
    earlier = store.get(Candidate, name)
    if earlier and (earlier.state != "candidate" or earlier.retires == retires):
        return earlier
    for outdated in store.candidates_for(file.memory_id):
        if outdated.state == "candidate" and outdated.id != name:
            reviewer.reject(outdated.id, "its file changed again")
    candidate = Candidate(
        id=name,
        lesson=file.lesson,
        project=project,
        evidence=file.evidence,
        signature=file.signature,
        references=file.references,
        shared_id=file.memory_id,
        retires=retires,
        created_at=earlier.created_at if earlier else at,
        updated_at=at,
    )
    store.put(candidate)
    if not earlier:
        store.log(name, Review(action="created", at=at, reason=f"imported from {file.path.name}", lesson=file.lesson))
    return candidate
