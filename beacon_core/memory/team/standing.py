"""Where the team's lessons stand for one person: which wait, which are outdated, and which a trusted branch serves."""

from collections.abc import Mapping
from pathlib import Path

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.ranking.live import Overlay
from beacon_core.memory.storage import team_folder, team_notes
from beacon_core.memory.storage.store import Store
from beacon_core.memory.storage.team_folder import FOLDER
from beacon_core.memory.team import changes
from beacon_core.model.memory import Lesson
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


class Sharing:
    """One working tree's shared files beside the store. Nothing here writes."""

    def __init__(self, beacon: Beacon, store: Store, scope: Scope, root: Path | None) -> None:
        self._beacon, self._store, self._scope, self._root = beacon, store, scope, root
        self.overlay = Overlay()
        try:
            if root and (files := committed(beacon, store, root)) is not None:
                from beacon_core.memory.team import trust as team_trust

                self.overlay = team_trust.overlay(store, scope, root, files, beacon.registry.redaction())
        except BeaconError as error:
            self.overlay = Overlay(problems=(str(error),))

    def outdated(self, lessons: Mapping[str, Lesson]) -> dict[str, str]:
        """Return the reason for each of `lessons`, by memory id, whose shared file has changed or gone."""
        unsure = {name: lesson for name, lesson in lessons.items() if name not in self.overlay.current}
        if not self._root or not unsure:
            return {}
        return changes.outdated(self._store, self._scope, self._root, unsure, self._beacon.registry.redaction())

    def all_outdated(self) -> dict[str, str]:
        memories = self._store.live_memories(self._scope.ids)
        return self.outdated({each.id: each.lesson for each in memories if each.id not in self.overlay.retired})

    def waiting(self) -> Waiting:
        return waiting(self._store, self._scope, self._root, self.overlay.current)


def trust_of(beacon: Beacon, store: Store, root: Path) -> team_notes.Trust | None:
    trusts = team_notes.trusts(store)
    return trusts.get(_trust_key(beacon, root)) if trusts else None


def set_trust(beacon: Beacon, store: Store, root: Path, *, trusted: bool) -> None:
    from beacon_core.memory.team.branch import default_branch

    trust = team_notes.Trust(default_branch(root), str(root)) if trusted else None
    team_notes.note_trust(store, _trust_key(beacon, root), trust)


def _trust_key(beacon: Beacon, root: Path) -> str:
    """Trust follows a repository neither to another remote nor, if it has none, to whatever next takes its folder."""
    project = beacon.projects.disk().project_at(root)
    return project.id if project.remote_url else project.git_folder or project.id


def committed(beacon: Beacon, store: Store, root: Path) -> dict[str, bytes] | None:
    """Return the lesson files of the trusted branch by name, or None if the person trusts none here."""
    if not (trust := trust_of(beacon, store, root)):
        return None
    from beacon_core.memory.team.branch import contents

    return contents(root, trust.ref)


def outdated_note(number: int) -> str:
    return (
        f"the shared {'file' if number == 1 else 'files'} of {count(number, 'lesson')} changed or went since approval; "
        "a person can run `beacon memory import`, then `beacon memory review`"
    )


def waiting(store: Store, scope: Scope, root: Path | None, served: frozenset[str] = frozenset()) -> Waiting:
    """The lessons in the working tree at `root` that this store has never been offered, apart from those `served`.

    Nothing is parsed or written, and a file is opened only if its name does not show that it is known.
    """
    try:
        names = team_folder.names(root) if root else []
    except BeaconError:  # The folder leads out of the repository, so import takes nothing from it, and says why.
        return Waiting()
    if not root or not names:
        return Waiting()
    known = team_notes.memory_ids(store, scope.ids) | served
    endings = set(map(team_folder.ending, known))
    if not (names := [name for name in names if team_folder.ending_of(name) not in endings]):
        return Waiting()
    known |= team_notes.offered_ids(store, scope.ids) | team_notes.places(store, scope.ids).keys()
    # Beacon 0.1.0 did not note which project a lesson was forgotten in.
    known |= store.forgotten() - team_notes.places(store).keys()
    former = team_notes.former_ids(store)
    return Waiting(sum(_is_new(root, name, team_folder.path_ids(name, scope, former), known) for name in names))


def _is_new(root: Path, name: str, path_ids: list[str], known: set[str]) -> bool:
    """Whether a file holds a live lesson that the store has never been offered."""
    glance = team_folder.glance(f"{root}/{FOLDER}/{name}")
    return not glance.superseded and known.isdisjoint([glance.memory_id] if glance.memory_id else path_ids)
