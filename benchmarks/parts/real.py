"""A cold index of real transcripts, if BEACON_BENCH_HOME names a folder with some in `.claude` or `.codex`."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

from measure import cold, floor, medians, megabytes
from table import row, within
from workplace import Workplace


def run(place: Workplace) -> None:
    if not (given := os.environ.get("BEACON_BENCH_HOME")):
        print("real: left out, as BEACON_BENCH_HOME is not set", file=sys.stderr)
        return
    home = place.empty_home("real")
    for name in (".claude/projects", ".codex/sessions"):
        if Path(given, name).is_dir():
            shutil.copytree(Path(given, name), home / name)
    if not (size := megabytes(home)):
        raise SystemExit(f"{given} holds no transcripts in .claude/projects or .codex/sessions")
    base, index = medians(3, partial(floor, home), partial(cold, home))
    within(f"Cold index, {size:,.0f} MB of real transcripts", index.seconds, "floor", base.seconds, 4)
    row("Its largest process", index.megabytes, "floor", base.megabytes, "150 MB", index.megabytes <= 150, "MB")
    stored = megabytes(home / ".beacon")
    row("Its index", stored, "the transcripts", size, "0.1 ×", stored <= size / 10, "MB")
    shutil.rmtree(home)
