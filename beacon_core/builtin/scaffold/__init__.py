"""Starting a new plugin."""

from collections.abc import Iterator

from beacon_core import Command, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(
        name="plugins new", help="Write a plugin package that is ready to be changed.", load=f"{__name__}.commands:new"
    )
