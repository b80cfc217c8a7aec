"""Reads OpenCode sessions into Beacon."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import Environment, Item, Normalizer, Skipped, Source, Wiring, database_stamp, hookimpl


class OpenCodeNormalizer(Normalizer):
    name = "opencode"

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
        config = (environment.path("XDG_CONFIG_HOME") or environment.home / ".config") / "opencode"
        return Wiring(present=_data_folder(environment).is_dir() or config.is_dir())


def _data_folder(environment: Environment) -> Path:
    """OpenCode follows XDG on macOS and Windows too."""
    return (environment.path("XDG_DATA_HOME") or environment.home / ".local" / "share") / "opencode"


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield OpenCodeNormalizer()
