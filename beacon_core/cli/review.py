"""`beacon memory review`."""

import sys

from beacon_core.cli.output import note
from beacon_core.cli.run import Run, command
from beacon_core.cli.suggest import all_projects_option, nothing_found
from beacon_core.errors import BeaconError
from beacon_core.services import review_queue, team
from beacon_core.services.sitting import Sitting


@command("review", project=True, traces=True)
@all_projects_option
def review(run: Run, all_projects: bool) -> None:
    """Go through pending candidates and suggestions, one key press each."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BeaconError(
            "review needs a terminal; in a script use `beacon memory candidates list --ranked`, then "
            "`beacon memory candidates approve|reject ID`. `beacon memory distill` gets drafts written"
        )
    from beacon_core.cli.review_keys import Terminal

    with run.index() as index, run.beacon.store() as store:
        scope = run.scope(store, index)
        found = review_queue.gather(run.beacon, index, store, None if all_projects else scope.ids)
        waiting = team.waiting(store, scope, run.beacon.tree_at(run.project))
    sitting = Sitting(run.beacon, found.items)
    if found.items:
        Terminal(sitting, waiting.note).run()
    nothing = [
        nothing_found(found.survey, "" if all_projects else scope.project.path),
        "No draft waits. `beacon memory distill` has your own agent write some from this history.",
    ]
    run.emit(sitting.counts() | {"shared_waiting": waiting.count}, _summary(sitting) if found.items else nothing)
    if waiting.count and not run.as_json:
        note(f"{waiting.note}.")


def _summary(sitting: Sitting) -> list[str]:
    lines = [", ".join(f"{number} {name}" for name, number in sitting.counts().items()) + "."]
    candidates = [each.decision.candidate for each in sitting.decided if each.decision]
    if any(each.memory_id for each in candidates):
        lines.append("Agents now get these from `beacon memory recall TEXT` and over MCP.")
    if any(each.decision and each.decision.pinning for each in sitting.decided):
        lines.append("Commit the instruction files to share the pins; `beacon memory pins` lists them.")
    if rejected := [each.id for each in candidates if each.state == "rejected"]:
        lines.append(f"To take back the last rejection: beacon memory candidates reopen {rejected[-1][10:18]}")
    return lines
