"""Having the person's own agent draft lessons."""

from collections.abc import Iterator

from beacon_core import Check, Command, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(
        name="memory distill",
        help="Open your own agent to draft lessons from this history.",
        load=f"{__name__}.commands:distill",
    )
    yield Command(
        name="memory digest",
        help="Print the next part of the history that nobody has distilled.",
        load=f"{__name__}.commands:digest",
    )


@hookimpl
def beacon_checks() -> Iterator[Check]:
    from beacon_core.builtin.distill import checks

    yield checks.Undistilled()
