"""Reviewing drafts in a terminal."""

from collections.abc import Iterator

from beacon_core import Check, Command, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(
        name="memory review",
        help="Approve, edit or reject what waits, one key press each.",
        load=f"{__name__}.commands:review",
    )


@hookimpl
def beacon_checks() -> Iterator[Check]:
    from beacon_core.builtin.review import checks

    yield checks.Drafts()
