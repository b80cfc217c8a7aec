"""`beacon mcp install|uninstall`: the server's half of `beacon setup`. As in the original Beacon, they do not ask."""

from collections.abc import Sequence

import click

from beacon_core.cli.output import warn
from beacon_core.cli.run import Run, command, options
from beacon_core.cli.setup import carry_out, chosen_wirings
from beacon_core.wiring import steps

_flags = options(
    click.option("--harness", "harnesses", multiple=True, help="Only these harnesses; repeat it, or use commas."),
    click.option("--dry-run", is_flag=True, help="Show the changes and make none."),
)


@command("install")
@_flags
def install(run: Run, harnesses: tuple[str, ...], dry_run: bool) -> None:
    """Register the MCP server in each harness on this machine."""
    chosen = chosen_wirings(run, _names(harnesses))
    if not chosen:
        warn("no harness was found; start yours once, name it with --harness, or see `beacon doctor`")
    carry_out(run, steps.register_steps(chosen, run.beacon.environment), dry_run=dry_run)


@command("uninstall")
@_flags
def uninstall(run: Run, harnesses: tuple[str, ...], dry_run: bool) -> None:
    """Remove the MCP server wherever Beacon registered it."""
    only = chosen_wirings(run, _names(harnesses)) if harnesses else ()
    carry_out(run, steps.unregister_steps(only, run.beacon.environment), dry_run=dry_run)


def _names(values: Sequence[str]) -> list[str]:
    return [name for value in values for name in value.split(",") if name.strip()]
