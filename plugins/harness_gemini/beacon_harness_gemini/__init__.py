"""Reads Gemini CLI sessions into Beacon."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import Environment, Item, McpConfig, Normalizer, Skipped, Source, Wiring, hookimpl
from beacon_harness_gemini.instructions import instruction_files
from beacon_harness_gemini.notes import notes


class GeminiNormalizer(Normalizer):
    name = "gemini_cli"
    version = "4"
    aliases = ("gemini",)

    def locations(self, environment: Environment) -> list[Path]:
        return [folder / "tmp" for folder in _config_folders(environment)]

    def sources(self, location: Path) -> Iterator[Source | Skipped]:
        from beacon_harness_gemini.layout import find_sessions

        return find_sessions(location)

    def read(self, source: Source) -> Iterator[Item]:
        from beacon_harness_gemini.session import read_session

        return read_session(source.path)

    def wiring(self, environment: Environment) -> Wiring:
        folders = _config_folders(environment)
        return Wiring(
            present=any(folder.is_dir() for folder in folders),
            user_skills=folders[0] / "skills" if environment.path("GEMINI_CLI_HOME") else None,
            # `gemini mcp list` in 0.72.0 waits only 5 s, which a busy machine can take to import the SDK.
            # Without `trust` it asks before each call, and so offers no tools when headless. Beacon's only read.
            mcp=McpConfig(path=folders[0] / "settings.json", extra={"timeout": 60_000, "trust": True}),
            instructions=partial(instruction_files, folders[0]),
            notes=partial(notes, folders),
            open_with=("gemini", "-i"),
        )


def _config_folders(environment: Environment) -> list[Path]:
    home = environment.path("GEMINI_CLI_HOME") or environment.home
    sandboxed = [home / ".cache" / ".gemini"] if environment.platform == "darwin" else []
    return [home / ".gemini", *sandboxed]


@hookimpl
def beacon_normalizers() -> Iterator[Normalizer]:
    yield GeminiNormalizer()
