"""Reads Codex sessions into Beacon."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import (
    Environment,
    Item,
    McpConfig,
    Normalizer,
    Resumable,
    Skipped,
    Source,
    Wiring,
    hookimpl,
    open_source,
)
from beacon_harness_codex.instructions import instruction_files
from beacon_harness_codex.layout import SESSION_FOLDERS, codex_home, find_rollouts
from beacon_harness_codex.notes import notes

_LONGEST_METADATA = 1 << 20


class CodexNormalizer(Normalizer):
    name = "codex_cli"
    version = "3"
    aliases = ("codex", "codex-cli")

    def locations(self, environment: Environment) -> list[Path]:
        return [codex_home(environment) / folder for folder in SESSION_FOLDERS]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        return find_rollouts(location)

    def read(self, source: Source) -> Iterator[Item]:
        return self.resumable(source).read_file(source.path)

    def resumable(self, source: Source) -> Resumable:
        from beacon_harness_codex.rollout import Rollout

        return Rollout(source.path)

    def starts_with_its_folder(self, source: Source) -> bool:
        # If the first `session_meta` has no remote, one that is written on resuming may give it.
        with open_source(source.path) as stream:
            return b'"repository_url"' in stream.readline(_LONGEST_METADATA)

    def wiring(self, environment: Environment) -> Wiring:
        home = codex_home(environment)
        mcp = McpConfig(
            path=home / "config.toml",
            table=("mcp_servers",),
            # Otherwise 0.177.3 shows the model only the server's name and the start of its instructions.
            extra={"omit_tools_from": ["deferred"]},
            # It starts a turn without a server that is slow to start. `required` on the entry would also make it
            # wait, but then Codex refuses to start at all once Beacon is moved or removed.
            settings={"mcp_optional_startup_grace_ms": 15_000},
        )
        return Wiring(
            present=home.is_dir(),
            mcp=mcp,
            instructions=partial(instruction_files, home),
            notes=partial(notes, home),
            open_with=("codex",),
        )


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield CodexNormalizer()
