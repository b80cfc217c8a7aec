"""Reads the original Beacon's runtime log."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import Environment, Item, Normalizer, Skipped, Source, hookimpl
from beacon_harness_runtime_log.rotations import files_of, find_logs


class RuntimeLogNormalizer(Normalizer):
    name = "runtime_log"
    version = "3"
    aliases = ("runtime-log",)

    def locations(self, environment: Environment) -> list[Path]:
        log = environment.log_path or environment.beacon_home / "endpoint" / "logs" / "runtime.jsonl"
        # A location that does not exist is not listed, so a rotation stands in for a missing live file.
        return [log] if log.exists() else files_of(log)[-1:] or [log]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        return find_logs(location)

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_runtime_log.log import read_log

        return read_log(source.path)


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield RuntimeLogNormalizer()
