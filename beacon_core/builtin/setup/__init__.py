"""Connecting harnesses to Beacon: their MCP configuration and skill folders."""

from collections.abc import Iterator

from beacon_core import Check, Command, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(
        name="setup",
        help="Let your agents recall: install the MCP server and skills.",
        load=f"{__name__}.commands:setup",
    )
    yield Command(
        name="skills install",
        help="Copy Beacon's three skills to where harnesses look.",
        load=f"{__name__}.commands:install",
    )
    yield Command(
        name="skills uninstall", help="Remove the skills that were copied.", load=f"{__name__}.commands:uninstall"
    )
    yield Command(
        name="mcp install",
        help="Register the MCP server in each harness on this machine.",
        load=f"{__name__}.mcp_commands:install",
    )
    yield Command(
        name="mcp uninstall",
        help="Remove the MCP server wherever Beacon registered it.",
        load=f"{__name__}.mcp_commands:uninstall",
    )


@hookimpl
def beacon_checks() -> Iterator[Check]:
    from beacon_core.builtin.setup import checks

    yield checks.NotSetUp()
    yield checks.WorkingServers()
