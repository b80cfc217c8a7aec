"""`beacon memory review`."""

import sys

from beacon_core import App, BeaconError, command
from beacon_core.builtin.review import gathering
from beacon_core.builtin.review.session import ReviewSession
from beacon_core.toolkit.sharing import standing
from beacon_core.toolkit.terminal import all_projects_option, note, nothing_found, stdout


@command("review", project=True, traces=True)
@all_projects_option
def review(app: App, all_projects: bool) -> None:
    """Go through pending candidates and suggestions, one key press each."""
    if not (sys.stdin.isatty() and stdout().isatty()):
        raise BeaconError(
            "review needs a terminal; in a script use `beacon memory candidates list --ranked`, then "
            "`beacon memory candidates approve|reject ID`. `beacon memory distill` gets drafts written"
        )
    from beacon_core.builtin.review.keys import Terminal

    with app.fresh_index() if all_projects else app.project_index() as index, app.store() as store:
        scope = app.project_scope(store, index)
        found = gathering.gather(app, index, store, None if all_projects else scope.ids)
        waiting = standing.waiting(store, scope, app.root())
    session = ReviewSession(app, found.items)
    if found.items:
        Terminal(app, session, waiting.note).run()
    nothing = [
        nothing_found(found.patterns, "" if all_projects else scope.project.path),
        "No draft waits. `beacon memory distill` has your own agent write some from this history.",
    ]
    app.emit(session.counts() | {"shared_waiting": waiting.count}, _summary(session) if found.items else nothing)
    if waiting.count and not app.as_json:
        note(f"{waiting.note}.")


def _summary(session: ReviewSession) -> list[str]:
    lines = [", ".join(f"{number} {name}" for name, number in session.counts().items()) + "."]
    candidates = [each.decision.candidate for each in session.decided if each.decision]
    if any(each.memory_id for each in candidates):
        lines.append("Agents now get these from `beacon memory recall TEXT` and over MCP.")
    actions = (each.decision.action for each in session.decided if each.decision)
    lines += dict.fromkeys(each.next_step for each in actions if each and each.next_step)
    if rejected := [each.id for each in candidates if each.state == "rejected"]:
        lines.append(f"To take back the last rejection: beacon memory candidates reopen {rejected[-1][10:18]}")
    return lines
