"""Reads Cursor chats into Beacon."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import (
    Environment,
    Item,
    McpConfig,
    Normalizer,
    Skipped,
    Source,
    Wiring,
    database_stamp,
    editor_folder,
    hookimpl,
)
from beacon_harness_cursor.instructions import instruction_files


class CursorNormalizer(Normalizer):
    name = "cursor"
    version = "3"
    aliases = ("cursor-agent", "cursor-cli")

    def locations(self, environment: Environment) -> list[Path]:
        user, dot = editor_folder(environment, "Cursor"), environment.home / ".cursor"
        # The usual folder keeps the chats from before a variable was set.
        data = dict.fromkeys((dot, environment.path("CURSOR_DATA_DIR") or dot))
        cli = (*data, environment.path("CURSOR_CONFIG_DIR") or dot, _xdg_config(environment) / "cursor")
        stores = dict.fromkeys(folder / name for folder in cli for name in ("chats", "acp-sessions"))
        projects = (folder / "projects" for folder in data)
        return [user / "globalStorage" / "state.vscdb", user / "workspaceStorage", *stores, *projects]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        from beacon_harness_cursor.discovery import list_sources

        return list_sources(location)

    def listing_stamp(self, location: Path) -> str:
        if location.name == "workspaceStorage":
            return "|".join(map(database_stamp, sorted(location.glob("*/state.vscdb"))))
        return database_stamp(location) if location.suffix == ".vscdb" else ""

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_cursor.discovery import read_source

        return read_source(source)

    def wiring(self, environment: Environment) -> Wiring:
        folder = environment.home / ".cursor"
        mcp = McpConfig(path=folder / "mcp.json", extra={"type": "stdio"})
        present = folder.is_dir() or editor_folder(environment, "Cursor").parent.is_dir()
        return Wiring(present=present, mcp=mcp, instructions=instruction_files)


def _xdg_config(environment: Environment) -> Path:
    return environment.path("XDG_CONFIG_HOME") or environment.home / ".config"


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield CursorNormalizer()
