"""Reads Pi sessions into Beacon."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import Environment, Item, McpConfig, Normalizer, Skipped, Source, Wiring, find_sources, hookimpl
from beacon_harness_pi.instructions import instruction_files


class PiNormalizer(Normalizer):
    name = "pi_cli"
    version = "3"
    aliases = ("pi",)

    def locations(self, environment: Environment) -> list[Path]:
        usual = _agent_folder(environment) / "sessions"
        moved = environment.path("PI_CODING_AGENT_SESSION_DIR")
        return [usual, moved] if moved and not moved.is_relative_to(usual) else [usual]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        return find_sources(location, "*.jsonl")

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_pi.session import read_session

        return read_session(source.path)

    def wiring(self, environment: Environment) -> Wiring:
        folder = _agent_folder(environment)
        # Without `exposure`, 1.10.0 offers the tools only inside `codemode` scripts.
        mcp = McpConfig(path=folder / "mcp.json", extra={"exposure": "direct"})
        return Wiring(
            present=folder.is_dir(), mcp=mcp, instructions=partial(instruction_files, folder), open_with=("pi",)
        )


def _agent_folder(environment: Environment) -> Path:
    return environment.path("PI_CODING_AGENT_DIR") or environment.home / ".pi" / "agent"


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield PiNormalizer()
