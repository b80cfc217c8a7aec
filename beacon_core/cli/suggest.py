"""`beacon memory suggest`."""

from collections.abc import Iterator

import click

from beacon_core.cli.output import indented, note
from beacon_core.cli.run import Run, command, page_size
from beacon_core.memory.views import suggestion_json
from beacon_core.model.episode import Suggestion
from beacon_core.services import suggestions
from beacon_core.services.suggestions import Survey
from beacon_core.text.cleaning import count

all_projects_option = click.option("--all-projects", is_flag=True, help="Not just the working directory's project.")


@command("suggest", project=True, traces=True)
@all_projects_option
@click.option("--limit", default=20, show_default=True, help="Most suggestions to print.")
def suggest(run: Run, all_projects: bool, limit: int) -> None:
    """List what agents keep tripping over here, each with a draft lesson. Local; writes no memory."""
    with run.index() as index, run.beacon.store() as store:
        scope = None if all_projects else run.scope(store, index)
        found = suggestions.survey(run.beacon, index, store, scope.ids if scope else None)
    shown = found.open[: page_size(limit)]
    place = scope.project.path if scope else ""
    data = {
        "suggestions": [suggestion_json(each) for each in shown],
        "total": len(found.open),
        "searched": {
            "project": place,
            "sessions": found.sessions,
            "harnesses": found.harnesses,
            "already_reviewed": len(found.handled),
        },
    }
    lines = [line for number, each in enumerate(shown, 1) for line in _lines(number, each, all_projects)]
    run.emit(data, lines[:-1] or [nothing_found(found, place)])
    if shown and not run.as_json:
        note(f"\nReview them with `beacon memory review{' --all-projects' * all_projects}`.")


def nothing_found(found: Survey, place: str) -> str:
    harnesses = f" ({', '.join(found.harnesses)})" if found.harnesses else ""
    handled = f"; {len(found.handled)} already taken into review" if found.handled else ""
    step = "Try --all-projects, or `beacon doctor`" if place else "`beacon doctor` shows where Beacon looked"
    sessions = count(found.sessions, "session")
    return f"No suggestions from {sessions}{harnesses} in {place or 'any project'}{handled}. {step}."


def reach(suggestion: Suggestion) -> str:
    return f"{count(suggestion.sessions, 'session')} ({', '.join(suggestion.harnesses)})"


def _lines(number: int, suggestion: Suggestion, with_project: bool) -> Iterator[str]:
    place = f" in {suggestion.project.name or 'an unknown project'}" if with_project else ""
    yield f"{number}. {suggestion.draft.title}"
    yield f"   {suggestion.id[:19]}  {suggestion.draft.kind}, {reach(suggestion)}{place}"
    yield from indented(suggestion.draft.body, "   ")
    yield ""
