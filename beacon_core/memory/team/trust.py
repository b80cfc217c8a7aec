"""What a trusted branch adds to, rewords in and takes from the stored lessons.

It is worked out as lessons are served, so a pull takes effect with no import, and a recall still writes nothing.
"""

from collections.abc import Callable, Mapping
from pathlib import Path

from attrs import evolve

from beacon_core.memory.ranking.live import Overlay
from beacon_core.memory.storage import team_folder, team_notes
from beacon_core.memory.storage.store import Store
from beacon_core.memory.team import changes, reading
from beacon_core.memory.team.lesson_files import TeamFile
from beacon_core.model.memory import Memory
from beacon_core.traces.projects import Scope


def overlay(
    store: Store, scope: Scope, root: Path, committed: Mapping[str, bytes], redact: Callable[[str], str]
) -> Overlay:
    """Return how the `committed` files, which are by name, differ from the store. The person's own decisions hold."""
    noted = team_notes.digests(store)
    agreeing, live_ids = team_notes.agreeing(store, noted), team_notes.live_ids(store, scope.ids)
    ids = {name: agreeing.get(team_folder.fingerprint(name, data), "") for name, data in committed.items()}
    skip = {name: memory_id for name, memory_id in ids.items() if memory_id in live_ids}
    folder = reading.read(store, scope, root, redact, skip=skip, contents=committed)
    declined = team_notes.declined(store, scope.ids)
    current, memories = set(folder.skipped), []
    retired = {each for each in team_notes.committed_ids(store) & live_ids if folder.lacks(each)}
    for memory_id, file in folder.files.items():
        stored = store.get(Memory, memory_id)
        if memory_id in folder.forgotten or (stored and stored.project.id not in scope.ids):
            continue
        if file.superseded_by:
            retired.add(memory_id)
        elif (memory_id, file.lesson.digest) in declined:
            continue
        elif not stored or (stored.withdrawn and not reading.retired_here(stored)):
            memories.append(_memory_of(file, scope))
        elif not file.digests.isdisjoint((noted.get(memory_id), stored.lesson.digest)):
            current.add(memory_id)
        elif not stored.superseded_by and not _is_ahead(store, scope, root, stored, file, redact):
            memories.append(evolve(stored, lesson=file.lesson, references=file.references))
    return Overlay(
        memories=tuple(memories),
        retired=frozenset(each for each in retired if (each, team_notes.RETIREMENT) not in declined),
        current=frozenset(current.union(each.id for each in memories)),
        problems=tuple(f"{each.path}: {each.problem}" for each in folder.problems),
    )


def _memory_of(file: TeamFile, scope: Scope) -> Memory:
    return Memory(
        id=file.memory_id,
        candidate_id="",
        lesson=file.lesson,
        project=scope.project,
        evidence=file.evidence,
        signature=file.signature,
        references=file.references,
        created_at="",
        updated_at="",
    )


def _is_ahead(
    store: Store, scope: Scope, root: Path, stored: Memory, committed: TeamFile, redact: Callable[[str], str]
) -> bool:
    """Whether the branch has an earlier wording of a lesson whose new one is in the working tree, yet to be merged."""
    earlier = {step.lesson.digest for step in store.history(stored.candidate_id) if step.lesson}
    if committed.digests.isdisjoint(earlier):
        return False
    return not changes.outdated(store, scope, root, {stored.id: stored.lesson}, redact)
