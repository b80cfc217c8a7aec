"""Timing whole commands in a throwaway HOME."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from stage import BEACON, variables

SYNC = (*BEACON, "endpoint", "sync")
SUGGEST = (*BEACON, "memory", "suggest", "--all-projects", "--json")
_FLOOR = """
import msgspec, pathlib
for path in pathlib.Path().rglob("*.jsonl"):
    for line in path.open("rb", 1 << 20):
        try:
            msgspec.json.decode(line)
        except ValueError:
            pass
"""
_QUIET = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory of its largest process."""
    output: str


def timed(home: Path, *command: object, **extra: str) -> Timed:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        environment = variables(home) | _QUIET | extra
        process = subprocess.Popen(list(map(str, command)), cwd=home, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        text = output.read().decode()
    if status:
        raise SystemExit(f"{command} failed:\n{text}")
    return Timed(seconds, usage.ru_maxrss / 1000, text)


def medians(runs: int, *measures) -> list:
    """Each measure's median. They take turns, so that a change in the machine's speed falls on all of them alike."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [middle(results) for results in zip(*rounds, strict=True)]


def floor(home: Path) -> Timed:
    """One process that reads every file and parses each line."""
    return timed(home, sys.executable, "-c", _FLOOR)


def cold(home: Path, *command: object) -> Timed:
    """A sync, or else ``command``, with nothing indexed."""
    shutil.rmtree(home / ".beacon", ignore_errors=True)
    return timed(home, *(command or SYNC))


def cold_then_suggest(home: Path) -> tuple[Timed, Timed, Timed]:
    """A cold index, the first `suggest` after it, and a later one."""
    return cold(home), timed(home, *SUGGEST), timed(home, *SUGGEST)


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def middle(results):
    return sorted(results)[len(results) // 2]
