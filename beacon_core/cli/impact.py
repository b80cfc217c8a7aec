"""`beacon memory impact`."""

from collections.abc import Iterator

from beacon_core.app import App
from beacon_core.cli.command import command
from beacon_core.memory.patterns import recurring
from beacon_core.memory.patterns.impact import RECENT_SESSIONS, Impact
from beacon_core.memory.patterns.pattern_views import impact_json
from beacon_core.memory.patterns.pin_advice import advice, machine_sign
from beacon_core.text.cleaning import count, one_line


@command("impact", project=True, traces=True)
def impact(app: App) -> None:
    """Count the sessions that met each lesson's pattern before and after its approval, and its recalls.

    Names the lessons that are worth pinning, and the pins that may no longer be needed.
    """
    with app.project_index() as index, app.store() as store:
        scope = app.project_scope(store, index)
        impacts = recurring.impacts(app, index, store, scope, app.folder)
        found = [impacts.of(memory) for memory in store.live_memories(scope.ids)]
        root = app.tree_of(scope.project, store)
    pinned = app.details("pinned", root)
    home = str(app.environment.home)
    found.sort(key=lambda each: -each.after.hit if each.after else 1)
    lines = [line for each in found for line in _lines(each, pinned.get(each.memory.id, ""), home)]
    ending = "These are counts, not causes: the work itself changes from session to session."
    lessons = [impact_json(each, each.memory.id in pinned) for each in found]
    data = {"sessions": len(impacts.starts), "lessons": lessons}
    app.emit(data, [*lines, ending] if found else [f"No approved lessons for {scope.project.path} yet."])


def _lines(each: Impact, pin: str, home: str) -> Iterator[str]:
    yield f"{each.memory.id[:15]}  {each.memory.lesson.title}{' (pinned)' if pin else ''}"
    if each.finding and each.before and each.after:
        yield f"  Its pattern, {each.finding.id[:14]}: {one_line(each.finding.pattern.label, 120)}"
        yield (
            f"  Met in {each.before.hit} of "
            f"{count(each.before.sessions, 'session')} before approval, "
            f"{each.after.hit} of {each.after.sessions} after"
            + ("" if each.enough_data else " (too little data to compare)")
        )
    else:
        yield "  Its evidence is in no pattern, so there is nothing to compare."
    yield f"  Recalled in {count(each.recalled, 'session')}."
    yield from _advice(each, pin, home)
    yield ""


def _advice(each: Impact, pin: str, home: str) -> Iterator[str]:
    name = each.memory.id[:15]
    target = name
    if pin == "user" or (not pin and machine_sign(each.memory, home)):
        target += " --user"
    match advice(each, bool(pin)):
        case "pin":
            why = "Still recurs" if each.recurs else f"Met in {each.recent_hits} of the latest sessions"
            yield f"  {why}, so it is worth pinning: `beacon memory pin {target}`."
        case "unpin":
            yield (
                f"  None of the latest {RECENT_SESSIONS} sessions met it. The pin may be why; if its cause was "
                f"mended, it is no longer needed: `beacon memory unpin {target}`."
            )
        case _ if each.recurs:
            yield f"  Still recurs. If that is since it was pinned, reword it: `beacon memory edit {name}`."
