"""`sync --watch` over 20,000 files: what it costs when idle, and how soon it sees a change. Linux only."""

import json
import os
import subprocess
import time
from pathlib import Path

from measure import SYNC, timed
from stage import variables
from table import row
from workplace import Workplace

_INTERVAL = 5


def run(place: Workplace) -> None:
    files = place.sized(20_000)
    home = place.wide_history("watch", files, place.sized(200))
    timed(home, *SYNC)
    oldest, *_, newest = sorted(home.rglob("*.jsonl"), key=os.path.getmtime)
    start = time.process_time()
    sum(os.stat(f"{folder}/{name}").st_size for folder, _, names in os.walk(home / ".claude") for name in names)  # noqa: PTH116
    polling = 100 * (time.process_time() - start) / _INTERVAL

    with subprocess.Popen([*SYNC, "--watch"], cwd=home, env=variables(home), stdout=subprocess.PIPE) as watcher:
        try:
            watcher.stdout.readline()
            # Only a full sync sees this, so the wait for it spans one whole idle cycle, with that sync.
            before = _cpu_seconds(watcher.pid)
            cycle = _seconds_until_seen(watcher, oldest)
            share = 100 * (_cpu_seconds(watcher.pid) - before) / cycle
            time.sleep(2 * _INTERVAL)
            prompt = _seconds_until_seen(watcher, newest)
        finally:
            watcher.terminate()
    peer = f"a `stat` of each every {_INTERVAL} s"
    row(f"Idle `--watch`, {files:,} files, share of a core", share, peer, polling, "1%", share <= 1, "%")
    row("`--watch` sees a recent session grow", prompt, "the oldest", cycle, "two intervals", prompt <= 2 * _INTERVAL)


def _seconds_until_seen(watcher: subprocess.Popen, session: Path) -> float:
    start = time.perf_counter()
    with session.open("a") as stream:
        print(json.dumps({"type": "user", "sessionId": session.stem, "message": {"content": "more"}}), file=stream)
    assert b"1 new or changed" in watcher.stdout.readline()
    return time.perf_counter() - start


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
