"""One screen that says what to do next."""

from collections.abc import Iterator

from beacon_core import Check, Command, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(
        name="status", help="Say what needs attention here, each with its command.", load=f"{__name__}.commands:status"
    )


@hookimpl
def beacon_checks() -> Iterator[Check]:
    from beacon_core.builtin.status import checks

    yield checks.Stale()
    yield checks.Recurring()
