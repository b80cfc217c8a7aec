"""`beacon setup`, `beacon skills install|uninstall`, and carrying out the steps that they plan."""

import shutil
from collections.abc import Iterable, Sequence

import click
from attrs import evolve

from beacon_core import App, BeaconError, Wiring, command
from beacon_core.builtin.setup import steps
from beacon_core.builtin.setup.steps import Step
from beacon_core.toolkit.files import present
from beacon_core.toolkit.terminal import confirm, note, warn, yes_option
from beacon_core.toolkit.text import count, describe


@command("setup")
@click.option("--harness", "harnesses", multiple=True, help="Only this harness, even if it was not found.")
@click.option("--dry-run", is_flag=True, help="Show the changes and make none.")
@click.option("--undo", is_flag=True, help="Take out what setup put in.")
@yes_option
def setup(app: App, harnesses: tuple[str, ...], dry_run: bool, undo: bool, yes: bool) -> None:
    """Register the MCP server and install the skills in each harness on this machine."""
    environment, chosen = app.environment, chosen_wirings(app, harnesses)
    if not chosen and not undo:
        raise BeaconError("no harness was found; start yours once, name it with --harness, or see `beacon doctor`")
    if undo:
        plan = list(steps.undo_steps(app.wirings(), chosen if harnesses else (), environment))
    else:
        plan = list(steps.setup_steps(chosen, environment))
    if not (dry_run or yes) and (changes := sum(bool(step.apply) for step in plan)):
        for step in plan:
            note(_line(step))
        confirm(f"Make {count(changes, 'change')}?", yes)
    if not undo and not shutil.which("beacon"):
        warn("the skills run `beacon`, which is not on your PATH; add its folder, or install it with `uv tool install`")
    carry_out(app, plan, dry_run=dry_run)


@command("install")
def install(app: App) -> None:
    """Copy Beacon's three skills to ~/.agents/skills, and to any harness that looks elsewhere."""
    carry_out(app, _skill_steps(app, undo=False))


@command("uninstall")
def uninstall(app: App) -> None:
    """Remove the skills that `install` copied."""
    carry_out(app, _skill_steps(app, undo=True))


def chosen_wirings(app: App, harnesses: Sequence[str]) -> dict[str, Wiring]:
    """Return the wirings of the harnesses named, or else of those on this machine."""
    known = app.wirings()
    names = [app.harness_name(name) for name in harnesses] or [name for name in known if known[name].present]
    for name in names:
        if name not in known:
            raise BeaconError(f"no plugin can set up {name}; {app.why_no_wiring(name)}")
    return {name: known[name] for name in names}


def _skill_steps(app: App, *, undo: bool) -> Iterable[Step]:
    wirings = [Wiring(present=True), *(each for each in app.wirings().values() if each.present)]
    environment, plan = app.environment, steps.removal_steps if undo else steps.install_steps
    folders = dict.fromkeys(steps.skill_folder(each, environment) for each in wirings)
    return [step for folder in folders for step in plan(folder, environment)]


def carry_out(app: App, plan: Iterable[Step], *, dry_run: bool = False) -> None:
    done = [step if dry_run else _applied(step) for step in plan]
    changes = sum(bool(step.apply) for step in done)
    entries = [
        {"path": str(step.path), "summary": step.summary, "changed": bool(step.apply) and not dry_run}
        | present(harness=step.harness, error=step.failed and step.summary)
        for step in done
    ]
    ending = f"{count(changes, 'change')} {'to make' if dry_run else 'made'}." if changes else "Nothing to change."
    app.emit({"dry_run": dry_run, "steps": entries}, [*(_line(step) for step in done if not step.failed), ending])
    if failures := [step for step in done if step.failed]:
        for step in failures:
            note(f"error: {step.summary}")
        raise click.exceptions.Exit(1)


def _applied(step: Step) -> Step:
    try:
        if step.apply:
            step.apply()
    except (BeaconError, OSError) as error:
        advice = "" if isinstance(error, BeaconError) else "; make it writable and run again"
        return evolve(step, summary=describe(error) + advice, apply=None, failed=True)
    return step


def _line(step: Step) -> str:
    return f"{'*' if step.apply else ' '} {step.path}: {step.summary}"
