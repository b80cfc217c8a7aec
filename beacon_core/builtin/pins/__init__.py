"""Keeping lessons in the files that harnesses load: pins, scoped rules and installed skills."""

from collections.abc import Iterator

from beacon_core import Check, Command, ReviewAction, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(
        name="memory pin", help="Put lessons in the files that every harness loads.", load=f"{__name__}.commands:pin"
    )
    yield Command(
        name="memory unpin", help="Take lessons out of the instruction files.", load=f"{__name__}.commands:unpin"
    )
    yield Command(
        name="memory pins", help="List this repository's pins, and your own.", load=f"{__name__}.commands:list_pins"
    )


@hookimpl
def beacon_checks() -> Iterator[Check]:
    from beacon_core.builtin.pins import checks

    yield checks.WrittenFiles()
    yield checks.Pinned()


@hookimpl
def beacon_review_actions() -> Iterator[ReviewAction]:
    from beacon_core.builtin.pins.review_action import PinAction

    yield PinAction()
