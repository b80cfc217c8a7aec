"""Reads the chats of Copilot in VS Code into Beacon."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import (
    Environment,
    Item,
    McpConfig,
    Normalizer,
    Skipped,
    Source,
    Wiring,
    editor_folder,
    find_sources,
    hookimpl,
)

_NO_FOLDER = "globalStorage/emptyWindowChatSessions"


class VsCodeNormalizer(Normalizer):
    name = "vscode_copilot"
    version = "2"
    aliases = ("vscode", "copilot-chat")

    def locations(self, environment: Environment) -> list[Path]:
        return [user / name for user in _user_folders(environment) for name in ("workspaceStorage", _NO_FOLDER)]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        for folder in _chat_folders(location):
            for found in find_sources(folder, "*.jsonl", "*.json"):
                if isinstance(found, Skipped) or found.path == location or not _is_superseded(found.path):
                    yield found

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_vscode.chat import read_chat

        return read_chat(source.path)

    def wiring(self, environment: Environment) -> Wiring:
        from beacon_harness_vscode.instructions import instruction_files

        folders = _user_folders(environment)
        user = next((each for each in folders if each.is_dir()), folders[0])
        mcp = McpConfig(path=user / "mcp.json", table=("servers",), extra={"type": "stdio"})
        return Wiring(present=user.is_dir(), mcp=mcp, instructions=partial(instruction_files, user, environment.home))


def _user_folders(environment: Environment) -> list[Path]:
    folders = [editor_folder(environment, name) for name in ("Code", "Code - Insiders")]
    shared_data = environment.path("XDG_DATA_HOME") or environment.home / ".local" / "share"
    return [*folders, shared_data / "code-server" / "User"]


def _chat_folders(location: Path) -> list[Path]:
    """Other extensions keep files beside the chats, many of them JSON, so VS Code's own folders are not searched."""
    if location.name == "workspaceStorage":
        folders = [each / "chatSessions" for each in sorted(location.iterdir())]
    elif (location / "workspaceStorage").is_dir():
        folders = [*_chat_folders(location / "workspaceStorage"), location / _NO_FOLDER]
    elif (location / "chatSessions").is_dir():
        folders = [location / "chatSessions"]
    else:
        return [location]
    return [each for each in folders if each.is_dir()]


def _is_superseded(path: Path) -> bool:
    """When VS Code goes on with a chat that it saved as one document, it starts a change log beside it."""
    return path.suffix == ".json" and path.with_suffix(".jsonl").exists()


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield VsCodeNormalizer()
