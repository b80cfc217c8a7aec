"""Where Codex keeps its rollouts, which is its word for session files."""

from collections.abc import Iterator
from pathlib import Path

from beacon_core import Environment, Skipped, Source, find_sources

SESSION_FOLDERS = ("sessions", "archived_sessions")
_NOT_SESSIONS = ("history.jsonl", "session_index.jsonl")


def codex_home(environment: Environment) -> Path:
    return environment.path("CODEX_HOME") or environment.home / ".codex"


def find_rollouts(location: Path) -> Iterator[Source | Skipped]:
    """The rollouts in a Codex home, in any other folder, or in one file."""
    for place in _places(location):
        for found in find_sources(place, "*.jsonl"):
            if not (isinstance(found, Source) and found.path.name.startswith(_NOT_SESSIONS)):
                yield found


def _places(location: Path) -> list[Path]:
    """A Codex home also holds plugin caches and whole worktrees, whose JSONL files are not sessions."""
    folders = [location / name for name in SESSION_FOLDERS if (location / name).is_dir()]
    if folders and (
        location.name == ".codex" or any((location / name).exists() for name in ("config.toml", *_NOT_SESSIONS))
    ):
        return folders + sorted(filter(Path.is_file, location.glob("*.jsonl")))
    return [location]
