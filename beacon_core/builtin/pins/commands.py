"""`beacon memory pin|unpin|pins`."""

import click

from beacon_core import App, command
from beacon_core.builtin.pins import pinning, plans
from beacon_core.builtin.pins.plans import Plan
from beacon_core.toolkit.files import present
from beacon_core.toolkit.sharing import promotable
from beacon_core.toolkit.terminal import changed_lines, changes_json, confirm, note, options, row, warn, yes_option
from beacon_core.toolkit.text import count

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
def pin(app: App, ids: tuple[str, ...], harnesses: tuple[str, ...], user: bool, dry_run: bool, yes: bool) -> None:
    """Put lessons in the instruction files that every harness always loads, whole or as their short form.

    One that has paths becomes a rule for those files.
    Without an id, it takes the pins that are there to every harness in use.
    """
    with app.store() as store:
        memories = [promotable(store, each) for each in ids]
    plan = pinning.plan_pin(app, memories, folder=app.folder, user=user, harnesses=harnesses, sync=app.needs_sync)
    _carry_out(app, plan, dry_run=dry_run, yes=yes)


@command("unpin", project=True)
@click.argument("ids", metavar="MEMORY_ID...", nargs=-1, required=True)
@_flags
def unpin(app: App, ids: tuple[str, ...], user: bool, dry_run: bool, yes: bool) -> None:
    """Take lessons out of the instruction files. They stay in memory."""
    _carry_out(app, pinning.plan_unpin(app, ids, folder=app.folder, user=user), dry_run=dry_run, yes=yes)


@command("pins", project=True)
def list_pins(app: App) -> None:
    """List this repository's pins, and your own."""
    found = pinning.pinned(app, app.root())
    entries = [
        {"memory_id": each.pin.memory_id, "text": each.pin.text, "user": each.user, "paths": list(map(str, each.paths))}
        | present(globs=list(each.globs))
        for each in found
    ]
    lines = (
        row(each.pin.memory_id, "user" if each.user else ", ".join(each.globs) or "project", each.pin.text)
        for each in found
    )
    app.emit({"pins": entries}, lines)
    if not found and not app.as_json:
        note("Nothing is pinned.")


def _carry_out(app: App, plan: Plan, *, dry_run: bool, yes: bool) -> None:
    budget, asking = plans.budget(app), bool(plan.edits) and not (dry_run or yes)
    if asking:
        note(plan.diff)
    for warning in plan.warnings:
        warn(warning)
    if asking:
        confirm(f"Change {count(len(plan.edits), 'file')}?", yes)
    change = plans.change(app, plan)
    if not dry_run:
        change.apply()
    data = {
        "dry_run": dry_run,
        **changes_json([change]),
        "pins": list(plan.memory_ids),
        "bytes": plan.size,
        "budget": budget,
        "harnesses": list(plan.reached),
        "warnings": list(plan.warnings),
    }
    done = changed_lines([change], None if plan.layout.user else plan.layout.root)
    outcome = ["Nothing to change."] if not done else ["Nothing was written (--dry-run)."] if dry_run else done
    reach = f", loaded by {', '.join(plan.reached)}" if plan.reached else ""
    summary = f"{count(len(plan.memory_ids), 'pin')} in {plan.size:,} of {budget:,} bytes{reach}."
    app.emit(data, [*([plan.diff] if plan.edits and not asking else []), *outcome, summary])
