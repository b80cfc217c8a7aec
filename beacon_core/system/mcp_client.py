"""Starting an MCP server as a harness would, and talking to it with the official client."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from beacon_core.errors import BeaconError, describe

_SECONDS = 30


@frozen
class Probe:
    tools: list[str]
    reply: str


def probe(
    command: Sequence[str],
    variables: Mapping[str, str],
    cwd: Path,
    arguments: Mapping[str, Any] | None = None,
) -> Probe:
    """List the server's tools, and with `arguments` call `get_memory_context`."""
    # Not at the top: they take longer to import than all the rest of `beacon status`, which loads this module.
    import asyncio

    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.types import TextContent

    server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(variables), cwd=cwd)

    async def talk() -> Probe:
        with Path(os.devnull).open("w") as errors:
            async with asyncio.timeout(_SECONDS), Client(stdio_client(server, errors)) as client:
                tools = [tool.name for tool in (await client.list_tools()).tools]
                if arguments is None:
                    return Probe(tools, "")
                result = await client.call_tool("get_memory_context", dict(arguments))
                reply = "".join(part.text for part in result.content if isinstance(part, TextContent))
        if result.is_error:
            raise BeaconError(reply)
        return Probe(tools, reply)

    try:
        return asyncio.run(talk())
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        raise BeaconError(
            f"`{' '.join(command)}` did not answer over MCP ({describe(cause)}); run it in a terminal to see why"
        ) from error
