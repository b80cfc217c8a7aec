"""`beacon memory suggest`."""

from collections.abc import Iterator

import click

from beacon_core.app import App
from beacon_core.cli.command import command, page_size
from beacon_core.cli.time_options import period_options
from beacon_core.memory.patterns import recurring
from beacon_core.memory.patterns.pattern_views import suggestion_json
from beacon_core.memory.patterns.recurring import ProjectPatterns
from beacon_core.model.pattern import Finding
from beacon_core.system.output import indented, note
from beacon_core.text.cleaning import count
from beacon_core.traces.views import Json

all_projects_option = click.option("--all-projects", is_flag=True, help="Not just the working directory's project.")
_DISTILL = "Rules draft only proven cures; `beacon memory distill` has your agent write the other lessons."


@command("suggest", project=True, traces=True)
@all_projects_option
@period_options
@click.option("--limit", default=20, show_default=True, help="Most suggestions to print.")
def suggest(app: App, all_projects: bool, since: str, until: str, limit: int) -> None:
    """List the cures that this project's history proves, each with a draft lesson. Local; writes no memory."""
    with app.fresh_index() if all_projects else app.project_index() as index, app.store() as store:
        scope = None if all_projects else app.project_scope(store, index)
        found = recurring.find_patterns(app, index, store, scope.ids if scope else None, since, until, app.folder)
    shown = found.open[: page_size(limit)]
    place = scope.project.path if scope else ""
    data = {
        "suggestions": [suggestion_json(each) for each in shown],
        "total": len(found.open),
        "searched": searched_json(found, place),
    }
    lines = [line for number, each in enumerate(shown, 1) for line in _lines(number, each, all_projects)]
    app.emit(data, lines[:-1] or [nothing_found(found, place)] + ([_DISTILL] if found.sessions else []))
    if shown and not app.as_json:
        flag = " --all-projects" if all_projects else ""
        note(f"\nReview them with `beacon memory review{flag}`. {_DISTILL}")


def searched_json(found: ProjectPatterns, place: str) -> Json:
    return {
        "project": place,
        "sessions": found.sessions,
        "harnesses": found.harnesses,
        "already_reviewed": found.handled,
    }


def where_searched(found: ProjectPatterns, place: str) -> str:
    harnesses = f" ({', '.join(found.harnesses)})" if found.harnesses else ""
    return f"{count(found.sessions, 'session')}{harnesses} in {place or 'any project'}"


def nothing_found(found: ProjectPatterns, place: str) -> str:
    handled = f"; {found.handled} already taken into review" if found.handled else ""
    step = "Try --all-projects, or `beacon doctor`" if place else "`beacon doctor` shows where Beacon looked"
    if any(not each.pattern.draft for each in found.findings):
        step = "`beacon memory patterns` lists what recurs without a draft"
    return f"No suggestions from {where_searched(found, place)}{handled}. {step}."


def reach(finding: Finding) -> str:
    last = f", last on {finding.last_seen[:10]}" if finding.last_seen else ""
    return f"{count(finding.sessions, 'session')} ({', '.join(finding.harnesses)}){last}"


def _lines(number: int, finding: Finding, with_project: bool) -> Iterator[str]:
    draft = finding.pattern.draft
    assert draft is not None
    place = f" in {finding.project.name or 'an unknown project'}" if with_project else ""
    stated = f", already stated at {finding.stated_at}" if finding.stated_at else ""
    yield f"{number}. {draft.title}"
    yield f"   {finding.suggestion_id[:19]}  {draft.kind}, {reach(finding)}{place}{stated}"
    yield from indented(draft.body, "   ")
    yield ""
