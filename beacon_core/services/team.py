"""Telling a person or an agent that the team's lessons are there to be imported."""

from pathlib import Path

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.memory import team_folder, team_notes
from beacon_core.memory.store import Store
from beacon_core.memory.team_folder import FOLDER
from beacon_core.text.cleaning import count
from beacon_core.traces.projects import Scope


@frozen
class Waiting:
    count: int = 0

    @property
    def note(self) -> str:
        """Empty when none waits. It quotes nothing from the files, which nobody here has reviewed."""
        if not self.count:
            return ""
        return (
            f"{count(self.count, 'shared lesson waits', 'shared lessons wait')} in {FOLDER}/; "
            "a person can run `beacon memory import`, then `beacon memory review`"
        )


def waiting(store: Store, scope: Scope, root: Path | None) -> Waiting:
    """The lessons in the working tree at `root` that this store has never been offered.

    Nothing is parsed or written, and a file is opened only if its name does not show that it is known.
    """
    try:
        names = team_folder.names(root) if root else []
    except BeaconError:  # The folder leads out of the repository, so import takes nothing from it, and says why.
        return Waiting()
    if not root or not names:
        return Waiting()
    known = team_notes.memory_ids(store, scope.ids)
    endings = set(map(team_folder.ending, known))
    if not (names := [name for name in names if team_folder.ending_of(name) not in endings]):
        return Waiting()
    known |= team_notes.offered_ids(store, scope.ids) | team_notes.places(store, scope.ids).keys()
    # Beacon 0.1.0 did not note which project a lesson was forgotten in.
    known |= store.forgotten() - team_notes.places(store).keys()
    return Waiting(_unknown(root, names, scope, known))


def _unknown(root: Path, names: list[str], scope: Scope, known: set[str]) -> int:
    unknown = 0
    for name in names:
        glance = team_folder.glance(f"{root}/{FOLDER}/{name}")
        ids = [glance.memory_id] if glance.memory_id else team_folder.path_ids(name, scope)
        if glance.superseded or not known.isdisjoint(ids):
            continue
        if not glance.memory_id and (stem_id := team_folder.stem_id(name)) in known:
            known.remove(stem_id)  # Only one file of that stem can have had it.
        else:
            unknown += 1
    return unknown
