"""`beacon memory check`, and the offer to mend files that `edit`, `retire` and `forget` make."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from beacon_core.cli.output import confirm, note, row, warn
from beacon_core.cli.pins import change_lines, changes_json
from beacon_core.cli.run import Run, command, yes_option
from beacon_core.errors import BeaconError
from beacon_core.memory import check as checking
from beacon_core.memory.team_files import Problem
from beacon_core.model.codec import present
from beacon_core.services import pin_plans, pins, upkeep
from beacon_core.services.pin_plans import Plan
from beacon_core.text.cleaning import count, plain
from beacon_core.traces.views import Json


@command("check", project=True)
@click.option("--fix", is_flag=True, help="Show one diff, and bring pins, rules, skills and shared files up to date.")
@click.option("--dry-run", is_flag=True, help="With --fix, show the diff and change nothing.")
@yes_option
def check(run: Run, fix: bool, dry_run: bool, yes: bool) -> None:
    """List stale lessons, skills and pins, and exit 1 if there are any. Works in CI, from committed files."""
    beacon, root = run.beacon, pins.root_at(run.beacon, run.project)
    found, data, lines = upkeep.survey(beacon, root), {}, []
    if fix and found.plans:
        _show(found.plans)
        data = _plans_json(found.plans)
        if not dry_run:
            confirm(_question(found.plans), yes)
            lines = _apply(run, found.plans)
            found = upkeep.survey(beacon, root)
    for advice in found.advice:
        warn(advice)
    redactions = beacon.registry.redaction(), beacon.registry.redaction(outbound=True)
    with beacon.store() as store:
        problems = checking.problems(store, run.scope(store), root, *redactions, beacon.environment.home)
    problems += found.problems
    listed = [row(str(each.path or each.memory_id).removeprefix(f"{root}{os.sep}"), each.problem) for each in problems]
    run.emit({"problems": list(map(_problem_json, problems))} | data, [*lines, *(listed or ["No problems found."])])
    if problems:
        raise click.exceptions.Exit(1)


def offer_fix(run: Run, root: Path | None, memory_id: str, yes: bool) -> tuple[Json, list[str]]:
    """Show what a change to one lesson leaves outdated, and mend it if told to. Return JSON and lines to print."""
    later = "`beacon memory check --fix` brings them up to date"
    try:
        found = upkeep.survey(run.beacon, root, [memory_id])
        if found.plans:
            _show(found.plans)
            if not (yes or (sys.stdin.isatty() and click.confirm(_question(found.plans), err=True))):
                note(f"These files were not changed; {later}.")
                return {}, []
        lines = _apply(run, found.plans)
        left = upkeep.survey(run.beacon, root, [memory_id]) if found.plans else found
    except BeaconError as error:
        warn(f"its pins, skills and shared file may be outdated: {error}; then {later}")
        return {}, []
    for each in left.problems:
        warn(f"{each.path or each.memory_id}: {each.problem}")
    return _plans_json(found.plans) if found.plans else {}, lines


def _show(plans: Sequence[Plan]) -> None:
    for plan in plans:
        note(plan.diff)
        for warning in plan.warnings:
            warn(warning)


def _question(plans: Sequence[Plan]) -> str:
    return f"Change {count(sum(len(plan.edits) for plan in plans), 'file')}?"


def _apply(run: Run, plans: Sequence[Plan]) -> list[str]:
    for plan in plans:
        pin_plans.apply(run.beacon, plan)
    return [line for plan in plans for line in change_lines(plan)]


def _plans_json(plans: Sequence[Plan]) -> Json:
    changes = [each for plan in plans for each in changes_json(plan)]
    return {"changes": changes, "diff": plain("\n".join(plan.diff for plan in plans))}


def _problem_json(problem: Problem) -> Json:
    return present(memory_id=problem.memory_id, path=problem.path and str(problem.path)) | {"problem": problem.problem}
