"""Reads Codex sessions into Beacon."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import Environment, Item, McpConfig, Normalizer, Skipped, Source, Wiring, hookimpl
from beacon_harness_codex.layout import SESSION_FOLDERS, codex_home, find_rollouts


class CodexNormalizer(Normalizer):
    name = "codex_cli"
    version = "2"
    aliases = ("codex", "codex-cli")

    def locations(self, environment: Environment) -> list[Path]:
        return [codex_home(environment) / folder for folder in SESSION_FOLDERS]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        return find_rollouts(location)

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_codex.rollout import Rollout

        return Rollout(source.path).read()

    def wiring(self, environment: Environment) -> Wiring:
        home = codex_home(environment)
        return Wiring(present=home.is_dir(), mcp=McpConfig(path=home / "config.toml", table=("mcp_servers",)))


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield CodexNormalizer()
