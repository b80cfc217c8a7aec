"""A command after one line is added to a session of 500 MB."""

import json
import shutil
from pathlib import Path

from measure import SYNC, Timed, cold, middle, timed
from stage import BEACON, ask
from table import row, within
from workplace import Workplace

from parts.scale import one_long_session


def run(place: Workplace) -> None:
    size, home = place.sized(500) * 10**6, place.empty_home("growing")
    file = one_long_session(place.history()[0], home, size)
    with file.open("rb") as stream:
        folder = json.loads(stream.readline())["payload"]["cwd"]
    peaks = []
    for name, command in (("sync", SYNC), ("status", (*BEACON, "status", "--project", folder))):
        first, events = cold(home, *command), _events(home)
        later = middle([_after_one_line(home, file, command) for _ in range(5)])
        assert _events(home) == events + 5
        work = f"`{name}` after one more line in a session of {size / 1e6:g} MB"
        within(work, later.seconds, "the first", first.seconds, 0.1)
        peaks += [first.megabytes, later.megabytes]
    row("Largest process of those", max(peaks), "the session", size / 1e6, "150 MB", max(peaks) <= 150, "MB")
    shutil.rmtree(home)


def _after_one_line(home: Path, file: Path, command: tuple[object, ...]) -> Timed:
    payload = {"type": "user_message", "message": f"Go on from {file.stat().st_size}"}
    with file.open("a") as stream:
        print(json.dumps({"type": "event_msg", "payload": payload}), file=stream)
    return timed(home, *command)


def _events(home: Path) -> int:
    [trace] = ask(home, "endpoint", "traces", "list", "--no-sync")["traces"]
    return trace["event_count"]
