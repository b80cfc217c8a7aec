"""The read-only MCP server."""

from collections.abc import Iterator

from beacon_core import Command, hookimpl


@hookimpl
def beacon_commands() -> Iterator[Command]:
    yield Command(
        name="mcp serve", help="Serve approved lessons over MCP, read-only.", load=f"{__name__}.commands:serve"
    )
    yield Command(
        name="mcp doctor", help="Try the server, and print a client configuration.", load=f"{__name__}.commands:doctor"
    )
