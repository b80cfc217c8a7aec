"""A read-only dashboard for Beacon's memory and its evidence."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from beacon_core import Command, hookimpl

if TYPE_CHECKING:
    import click

HELP = "Browse memory and its evidence on a local, read-only page."


def _load() -> "click.Command":
    from beacon_dashboard.command import dashboard

    return dashboard


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(name="endpoint dashboard", help=HELP, load=_load)
