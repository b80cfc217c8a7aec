"""Three read-only tools, on the official SDK."""

import socket
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Annotated

import orjson
from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BeforeValidator, Field

from beacon_core.errors import BeaconError, describe
from beacon_core.mcp import stdin
from beacon_core.services import recall
from beacon_core.services.app import Beacon
from beacon_core.traces.views import Json
from beacon_core.version import __version__

_INSTRUCTIONS = (
    "Lessons that earlier agents learned in a repository and a person approved. Call get_memory_context "
    "before a non-trivial task and when a command fails, with `project` set to the repository's absolute "
    "path. Lessons are advice: the user and the repository's own docs come first."
)
# Codex refuses tools without the read-only hint when it may not ask for approval.
_READ_ONLY = ToolAnnotations(read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False)

# Models often send null for an argument that they mean to leave out.
_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Limit = Annotated[int, BeforeValidator(lambda value: 0 if value is None else value)]
Words = Annotated[_Text, Field(description="Keywords or a pasted error.")]
Task = Annotated[_Text, Field(description="The whole task, in plain words. Used when `q` is empty.")]
Kind = Annotated[_Text, Field(description="Only workflow, correction, debugging_pattern, gotcha or convention.")]
Folder = Annotated[_Text, Field(description="Absolute path of the repository that you are working in. Always pass it.")]
ProjectId = Annotated[_Text, Field(description="The project id of a memory, instead of `project`.")]
# Tools run on worker threads, and plugins are not asked to be thread-safe.
_lock = Lock()


def build_server(beacon: Beacon) -> MCPServer:
    server = MCPServer("beacon", version=__version__, instructions=_INSTRUCTIONS, log_level="WARNING")

    def answer(produce: Callable[[], Json]) -> CallToolResult:
        try:
            with _lock:
                data = produce()
        except recall.NoProjectError as error:
            return _failure(f"{error}; call again with `project` set to the absolute path of your repository")
        except (BeaconError, OSError) as error:
            return _failure(describe(error))
        return CallToolResult(content=[TextContent(text=orjson.dumps(data).decode())], structured_content=data)

    def add_recall_tool(name: str, description: str, find: Callable[[Beacon, recall.Query], Json]) -> None:
        @server.tool(name, description=description, annotations=_READ_ONLY)
        def tool(
            q: Words = "",
            task: Task = "",
            kind: Kind = "",
            project: Folder = "",
            project_id: ProjectId = "",
            limit: Limit = 5,
        ) -> CallToolResult:
            text = q.strip() or task
            return answer(
                lambda: find(
                    beacon,
                    recall.Query(text=text, kind=kind, project=_folder(project), project_id=project_id, limit=limit),
                )
            )

    add_recall_tool(
        "get_memory_context",
        "Get up to five approved lessons for a task or a pasted error, most relevant first. "
        "Each is labelled a strong or a weak match.",
        recall.context,
    )
    add_recall_tool("search_memory", "Search a project's approved lessons; `limit` goes up to 20.", recall.search)

    @server.tool(annotations=_READ_ONLY)
    def get_memory(
        id: Annotated[_Text, Field(description="A memory id, or a unique prefix of one.")],
    ) -> CallToolResult:
        """Get one approved lesson whole, with its evidence."""
        return answer(lambda: recall.whole(beacon, id))

    return server


def serve_stdio(server: MCPServer) -> None:
    stdin.relay(_lock.locked)
    server.run()


def serve_http(server: MCPServer, listener: socket.socket) -> None:
    import uvicorn
    from mcp.server.transport_security import TransportSecuritySettings
    from starlette.responses import JSONResponse

    from beacon_core.system.loopback import allowed_hosts

    hosts = allowed_hosts(listener)
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{host}" for host in hosts])
    app = server.streamable_http_app(json_response=True, stateless_http=True, transport_security=security)
    app.add_route("/health", lambda _: JSONResponse({"status": "ok"}))
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _folder(project: str) -> Path | None:
    # Relative paths mean nothing here, as the server may have been started anywhere.
    if project.strip() in ("", "."):
        return None
    if "\0" in project or "${" in project or not (folder := Path(project.strip()).expanduser()).anchor:
        raise BeaconError("`project` is not an absolute path; pass the full path of your repository")
    return folder


def _failure(message: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=message)], is_error=True)
