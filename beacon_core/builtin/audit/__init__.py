"""Holding instruction files against the code and the history."""

from collections.abc import Iterator

from beacon_core import Check, Command, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(
        name="memory audit",
        help="List what instruction files cite that is not there or keeps failing.",
        load=f"{__name__}.commands:audit",
    )


@hookimpl
def beacon_checks() -> Iterator[Check]:
    from beacon_core.builtin.audit import checks

    yield checks.AuditFindings()
