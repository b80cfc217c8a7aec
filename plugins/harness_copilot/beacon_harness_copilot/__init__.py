"""Reads GitHub Copilot CLI sessions into Beacon."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import Environment, Item, McpConfig, Normalizer, Skipped, Source, Wiring, find_sources, hookimpl
from beacon_harness_copilot.instructions import instruction_files

_LEGACY_FOLDER = "history-session-state"


class CopilotNormalizer(Normalizer):
    name = "copilot_cli"
    version = "3"
    aliases = ("copilot",)

    def locations(self, environment: Environment) -> list[Path]:
        return [_config_folder(environment) / name for name in ("session-state", _LEGACY_FOLDER)]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        for each in find_sources(location, "*.jsonl", "session_*.json"):
            if isinstance(each, Skipped) or each.path == location or not _is_artifact(each.path):
                yield each

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_copilot.event_log import read_event_log

        if source.path.parent.name == _LEGACY_FOLDER:
            return iter([Skipped(reason="written before Copilot CLI 0.0.342; resume the session there to convert it")])
        return read_event_log(source.path)

    def wiring(self, environment: Environment) -> Wiring:
        folder = _config_folder(environment)
        return Wiring(
            present=folder.is_dir(),
            open_with=("copilot", "-i"),
            # Setting COPILOT_HOME turns ~/.agents/skills off.
            user_skills=folder / "skills" if environment.path("COPILOT_HOME") else None,
            mcp=McpConfig(path=folder / "mcp-config.json", extra={"type": "local", "tools": ["*"]}),
            instructions=partial(instruction_files, folder),
        )


def _config_folder(environment: Environment) -> Path:
    return environment.path("COPILOT_HOME") or environment.home / ".copilot"


def _is_artifact(path: Path) -> bool:
    """The folders inside a session's own hold snapshots and the agent's files, which may be JSONL too."""
    return "session-state" in path.parts[:-3] and not path.name.startswith("events.jsonl")


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield CopilotNormalizer()
