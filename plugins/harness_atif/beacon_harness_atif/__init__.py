"""Reads ATIF trajectory files into Beacon."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import Environment, Item, Normalizer, Skipped, Source, find_sources, hookimpl


class AtifNormalizer(Normalizer):
    name = "atif"
    version = "3"

    def locations(self, environment: Environment) -> list[Path]:
        return []

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        return find_sources(location, "*.json")

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_atif.trajectory import read_trajectory

        return read_trajectory(source.path)


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield AtifNormalizer()
