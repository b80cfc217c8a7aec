"""`beacon memory check`, and the offer to mend files that `edit`, `retire` and `forget` make."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from beacon_core.app import App
from beacon_core.cli.command import command, yes_option
from beacon_core.errors import describe
from beacon_core.interfaces import Check
from beacon_core.memory.views import changed_lines, changes_json, problem_json
from beacon_core.model.check import Change
from beacon_core.system.output import confirm, note, row, warn
from beacon_core.text.cleaning import count
from beacon_core.traces.views import Json


@command("check", project=True)
@click.option("--fix", is_flag=True, help="Show one diff, and bring pins, rules, skills and shared files up to date.")
@click.option("--dry-run", is_flag=True, help="With --fix, show the diff and change nothing.")
@yes_option
def check(app: App, fix: bool, dry_run: bool, yes: bool) -> None:
    """List stale lessons, skills and pins, and exit 1 if there are any. Works in CI, from committed files."""
    root = app.required_root()
    reports, data, lines = app.reports("check").values(), {}, []
    if fix and (fixes := [change for each in reports for change in each.fixes]):
        _show(fixes)
        data = changes_json(fixes)
        if not dry_run:
            confirm(_question(fixes), yes)
            lines = _apply(fixes, root)
            reports = app.reports("check").values()
    for each in reports:
        for line in each.notes:
            warn(line)
    problems = [problem for each in reports for problem in each.problems]
    listed = [row(str(each.path or each.memory_id).removeprefix(f"{root}{os.sep}"), each.problem) for each in problems]
    app.emit({"problems": list(map(problem_json, problems))} | data, [*lines, *(listed or ["No problems found."])])
    if problems:
        raise click.exceptions.Exit(1)


def offer_fix(app: App, root: Path | None, memory_id: str, yes: bool) -> tuple[Json, list[str]]:
    """Show what a change to one lesson leaves outdated, and mend it if told to. Return JSON and lines to print."""
    later = "`beacon memory check --fix` brings them up to date"
    checks = app.plugins(Check).values()
    try:
        reports = [each.after_change(app, root, memory_id) for each in checks]
        lines = []
        if fixes := [change for each in reports for change in each.fixes]:
            _show(fixes)
            if not (yes or (sys.stdin.isatty() and click.confirm(_question(fixes), err=True))):
                note(f"These files were not changed; {later}.")
                return {}, []
            lines = _apply(fixes, root)
            reports = [each.after_change(app, root, memory_id) for each in checks]
    except (Exception, SystemExit) as error:
        warn(f"its pins, skills and shared file may be outdated: {describe(error)}; then {later}")
        return {}, []
    for problem in (problem for each in reports for problem in each.problems):
        warn(f"{problem.path or problem.memory_id}: {problem.problem}")
    return changes_json(fixes) if fixes else {}, lines


def _show(fixes: Sequence[Change]) -> None:
    for change in fixes:
        note(change.diff)
        for warning in change.warnings:
            warn(warning)


def _question(fixes: Sequence[Change]) -> str:
    return f"Change {count(sum(len(each.files) for each in fixes), 'file')}?"


def _apply(fixes: Sequence[Change], root: Path | None) -> list[str]:
    for change in fixes:
        change.apply()
    return changed_lines(fixes, root)
