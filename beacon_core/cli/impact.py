"""`beacon memory impact`."""

from collections.abc import Iterator

from beacon_core.cli.run import Run, command
from beacon_core.memory.impact import Impact
from beacon_core.memory.pattern_views import impact_json
from beacon_core.services import patterns
from beacon_core.text.cleaning import count


@command("impact", project=True, traces=True)
def impact(run: Run) -> None:
    """Count the sessions that met each lesson's pattern or error before and after its approval, and its recalls."""
    with run.index() as index, run.beacon.store() as store:
        scope = run.scope(store, index)
        impacts = patterns.impacts(run.beacon, index, store, scope)
        found = [impacts.of(memory) for memory in store.live_memories(scope.ids)]
    found.sort(key=lambda each: -each.after.hit if each.after else 1)
    lines = [line for each in found for line in _lines(each)]
    ending = "These are counts, not causes: the work itself changes from session to session."
    data = {"sessions": len(impacts.starts), "lessons": [impact_json(each) for each in found]}
    run.emit(data, [*lines, ending] if found else [f"No approved lessons for {scope.project.path} yet."])


def _lines(each: Impact) -> Iterator[str]:
    yield f"{each.memory.id[:15]}  {each.memory.lesson.title}"
    if each.before and each.after:
        yield (
            f"  Its {'pattern' if each.finding else 'error'}: {each.before.hit} of "
            f"{count(each.before.sessions, 'session')} before approval, "
            f"{each.after.hit} of {each.after.sessions} after"
            + ("" if each.enough_data else " (too little data to compare)")
        )
    else:
        yield "  No pattern or error signature, so there is nothing to compare."
    yield f"  Recalled in {count(each.recalled, 'session')}."
    if each.recurs:
        step = "rewrite it, or promote it" if each.recalled else "agents are not recalling it, so promote it"
        yield f"  Still recurs: {step} with `beacon memory skills install {each.memory.id[:15]}`."
    yield ""
