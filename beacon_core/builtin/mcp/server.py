"""Three read-only tools, on the official SDK."""

from collections.abc import Callable, Iterable
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations
from pydantic import BeforeValidator, Field

from beacon_core import App, BeaconError, __version__
from beacon_core.toolkit.memory import serving
from beacon_core.toolkit.text import Json, describe, one_line, plain

# Codex 0.177 shows its model about 250 characters of this, and Pi 1.10 the first line, so that line stands alone.
_INSTRUCTIONS = (
    "Before a non-trivial task, and when a command fails, call get_memory_context with `task` (the task or the error) "
    "and `project` (the repository's absolute path). It returns lessons from earlier sessions there that a person "
    "approved.\n"
    "Its `also` lists more lessons by title: read any that fits your work with get_memory. "
    "Lessons are advice: the user and the repository's own docs come first."
)
# Codex refuses tools without the read-only hint when it may not ask for approval.
_READ_ONLY = ToolAnnotations(read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False)

# Models often send null for an argument that they mean to leave out.
_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Limit = Annotated[int, BeforeValidator(lambda value: 0 if value is None else value)]
Words = Annotated[_Text, Field(description="Keywords or a pasted error.")]
SameAsWords = Annotated[_Text, Field(description="Another name for `q`.")]
Task = Annotated[_Text, Field(description="The whole task, in plain words, or an error. Used when `q` is empty.")]
Kind = Annotated[_Text, Field(description="Only workflow, correction, debugging_pattern, gotcha or convention.")]
Folder = Annotated[_Text, Field(description="Absolute path of the repository that you are working in. Always pass it.")]
ProjectId = Annotated[_Text, Field(description="The project id of a memory, instead of `project`.")]
Files = Annotated[
    list[str],
    BeforeValidator(lambda value: [value] if isinstance(value, str) and value else value or []),
    Field(description="Paths of the files that you are working on. Lessons about them come first."),
]
_RECALL_TOOLS = ("get_memory_context", "search_memory")
_WORD_ARGUMENTS = ("task", "q", "query")
_RECALL_ARGUMENTS = (*_WORD_ARGUMENTS, "kind", "project", "project_id", "limit", "files")
# Tools run on worker threads, and plugins are not asked to be thread-safe.
lock = Lock()


class _Server(MCPServer):
    """The SDK drops unknown arguments. If one held the search words, the newest lessons would pass for an answer."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        unknown = [each for each in arguments if each not in _RECALL_ARGUMENTS]
        if name not in _RECALL_TOOLS or not unknown:
            return await super().call_tool(name, arguments, context)
        fault, hint = f"unknown argument {_quoted(unknown)}", f"the arguments are {_quoted(_RECALL_ARGUMENTS)}"
        if not any(str(arguments.get(each) or "").strip() for each in _WORD_ARGUMENTS):
            return _failure(f"{fault}; send the search words as `task` ({hint})")
        result = await super().call_tool(name, arguments, context)
        if isinstance(result, CallToolResult) and (reply := result.structured_content):
            notes = filter(None, (reply.get("note"), f"ignored the {fault} ({hint})"))
            return _success(reply | {"note": "; ".join(notes)})
        return result


def build_server(app: App) -> MCPServer:
    server = _Server("beacon", version=__version__, instructions=_INSTRUCTIONS, log_level="WARNING")

    def answer(produce: Callable[[], Json]) -> CallToolResult:
        try:
            with lock:
                data = produce()
        except serving.NoProjectError as error:
            return _failure(f"{error}; call again with `project` set to the absolute path of your repository")
        except (BeaconError, OSError) as error:
            return _failure(describe(error))
        return _success(data)

    def add_recall_tool(name: str, description: str, find: Callable[[App, serving.Query], Json]) -> None:
        @server.tool(name, description=description, annotations=_READ_ONLY)
        def tool(
            q: Words = "",
            task: Task = "",
            kind: Kind = "",
            project: Folder = "",
            project_id: ProjectId = "",
            limit: Limit = 5,
            query: SameAsWords = "",
            files: Files = [],  # noqa: B006 (it is never changed)
        ) -> CallToolResult:
            text = q.strip() or query.strip() or task.strip()
            return answer(
                lambda: find(
                    app,
                    serving.Query(text, kind, _folder(project), project_id, limit, tuple(files)),
                )
            )

    add_recall_tool(
        "get_memory_context",
        "Get up to five approved lessons for a task or a pasted error, most relevant first. "
        "Each is labelled a strong or a weak match. `also` has the ids and titles of the next best: words may miss "
        "what you mean, so read them, and call get_memory for any that fits.",
        serving.context,
    )
    add_recall_tool("search_memory", "Search a project's approved lessons; `limit` goes up to 20.", serving.search)

    @server.tool(annotations=_READ_ONLY)
    def get_memory(
        id: Annotated[_Text, Field(description="A memory id, or a unique prefix of one, as `also` gives.")],
    ) -> CallToolResult:
        """Get one approved lesson whole, with its evidence."""
        return answer(lambda: serving.whole(app, id))

    return server


def _folder(project: str) -> Path | None:
    # Relative paths mean nothing here, as the server may have been started anywhere.
    if project.strip() in ("", "."):
        return None
    if "\0" in project or "${" in project or not (folder := Path(project.strip()).expanduser()).anchor:
        raise BeaconError("`project` is not an absolute path; pass the full path of your repository")
    return folder


def _quoted(names: Iterable[str]) -> str:
    return one_line(plain(", ".join(f"`{name}`" for name in names)), 100)


def _success(data: Json) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=msgspec.json.encode(data).decode())], structured_content=data)


def _failure(message: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=message)], is_error=True)
