"""Sharing lessons through git."""

from collections.abc import Iterator

from beacon_core import Check, Command, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(
        name="memory export",
        help="Write this project's lessons to .agents/memory/.",
        load=f"{__name__}.commands:export",
    )
    yield Command(
        name="memory import",
        help="Bring changes in .agents/memory/ in for review.",
        load=f"{__name__}.commands:import_",
    )


@hookimpl
def beacon_checks() -> Iterator[Check]:
    from beacon_core.builtin.team import checks

    yield checks.SharedFiles()
