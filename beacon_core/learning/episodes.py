"""Episodes, as a pure function of normalized events."""

from collections.abc import Sequence

from beacon_core.learning.corrections import find_corrections
from beacon_core.learning.fixes import find_fixes
from beacon_core.model.episode import Episode
from beacon_core.model.event import Event


def find_episodes(events: Sequence[Event]) -> list[Episode]:
    """The fixes and corrections in `events`, which are in the order that they happened."""
    fixes = list(find_fixes(events))
    cures = {id(event) for fix in fixes for event in fix.events[1:-1]}
    # When the person only supplied the cure for an error, the fix says it better.
    return fixes + [each for each in find_corrections(events) if id(each.events[-1]) not in cures]
