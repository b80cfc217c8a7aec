"""Reads Cline sessions into Beacon."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import Environment, Item, McpConfig, Normalizer, Skipped, Source, Wiring, editor_folder, hookimpl

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_REMOTE_EDITORS = (".vscode-server", ".cursor-server")


class ClineNormalizer(Normalizer):
    name = "cline"
    version = "2"

    def locations(self, environment: Environment) -> list[Path]:
        data = _data_folder(environment)
        sessions = environment.path("CLINE_SESSION_DATA_DIR") or data / "sessions"
        return [sessions, *(folder / "tasks" for folder in (data, *_extension_folders(environment)))]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        from beacon_harness_cline.layout import list_sources

        return list_sources(location)

    def listing_stamp(self, location: Path) -> str:
        from beacon_harness_cline.layout import sessions_stamp

        return sessions_stamp(location) if location.name == "sessions" else ""

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_cline.session import read_source

        return read_source(source)

    def wiring(self, environment: Environment) -> Wiring:
        from beacon_harness_cline.instructions import instruction_files

        data = _data_folder(environment)
        servers = environment.path("CLINE_MCP_SETTINGS_PATH") or data / "settings" / "cline_mcp_settings.json"
        return Wiring(
            present=data.is_dir() or bool(_extension_folders(environment)),
            mcp=McpConfig(path=servers),
            instructions=partial(instruction_files, _own_folder(environment), environment.home),
        )


def _own_folder(environment: Environment) -> Path:
    return environment.path("CLINE_DIR") or environment.home / ".cline"


def _data_folder(environment: Environment) -> Path:
    return environment.path("CLINE_DATA_DIR") or _own_folder(environment) / "data"


def _extension_folders(environment: Environment) -> list[Path]:
    """Only those that exist, so that `doctor` does not list editors that the person has never had."""
    users = [editor_folder(environment, name) for name in _EDITORS]
    users += [environment.home / name / "data" / "User" for name in _REMOTE_EDITORS]
    return [folder for user in users if (folder := user / "globalStorage" / "saoudrizwan.claude-dev").is_dir()]


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield ClineNormalizer()
