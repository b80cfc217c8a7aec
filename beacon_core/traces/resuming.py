"""Reading a long JSON Lines file from its bookmark, with the same result as reading all of it."""

import pickle
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from attrs import evolve, frozen

from beacon_core.interfaces import Resumable
from beacon_core.reading.jsonl import Position
from beacon_core.traces import growth
from beacon_core.traces.assemble import Assembly, Reading
from beacon_core.traces.assemble.builder import Settings
from beacon_core.traces.bookmarks import Draft, Found, Place, State
from beacon_core.traces.growth import Checksum


@frozen
class LongFile:
    path: Path
    reader: Resumable
    """One that has read nothing yet."""
    settings: Settings
    made_by: str
    """The versions of all that decides how it is read."""

    def read_whole(self, checksum: Checksum) -> Reading:
        return self._read(State(self.reader, Position(), Assembly(self.settings)), checksum, {})

    def resume(self, found: Found) -> Reading | None:
        """Return None if the file must be read whole instead."""
        before = found.bookmark.checksum
        if found.bookmark.made_by != self.made_by or not (checksum := growth.continued(self.path, before)):
            return None
        try:
            places = found.secrets(self.path)
            state = found.state(self._package, self.settings, places)
        except Exception:  # Unpickling can raise anything, and a bookmark only saves time.
            return None
        known = state.assembly.secrets_by_trace()
        reading = self._read(state, checksum, places)
        # A new secret may have copies among the earlier events, which have been cut and redacted since.
        if not reading.complete or state.assembly.secrets_by_trace() != known:
            return None
        return evolve(reading, grew_from=before)

    @property
    def _package(self) -> str:
        return type(self.reader).__module__.partition(".")[0]

    def _read(self, state: State, checksum: Checksum, places: Mapping[str, Place]) -> Reading:
        """Read the whole lines that `checksum` covers, note the state, and then read to the end."""
        reader, position, assembly = state
        assembly.take(lambda: reader.read(partial(position.read, self.path, stop=checksum.size)))
        draft, secrets = None, assembly.secrets_by_trace()
        with suppress(pickle.PicklingError, TypeError, AttributeError, RecursionError):
            draft = Draft(state, self._package)
        assembly.take(lambda: reader.read(partial(position.read, self.path)))
        assembly.take(reader.finish)
        reading = evolve(assembly.reading(), checksum=checksum)
        if not (draft and reading.complete and assembly.secrets_by_trace() == secrets):
            return reading
        bookmark = draft.bookmark(self.path, checksum, self.made_by, reading.traces, places)
        return evolve(reading, bookmark=bookmark.packed() if bookmark else b"")
