"""`beacon mcp install|uninstall`: the server's half of `beacon setup`. As in the original Beacon, they do not ask."""

from collections.abc import Sequence

import click

from beacon_core import App, command
from beacon_core.builtin.setup import steps
from beacon_core.builtin.setup.commands import carry_out, chosen_wirings
from beacon_core.toolkit.terminal import options, warn

_flags = options(
    click.option("--harness", "harnesses", multiple=True, help="Only these harnesses; repeat it, or use commas."),
    click.option("--dry-run", is_flag=True, help="Show the changes and make none."),
)


@command("install")
@_flags
def install(app: App, harnesses: tuple[str, ...], dry_run: bool) -> None:
    """Register the MCP server in each harness on this machine."""
    chosen = chosen_wirings(app, _names(harnesses))
    if not chosen:
        warn("no harness was found; start yours once, name it with --harness, or see `beacon doctor`")
    carry_out(app, steps.register_steps(chosen, app.environment), dry_run=dry_run)


@command("uninstall")
@_flags
def uninstall(app: App, harnesses: tuple[str, ...], dry_run: bool) -> None:
    """Remove the MCP server wherever Beacon registered it."""
    only = chosen_wirings(app, _names(harnesses)) if harnesses else ()
    carry_out(app, steps.unregister_steps(only, app.environment), dry_run=dry_run)


def _names(values: Sequence[str]) -> list[str]:
    return [name for value in values for name in value.split(",") if name.strip()]
