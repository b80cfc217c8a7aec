"""The host aliases in `~/.ssh/config`. Not a library: those that read it also run its `Match exec` lines."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path
from typing import NamedTuple

from beacon_core.traces.git import read

_DEEPEST_INCLUDE = 4


class Alias(NamedTuple):
    patterns: list[str]
    host_name: str

    def matches(self, host: str) -> bool:
        matching = [each for each in self.patterns if fnmatchcase(host, each.removeprefix("!"))]
        return bool(matching) and not any(each.startswith("!") for each in matching)


def read_aliases(home: Path) -> list[Alias]:
    return list(_aliases(home / ".ssh" / "config", home, ["*"], _DEEPEST_INCLUDE))


def real_host(host: str, aliases: list[Alias]) -> str:
    """Return the host that an alias stands for. A full name routed elsewhere stays: HTTPS clones have it too."""
    real = next((each.host_name.replace("%h", host) for each in aliases if each.matches(host.lower())), host)
    return real if ("." not in host or real in host) and ":" not in real else host


def _aliases(path: Path, home: Path, patterns: list[str], depth: int) -> Iterator[Alias]:
    for line in read(path).splitlines():
        keyword, *values = line.partition("#")[0].replace("=", " ", 1).replace('"', "").split() or [""]
        match keyword.lower():
            case "host":
                patterns = [each.lower() for each in values]
            case "match":
                patterns = []
            case "hostname" if values:
                yield Alias(patterns, values[0].lower())
            case "include" if depth:
                for included in _included(values, home):
                    yield from _aliases(included, home, patterns, depth - 1)


def _included(values: list[str], home: Path) -> Iterator[Path]:
    for value in values:
        folder = home if value.startswith("~/") else home / ".ssh"
        if "\0" not in value:
            yield from (folder / name for name in sorted(glob(value.removeprefix("~/"), root_dir=folder)))  # noqa: PTH207
