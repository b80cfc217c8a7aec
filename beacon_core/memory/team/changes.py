"""Finding the lessons whose shared file no longer says what was approved here. Nothing here writes."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from beacon_core.errors import BeaconError
from beacon_core.memory.storage import team_folder, team_notes
from beacon_core.memory.storage.store import Store
from beacon_core.model.memory import Lesson
from beacon_core.traces.projects import Scope

CHANGED = "its shared file has changed"
REPLACED = "its shared file says that another lesson replaced it"
GONE = "its shared file was deleted"
ELSEWHERE = "its shared file, last seen on another branch or in another clone, is not here"
UNREADABLE = "its shared file cannot be read"


def outdated(
    store: Store, scope: Scope, root: Path, lessons: Mapping[str, Lesson], redact: Callable[[str], str]
) -> dict[str, str]:
    """Return the reason for each of `lessons`, by memory id, whose file in the working tree has changed or gone.

    A change that the person turned down in review does not count. A file is parsed only if its bytes are new.
    """
    noted = team_notes.digests(store)
    if not (unsure := lessons.keys() & noted.keys()):
        return {}
    try:
        names = team_folder.names(root)
    except BeaconError:
        return dict.fromkeys(unsure, UNREADABLE)
    if not (unsure := _not_known_to_agree(root, names, unsure, team_notes.agreeing(store, noted))):
        return {}

    from beacon_core.memory.team import reading

    stated = {name: team_folder.glance(f"{root}/{team_folder.FOLDER}/{name}").memory_id for name in names}
    others = {name: memory_id for name, memory_id in stated.items() if memory_id and memory_id not in unsure}
    folder, declined = reading.read(store, scope, root, redact, skip=others), team_notes.declined(store, scope.ids)
    reasons, places = {}, team_notes.places(store, scope.ids)
    for memory_id in unsure:
        file = folder.files.get(memory_id)
        if not file and not folder.lacks(memory_id):
            reason = UNREADABLE
        elif not file:
            reason = GONE if places.get(memory_id) == team_notes.place_of(scope.project) else ELSEWHERE
        elif file.superseded_by:
            reason = REPLACED
        elif file.digests.isdisjoint((noted[memory_id], lessons[memory_id].digest)):
            reason = CHANGED
        else:
            continue
        change = file.lesson.digest if file and reason == CHANGED else team_notes.RETIREMENT
        if (memory_id, change) not in declined:
            reasons[memory_id] = reason
    return reasons


def _not_known_to_agree(root: Path, names: list[str], ids: Collection[str], agreeing: Mapping[str, str]) -> set[str]:
    """Return those of `ids` that have no file with a fingerprint in `agreeing`. The likeliest names are tried first."""
    unsure, endings = set(ids), set(map(team_folder.ending, ids))
    for name in sorted(names, key=lambda name: team_folder.ending_of(name) not in endings):
        unsure.discard(agreeing.get(team_folder.fingerprint_on_disk(root, name), ""))
        if not unsure:
            break
    return unsure
