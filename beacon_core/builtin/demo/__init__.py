"""The loop on bundled recordings."""

from collections.abc import Iterator

from beacon_core import Command, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(name="demo", help="Run the whole loop on bundled recordings.", load=f"{__name__}.commands:demo")
