"""Serving the tools on standard input and output, or over HTTP to clients that have the token."""

import os
import secrets
import socket
import sys
from contextlib import redirect_stdout, suppress

import anyio
from mcp.server import MCPServer
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import PARSE_ERROR, ErrorData, JSONRPCError
from pydantic import ValidationError
from starlette.types import Receive, Scope, Send

from beacon_core import BeaconError, Environment
from beacon_core.builtin.mcp import stdin
from beacon_core.builtin.mcp.server import lock
from beacon_core.toolkit.files import database
from beacon_core.toolkit.machine import loopback
from beacon_core.toolkit.terminal import stdout

_SHORTEST_TOKEN = 32


def serve_stdio(server: MCPServer) -> None:
    stdin.relay(lock.locked)
    # The SDK takes the stream for itself, and points its descriptor at stderr.
    with redirect_stdout(stdout()):
        anyio.run(_serve_stdio, server)


async def _serve_stdio(server: MCPServer) -> None:
    """As the SDK's own (mcp 2.4.1), which leaves a client waiting when its line is not JSON."""
    passed_on, received = anyio.create_memory_object_stream[SessionMessage | Exception]()
    async with stdio_server() as (requests, replies), anyio.create_task_group() as tasks:
        sys.stdout = sys.stderr  # Or what a plugin prints could wait in a buffer until the SDK gives the stream back.

        async def answer_what_is_not_json() -> None:
            async with passed_on, requests:
                async for request in requests:
                    if isinstance(request, ValidationError) and request.errors()[0]["type"] == "json_invalid":
                        error = ErrorData(code=PARSE_ERROR, message="Parse error: send one JSON message to a line")
                        await replies.send(SessionMessage(JSONRPCError(jsonrpc="2.0", id=None, error=error)))
                    else:
                        await passed_on.send(request)

        tasks.start_soon(answer_what_is_not_json)
        inner = server._lowlevel_server
        await inner.run(received, replies, inner.create_initialization_options())


def http_token(environment: Environment) -> str:
    """Return the token that HTTP clients must send. The first call makes it, in a file that only its owner can read."""
    path = environment.config_path.with_name("mcp-token")
    database.make_private_folder(path.parent)
    with (
        suppress(FileExistsError),
        open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream,
    ):
        stream.write(secrets.token_urlsafe(32))
    token = path.read_text("ascii", "replace").strip()
    if len(token) < _SHORTEST_TOKEN or (os.name == "posix" and path.stat().st_mode & 0o077):
        raise BeaconError(f"the token in {path} is too short, or others can read it; delete it, and a new one is made")
    return token


def serve_http(server: MCPServer, listener: socket.socket, token: str) -> None:
    import uvicorn
    from mcp.server.transport_security import TransportSecuritySettings
    from starlette.responses import JSONResponse

    hosts = loopback.allowed_hosts(listener)
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{host}" for host in hosts])
    app = server.streamable_http_app(json_response=True, stateless_http=True, transport_security=security)
    app.add_route("/health", lambda _: JSONResponse({"status": "ok"}))
    advice = "send the Authorization header that `beacon mcp doctor --transport http` prints"
    refusal = JSONResponse({"error": f"the token is missing or wrong; {advice}"}, 401, {"WWW-Authenticate": "Bearer"})

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, sent = dict(scope.get("headers", ())).get(b"authorization", b"").partition(b" ")
        has_token = scheme.lower() == b"bearer" and secrets.compare_digest(sent.strip(), token.encode())
        is_open = scope["type"] == "lifespan" or scope["path"] == "/health"
        await (app if has_token or is_open else refusal)(scope, receive, send)

    uvicorn.Server(uvicorn.Config(guarded, log_level="warning")).run([listener])
