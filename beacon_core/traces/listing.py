"""Remembering a location's sources, for normalizers that are slow to list them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from beacon_core.interfaces import Normalizer
from beacon_core.model.codec import decode, encode
from beacon_core.model.trace import Skipped, Source
from beacon_core.system.database import UnwritableError
from beacon_core.traces.index import Index
from beacon_core.traces.records import storable
from beacon_core.traces.writing import put_fact


def sources(normalizer: Normalizer, location: Path, index: Index) -> Iterable[Source | Skipped]:
    if not (stamp := normalizer.listing_stamp(location)):
        return normalizer.sources(location)
    name, heading = f"listing {normalizer.name} {storable(location)}", f"{normalizer.version} {stamp!r} "
    if (stored := index.fact(name)).startswith(heading):
        return decode(stored.removeprefix(heading), list[Source])
    found = list(normalizer.sources(location))
    # A listing with a problem is not kept, as the problem may be a passing lock.
    if all(isinstance(each, Source) for each in found):
        with suppress(UnwritableError, UnicodeEncodeError):  # JSON cannot hold a name that is not Unicode.
            put_fact(index, name, heading + encode(found))
    return found
