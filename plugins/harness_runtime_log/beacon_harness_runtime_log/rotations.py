"""Which files make up one log: the live file, and `.1` (the newest rotation), `.2` and so on."""

import re
from collections.abc import Iterator
from pathlib import Path

from beacon_core import Skipped, Source, find_sources

_SUFFIXES = r"(?:\.([0-9]+))?(?:\.gz|\.zst)?"


def find_logs(location: Path) -> Iterator[Source | Skipped]:
    """One source for each log, named after its live file even while that is missing."""
    logs: dict[Path, None] = {}
    for each in find_sources(location, "*.jsonl", "*.jsonl.[0-9]", "*.jsonl.[0-9][0-9]"):
        if isinstance(each, Skipped):
            yield each
        else:
            logs[each.path.with_name(re.sub(f"(?<=.){_SUFFIXES}$", "", each.path.name, count=1))] = None
    for log in logs:
        files = [Source.of(path) for path in files_of(log)]
        stamp = " ".join(f"{each.path.name}:{each.stamp}" for each in files)
        yield Source(path=log, stamp=stamp, size=sum(each.size for each in files))


def files_of(log: Path) -> list[Path]:
    """Those that exist, oldest first. A plain file wins over its compressed twin."""
    fits = re.compile(re.escape(log.name) + _SUFFIXES).fullmatch
    try:
        paths = sorted(log.parent.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    by_age: dict[int, Path] = {}
    for path in paths:
        if (match := fits(path.name)) and path.is_file():
            by_age.setdefault(int(match[1] or -1), path)
    return [by_age[age] for age in sorted(by_age, reverse=True)]
