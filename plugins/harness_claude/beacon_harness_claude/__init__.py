"""Reads Claude Code sessions into Beacon."""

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
    find_sources,
    hookimpl,
)

# The prompt box's history and a workflow's journal are JSONL too.
_NOT_TRANSCRIPTS = frozenset(("history.jsonl", "journal.jsonl"))


class ClaudeCodeNormalizer(Normalizer):
    name = "claude_code"
    version = "3"
    aliases = ("claude", "claude-code")

    def locations(self, environment: Environment) -> list[Path]:
        return [_config_folder(environment) / "projects"]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        for each in find_sources(location, "*.jsonl"):
            if isinstance(each, Skipped) or each.path.name not in _NOT_TRANSCRIPTS or each.path == location:
                yield each

    def read(self, source: Source) -> Iterator[Item]:
        return self.resumable(source).read_file(source.path)

    def resumable(self, source: Source) -> Resumable:
        from beacon_harness_claude.transcript import Transcript

        return Transcript(source.path)

    def starts_with_its_folder(self, source: Source) -> bool:
        from beacon_harness_claude.transcript import holds_one_agent

        return holds_one_agent(source.path)

    def wiring(self, environment: Environment) -> Wiring:
        from beacon_harness_claude.instructions import instruction_files
        from beacon_harness_claude.notes import notes

        folder = _config_folder(environment)
        settings = (environment.path("CLAUDE_CONFIG_DIR") or environment.home) / ".claude.json"
        mcp = McpConfig(
            path=settings,
            # Without `alwaysLoad`, 2.1.358 waits about 2 s for a server, and then sends only its tools' names.
            extra={"type": "stdio", "alwaysLoad": True},
            # With it, about 5 s, which a busy machine can still take to start Beacon.
            settings={"env.MCP_CONNECT_TIMEOUT_MS": "15000"},
        )
        return Wiring(
            present=folder.is_dir() or settings.is_file(),
            project_skills=".claude/skills",
            user_skills=folder / "skills",
            mcp=mcp,
            instructions=partial(instruction_files, folder, environment.home),
            notes=partial(notes, folder),
            open_with=("claude",),
        )


def _config_folder(environment: Environment) -> Path:
    return environment.path("CLAUDE_CONFIG_DIR") or environment.home / ".claude"


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield ClaudeCodeNormalizer()
