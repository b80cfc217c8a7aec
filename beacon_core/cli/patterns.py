"""`beacon memory patterns`."""

import click

from beacon_core.cli.period import period_options
from beacon_core.cli.run import Run, command
from beacon_core.cli.suggest import all_projects_option, searched_json, where_searched
from beacon_core.memory.pattern_views import pattern_json
from beacon_core.model.codec import present
from beacon_core.services import digest, patterns
from beacon_core.services.instructions import Statements
from beacon_core.text.cleaning import count

_JSON_LIMIT = 50


@command("patterns", project=True, traces=True)
@click.argument("pattern_id", required=False)
@all_projects_option
@period_options
@click.option("--limit", default=0, help=f"Most patterns to print.  [default: what fits, or {_JSON_LIMIT} as JSON]")
def list_patterns(run: Run, pattern_id: str | None, all_projects: bool, since: str, until: str, limit: int) -> None:
    """List what recurs in this project's history, or show one pattern's occurrences. Writes no memory."""
    if pattern_id is not None:
        _show(run, pattern_id, since, until)
        return
    with run.index() as index, run.beacon.store() as store:
        scope = None if all_projects else run.scope(store, index)
        found = patterns.survey(run.beacon, index, store, scope.ids if scope else None, since, until, run.project)
        shown = found.findings[: limit if limit > 0 else _JSON_LIMIT if run.as_json else None]
        lines = [] if run.as_json else digest.overview(index, found, shown, all_projects)
    place = scope.project.path if scope else ""
    views = [pattern_json(each) | present(state=digest.state(each, found.lessons.get(each.id))) for each in shown]
    heading = f"{count(len(found.findings), 'pattern')} from {where_searched(found, place)}."
    ending = "`beacon memory patterns ID` shows a pattern's occurrences."
    nothing = f"{heading} {'Try --all-projects, or see' if place else 'See'} `beacon doctor`."
    run.emit(
        {"patterns": views, "total": len(found.findings), "searched": searched_json(found, place)},
        [heading, "", *lines, "", ending] if shown else [nothing],
    )


def _show(run: Run, pattern_id: str, since: str, until: str) -> None:
    with run.index() as index, run.beacon.store() as store:
        finding, lesson = patterns.in_period(run.beacon, index, store, pattern_id, since, until, run.project)
        mentions = Statements(run.beacon, index, store, run.project).mentions(finding)
        lines = digest.detail(index, finding, lesson, mentions)
    ending = f"To write its lesson: `beacon memory candidates create --pattern {finding.id[:14]}`."
    view = pattern_json(finding) | present(state=digest.state(finding, lesson))
    run.emit({"patterns": [view | {"digest": "\n".join(lines)}]}, lines if lesson else [*lines, "", ending])
