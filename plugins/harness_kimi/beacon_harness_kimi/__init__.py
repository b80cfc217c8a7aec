"""Reads Kimi Code sessions into Beacon."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import Environment, Item, McpConfig, Normalizer, Skipped, Source, Wiring, find_sources, hookimpl


class KimiNormalizer(Normalizer):
    name = "kimi_code"
    version = "2"
    aliases = ("kimi", "kimi-code")

    def locations(self, environment: Environment) -> list[Path]:
        return [_data_folder(environment) / "sessions"]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        return find_sources(location, "wire.jsonl")

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_kimi.wire import read_wire

        return read_wire(source.path)

    def wiring(self, environment: Environment) -> Wiring:
        from beacon_harness_kimi.instructions import instruction_files

        folder = _data_folder(environment)
        instructions = partial(instruction_files, folder, environment.home)
        return Wiring(present=folder.is_dir(), mcp=McpConfig(path=folder / "mcp.json"), instructions=instructions)


def _data_folder(environment: Environment) -> Path:
    return environment.path("KIMI_CODE_HOME") or environment.home / ".kimi-code"


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield KimiNormalizer()
