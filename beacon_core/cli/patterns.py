"""`beacon memory patterns`."""

from contextlib import suppress

import click

from beacon_core.app import App
from beacon_core.cli.command import command
from beacon_core.cli.suggest import all_projects_option, searched_json, where_searched
from beacon_core.cli.time_options import period_options
from beacon_core.errors import BeaconError
from beacon_core.memory.patterns import overview, recurring
from beacon_core.memory.patterns.pattern_views import pattern_json
from beacon_core.memory.patterns.stated import Statements
from beacon_core.model.codec import present
from beacon_core.model.pattern import Finding
from beacon_core.text.cleaning import count

_JSON_LIMIT = 50


@command("patterns", project=True, traces=True)
@click.argument("pattern_id", required=False)
@all_projects_option
@period_options
@click.option("--limit", default=0, help=f"Most patterns to print.  [default: what fits, or {_JSON_LIMIT} as JSON]")
def list_patterns(app: App, pattern_id: str | None, all_projects: bool, since: str, until: str, limit: int) -> None:
    """List what recurs in this project's history, or show one pattern's occurrences. Writes no memory."""
    if pattern_id is not None:
        _show(app, pattern_id, since, until)
        return
    with app.fresh_index() if all_projects else app.project_index() as index, app.store() as store:
        scope = None if all_projects else app.project_scope(store, index)
        found = recurring.find_patterns(app, index, store, scope.ids if scope else None, since, until, app.folder)
        shown = found.findings[: limit if limit > 0 else _JSON_LIMIT if app.as_json else None]
        lines = [] if app.as_json else overview.overview(index, found, shown, all_projects)
    place = scope.project.path if scope else ""
    views = [pattern_json(each) | present(state=overview.state(each, found.lessons.get(each.id))) for each in shown]
    heading = f"{count(len(found.findings), 'pattern')} from {where_searched(found, place)}."
    ending = "`beacon memory patterns ID` shows a pattern's occurrences."
    nothing = f"{heading} {'Try --all-projects, or see' if place else 'See'} `beacon doctor`."
    app.emit(
        {"patterns": views, "total": len(found.findings), "searched": searched_json(found, place)},
        [heading, "", *lines, "", ending] if shown else [nothing],
    )


def _find(app: App, pattern_id: str) -> Finding:
    """Look in this project first, since looking in all of them means reading and mining every session."""
    with suppress(BeaconError), app.project_index() as index, app.store() as store:
        return recurring.find(app, index, store, pattern_id, among=app.project_scope(store, index).ids)
    with app.fresh_index() as index, app.store() as store:
        return recurring.find(app, index, store, pattern_id)


def _show(app: App, pattern_id: str, since: str, until: str) -> None:
    finding = _find(app, pattern_id)
    with app.index() as index, app.store() as store:
        finding, lesson = recurring.in_period(app, index, store, finding, since, until, app.folder)
        mentions = Statements(app, index, store, app.folder).mentions(finding)
        lines = overview.detail(index, finding, lesson, mentions)
    ending = f"To write its lesson: `beacon memory candidates create --pattern {finding.id[:14]}`."
    view = pattern_json(finding) | present(state=overview.state(finding, lesson))
    app.emit({"patterns": [view | {"digest": "\n".join(lines)}]}, lines if lesson else [*lines, "", ending])
