"""`beacon memory pin|unpin|pins`."""

import click

from beacon_core.cli.output import confirm, note, row, warn
from beacon_core.cli.run import Run, command, options, yes_option
from beacon_core.memory.skills import promotable
from beacon_core.model.codec import present
from beacon_core.services import pin_plans, pins
from beacon_core.services.pin_plans import Plan
from beacon_core.text.cleaning import count, plain
from beacon_core.traces.views import Json

_DONE = {"create": "Created", "update": "Updated", "delete": "Deleted", "unlink": "Unlinked"}
_flags = options(
    click.option("--user", is_flag=True, help="Use your own instruction files, which apply in every project."),
    click.option("--dry-run", is_flag=True, help="Show the diff and change nothing."),
    yes_option,
)


@command("pin", project=True, traces=True)
@click.argument("ids", metavar="[MEMORY_ID]...", nargs=-1)
@click.option(
    "--harness", "harnesses", multiple=True, help="Also reach this harness, though it is not on this machine."
)
@_flags
def pin(run: Run, ids: tuple[str, ...], harnesses: tuple[str, ...], user: bool, dry_run: bool, yes: bool) -> None:
    """Put lessons in the instruction files that every harness always loads, whole or as their short form.

    One that has paths becomes a rule for those files.
    Without an id, it takes the pins that are there to every harness in use.
    """
    with run.beacon.store() as store:
        memories = [promotable(store, each) for each in ids]
    plan = pins.plan_pin(run.beacon, memories, folder=run.project, user=user, harnesses=harnesses, sync=run.sync)
    _carry_out(run, plan, dry_run=dry_run, yes=yes)


@command("unpin", project=True)
@click.argument("ids", metavar="MEMORY_ID...", nargs=-1, required=True)
@_flags
def unpin(run: Run, ids: tuple[str, ...], user: bool, dry_run: bool, yes: bool) -> None:
    """Take lessons out of the instruction files. They stay in memory."""
    _carry_out(run, pins.plan_unpin(run.beacon, ids, folder=run.project, user=user), dry_run=dry_run, yes=yes)


@command("pins", project=True)
def list_pins(run: Run) -> None:
    """List this repository's pins, and your own."""
    found = pins.pinned(run.beacon, run.beacon.tree_at(run.project))
    entries = [
        {"memory_id": each.pin.memory_id, "text": each.pin.text, "user": each.user, "paths": list(map(str, each.paths))}
        | present(globs=list(each.globs))
        for each in found
    ]
    lines = (
        row(each.pin.memory_id, "user" if each.user else ", ".join(each.globs) or "project", each.pin.text)
        for each in found
    )
    run.emit({"pins": entries}, lines)
    if not found and not run.as_json:
        note("Nothing is pinned.")


def changes_json(plan: Plan) -> list[Json]:
    return [{"path": str(edit.path), "action": edit.action} for edit in plan.edits]


def change_lines(plan: Plan) -> list[str]:
    return [f"{_DONE[edit.action]} {plan.layout.name(edit.path)}" for edit in plan.edits]


def _carry_out(run: Run, plan: Plan, *, dry_run: bool, yes: bool) -> None:
    budget, asking = pin_plans.budget(run.beacon), bool(plan.edits) and not (dry_run or yes)
    if asking:
        note(plan.diff)
    for warning in plan.warnings:
        warn(warning)
    if asking:
        confirm(f"Change {count(len(plan.edits), 'file')}?", yes)
    if not dry_run:
        pin_plans.apply(run.beacon, plan)
    data = {
        "dry_run": dry_run,
        "changes": changes_json(plan),
        "diff": plain(plan.diff),
        "pins": list(plan.memory_ids),
        "bytes": plan.size,
        "budget": budget,
        "harnesses": list(plan.reached),
        "warnings": list(plan.warnings),
    }
    done = change_lines(plan)
    outcome = ["Nothing to change."] if not done else ["Nothing was written (--dry-run)."] if dry_run else done
    reach = f", loaded by {', '.join(plan.reached)}" if plan.reached else ""
    summary = f"{count(len(plan.memory_ids), 'pin')} in {plan.size:,} of {budget:,} bytes{reach}."
    run.emit(data, [*([plan.diff] if plan.edits and not asking else []), *outcome, summary])
