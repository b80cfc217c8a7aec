"""When `--watch` should sync again.

A sync looks at every source, which is too much to do every few seconds for a large history. So between syncs only the
places where a change is likely are looked at, and the rest wait for a time in proportion to what a sync costs.
Unlike the system's notifications this has no limit on folders, and works on network drives.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from heapq import nlargest
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from beacon_core.errors import BeaconError
from beacon_core.memory.beacon import Beacon
from beacon_core.traces.index import Index
from beacon_core.traces.report import HarnessReport

_REST_PER_WORK = 200
"""Idle syncs then take half a percent of a core."""
_LONGEST_REST = 600
_RECENT_SESSIONS = 100
_COARSEST_FILE_TIME = 2
"""In seconds, as on FAT."""


class Synced(NamedTuple):
    reports: Sequence[HarnessReport]
    """Empty if it failed."""
    started: float
    """In seconds since the epoch."""
    cpu_seconds: float


def measured(sync: Callable[[], Sequence[HarnessReport]]) -> Synced:
    started, cpu = time.time(), time.process_time()
    return Synced(sync(), started, time.process_time() - cpu)


def wait_for_cause(beacon: Beacon, last: Synced, interval: float, sleep: Callable[[float], None] = time.sleep) -> None:
    """Sleep for one interval or more, until a sync is worth running again."""
    paths = _likely_to_change(beacon, last.reports)
    before = _stamps(paths)
    # The stamps are taken after the sync, so they would hide a change that it came too early to see.
    since, until = last.started - _COARSEST_FILE_TIME, time.time() + _COARSEST_FILE_TIME
    is_busy = any(stamp and since <= stamp.modified <= until for stamp in before)
    is_idle = last.reports and not is_busy and not any(each.traces_changed for each in last.reports)
    rest = min(last.cpu_seconds * _REST_PER_WORK, _LONGEST_REST) if is_idle else 0
    sleep(interval)
    while (rest := rest - interval) > 0 and _stamps(paths) == before:
        sleep(interval)


class _Stamp(NamedTuple):
    modified: float
    size: int


def _likely_to_change(beacon: Beacon, reports: Sequence[HarnessReport]) -> list[Path]:
    """The config, each harness's locations, the latest sessions, and the folders where their successors will appear."""
    locations = {path for report in reports for path in report.locations}
    paths = {beacon.environment.config_path, *locations}
    for source in (*_recent_sources(beacon), *_just_created(reports)):
        paths |= {source, Path(f"{source}-wal"), *_folders_within(locations, source)}
    return list(paths)


def _recent_sources(beacon: Beacon) -> set[Path]:
    # The next sync says what is wrong with the index.
    with suppress(BeaconError), closing(Index.open(beacon.index_path)) as index:
        rows = index.query("SELECT path FROM traces ORDER BY ended_at DESC LIMIT ?", _RECENT_SESSIONS)
        return {Path(path) for (path,) in rows}
    return set()


def _just_created(reports: Sequence[HarnessReport]) -> list[Path]:
    """Return the newest files that give no trace yet. A harness may create one long before the first message."""
    paths = {Path(key.path) for report in reports for key in report.traceless}
    return nlargest(_RECENT_SESSIONS, paths, key=lambda path: _stamp(path) or _Stamp(0, 0))


def _folders_within(locations: set[Path], source: Path) -> Iterator[Path]:
    return takewhile(lambda folder: not locations.isdisjoint(folder.parents), source.parents)


def _stamps(paths: Sequence[Path]) -> list[_Stamp | None]:
    return [_stamp(path) for path in paths]


def _stamp(path: Path) -> _Stamp | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return _Stamp(stat.st_mtime, stat.st_size)
