"""`beacon version`."""

import platform

import click

from beacon_core.app import App
from beacon_core.cli.command import command
from beacon_core.system.output import note
from beacon_core.version import __version__


@command("version")
@click.option("--check", is_flag=True, help="Accepted for older scripts; Beacon never looks for updates.")
def version(app: App, check: bool) -> None:
    """Print Beacon's version."""
    if check:
        note("Beacon does not go online to look for updates; pull its repository and install again.")
    app.emit({"version": __version__, "python": platform.python_version()}, [f"beacon version {__version__}"])
