"""`beacon mcp serve|doctor`."""

import json
import sys
from pathlib import Path

import click

from beacon_core.cli.output import note
from beacon_core.cli.run import Run, command, options
from beacon_core.system import loopback

_transport = options(
    click.option("--transport", type=click.Choice(["stdio", "http"]), default="stdio", help="How clients connect."),
    click.option("--addr", default="127.0.0.1:8766", show_default=True, help="Loopback address for HTTP."),
)


@command("serve")
@_transport
def serve(run: Run, transport: str, addr: str) -> None:
    """Serve approved lessons over MCP, read-only."""
    listener = loopback.listen(addr) if transport == "http" else None
    from beacon_core.mcp.server import build_server, serve_http, serve_stdio

    server = build_server(run.beacon)
    if listener:
        note(f"Serving MCP at http://{loopback.authority(listener)}/mcp")
        serve_http(server, listener)
    else:
        serve_stdio(server)


@command("doctor")
@_transport
def doctor(run: Run, transport: str, addr: str) -> None:
    """Start the server, list its tools and print a client configuration."""
    from beacon_core.mcp.probe import probe

    environment = run.beacon.environment
    if transport == "http":
        loopback.listen(addr).close()
    with run.beacon.store() as store:
        memories = len(store.live_memories())
    log = ["--log-path", str(environment.log_path)] if environment.log_path else []
    arguments = ["mcp", "serve", "--transport", "stdio", *log]
    tools = probe([sys.executable, "-m", "beacon_core", *arguments], environment.variables, Path(sys.prefix)).tools
    entry = {"url": f"http://{addr}/mcp"} if transport == "http" else {"command": "beacon", "args": arguments}
    config = {"mcpServers": {"beacon": entry}}
    data = {"transport": transport, "store_path": str(store.path), "approved_memories": memories}
    lines = [
        f"Transport: {transport}" + (f" ({addr} is free)" if transport == "http" else ""),
        f"Memory: {store.path} ({memories} approved)",
        f"Tools: {', '.join(tools)}",
        "Client configuration:",
        json.dumps(config, indent=2),
    ]
    run.emit(data | {"tools": tools, "client_config": config}, lines)
