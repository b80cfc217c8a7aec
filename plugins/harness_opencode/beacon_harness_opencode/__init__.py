"""Reads OpenCode sessions into Beacon."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import Environment, Item, McpConfig, Normalizer, Skipped, Source, Wiring, database_stamp, hookimpl
from beacon_harness_opencode.instructions import instruction_files
from beacon_harness_opencode.settings import user_folders


class OpenCodeNormalizer(Normalizer):
    name = "opencode"
    version = "3"

    def locations(self, environment: Environment) -> list[Path]:
        folder = _data_folder(environment)
        # Builds off the release channel write opencode-<channel>.db.
        databases = [folder / "opencode.db", *sorted(folder.glob("opencode-*.db"))]
        chosen = environment.variables.get("OPENCODE_DB", "").strip()
        if chosen and chosen != ":memory:":
            databases.append(folder / chosen)
        return [*dict.fromkeys(databases), folder / "storage"]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        from beacon_harness_opencode.stores import list_sources

        return list_sources(location)

    def listing_stamp(self, location: Path) -> str:
        return database_stamp(location) if location.is_file() else ""

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_opencode.stores import read_source

        return read_source(source)

    def wiring(self, environment: Environment) -> Wiring:
        folder = user_folders(environment)[0]
        path = folder / ("opencode.jsonc" if (folder / "opencode.jsonc").is_file() else "opencode.json")
        mcp = McpConfig(path=path, table=("mcp",), extra={"type": "local"}, one_list=True, variables_key="environment")
        return Wiring(
            present=_data_folder(environment).is_dir() or folder.is_dir(),
            mcp=mcp,
            open_with=("opencode", "--prompt"),
            instructions=partial(instruction_files, environment),
        )


def _data_folder(environment: Environment) -> Path:
    """OpenCode follows XDG on macOS and Windows too."""
    return (environment.path("XDG_DATA_HOME") or environment.home / ".local" / "share") / "opencode"


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield OpenCodeNormalizer()
