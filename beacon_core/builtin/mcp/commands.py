"""`beacon mcp serve|doctor`."""

import errno
import json
import sys
from pathlib import Path

import click

from beacon_core import App, BeaconError, command
from beacon_core.toolkit.machine import loopback, probe
from beacon_core.toolkit.terminal import note, options

_transport = options(
    click.option("--transport", type=click.Choice(["stdio", "http"]), default="stdio", help="How clients connect."),
    click.option("--addr", default="127.0.0.1:8766", show_default=True, help="Loopback address for HTTP."),
)


@command("serve")
@_transport
def serve(app: App, transport: str, addr: str) -> None:
    """Serve approved lessons over MCP, read-only."""
    listener = loopback.listen(addr) if transport == "http" else None
    from beacon_core.builtin.mcp.server import build_server
    from beacon_core.builtin.mcp.transports import http_token, serve_http, serve_stdio

    server = build_server(app)
    if listener:
        token = http_token(app.environment)
        note(f"Serving MCP at http://{loopback.authority(listener)}/mcp")
        note("Clients need a token; `beacon mcp doctor --transport http` prints their configuration.")
        serve_http(server, listener, token)
    else:
        serve_stdio(server)


@command("doctor")
@_transport
def doctor(app: App, transport: str, addr: str) -> None:
    """Start the server, list its tools and print a client configuration."""
    from beacon_core.builtin.mcp.transports import http_token

    environment = app.environment
    state = f" ({addr} is {_state_of(addr)})" if transport == "http" else ""
    with app.store() as store:
        memories = len(store.live_memories())
    log = ["--log-path", str(environment.log_path)] if environment.log_path else []
    arguments = ["mcp", "serve", "--transport", "stdio", *log]
    tools = probe([sys.executable, "-m", "beacon_core", *arguments], environment.variables, Path(sys.prefix)).tools
    entry: dict[str, object] = {"command": "beacon", "args": arguments}
    if transport == "http":
        headers = {"Authorization": f"Bearer {http_token(environment)}"}
        entry = {"type": "http", "url": f"http://{addr}/mcp", "headers": headers}
    config = {"mcpServers": {"beacon": entry}}
    data = {"transport": transport, "store_path": str(store.path), "approved_memories": memories}
    lines = [
        f"Transport: {transport}{state}",
        f"Memory: {store.path} ({memories} approved)",
        f"Tools: {', '.join(tools)}",
        "Client configuration:",
        json.dumps(config, indent=2),
    ]
    app.emit(data | {"tools": tools, "client_config": config}, lines)


def _state_of(address: str) -> str:
    """Say whether an address is free. One in use is no fault: a running server's clients need its configuration."""
    try:
        loopback.listen(address).close()
    except BeaconError as error:
        if getattr(error.__cause__, "errno", None) != errno.EADDRINUSE:
            raise
        return "in use; if not by `beacon mcp serve`, choose another with --addr"
    return "free"
