"""A cold index of 10,000 sessions, and of one session of 1 GB."""

import itertools
import re
import shutil
from pathlib import Path

from measure import Timed, cold, floor
from stage import ask
from table import linear, row
from workplace import Workplace


def run(place: Workplace) -> None:
    home, summary = place.history()
    sessions, size = summary["sessions"], place.sized(10**9)

    _many_sessions(home, large := place.empty_home("large"))
    ours, usual = _cold_between(home, large, 10 * sessions)
    linear(name := f"{10 * sessions:,} sessions", ours.seconds, sessions, usual)
    _memory_row(name, ours, large)

    one_long_session(home, large := place.empty_home("large"), size)
    ours, usual = _cold_between(home, large, 1)
    # One file cannot be shared between processes, so its time is doubled as well as scaled by size.
    name, expected = f"One session of {size / 1e9:g} GB", usual * 2 * size / summary["bytes"]
    met = ours.seconds <= 1.2 * expected
    row(name, ours.seconds, "the same rate in one process", expected, "linear, within 20%", met)
    _memory_row(name, ours, large)
    shutil.rmtree(large)


def _cold_between(home: Path, large: Path, traces: int) -> tuple[Timed, float]:
    """With the mean seconds for the usual history, just before and just after."""
    before, ours, after = cold(home), cold(large), cold(home)
    assert ask(large, "endpoint", "traces", "status")["traces"] == traces
    return ours, (before.seconds + after.seconds) / 2


def _memory_row(name: str, ours: Timed, home: Path) -> None:
    row(f"{name}, memory", ours.megabytes, "floor", floor(home).megabytes, "300 MB", ours.megabytes < 300, "MB")


def _renumbered(data: bytes, copy: int) -> bytes:
    """The same session under other ids, so that it is not taken for a fork."""
    return re.sub(rb"-[0-9a-f]{2}(?=[0-9a-f]{10}\")", b"-%02x" % copy, data)


def _many_sessions(home: Path, target: Path) -> None:
    for path in sorted(home.rglob("*.jsonl")):
        data = path.read_bytes()
        for copy in range(10):
            file = target / path.relative_to(home).with_stem(f"{path.stem[:-12]}{copy:02x}{path.stem[-10:]}")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(_renumbered(data, copy))


def one_long_session(home: Path, target: Path, size: int) -> Path:
    (file := target / ".codex/sessions/rollout-long.jsonl").parent.mkdir(parents=True)
    with file.open("wb") as stream:
        for number, path in enumerate(itertools.cycle(sorted(home.glob(".codex/**/*.jsonl")))):
            data = _renumbered(path.read_bytes(), number % 256)
            stream.write(data.partition(b"\n")[2] if number else data)
            if stream.tell() >= size:
                break
    return file
