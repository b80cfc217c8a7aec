"""A command after one line is added to a session of 500 MB."""

import itertools
import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from measure import SYNC, Timed, cold, middle, timed
from stage import BEACON, ask
from table import row, within
from workplace import Workplace

from parts.scale import one_long_session

_SESSION = "00000000-0000-4000-8000-000000000000"
_PROMPTS: dict[str, Callable[[str], dict]] = {
    "Codex": lambda text: {"type": "event_msg", "payload": {"type": "user_message", "message": text}},
    "Claude Code": lambda text: {"type": "user", "sessionId": _SESSION, "message": {"content": text}},
}
_RUNS = 3


def run(place: Workplace) -> None:
    size, peaks = place.sized(500) * 10**6, []
    for harness, make in (("Codex", one_long_session), ("Claude Code", _one_long_transcript)):
        file = make(place.history()[0], home := place.empty_home("growing"), size)
        with file.open() as stream:
            folder = next(found[1] for line in stream if (found := re.search('"cwd": ?"(.+?)"', line)))
        for name, command in (("sync", SYNC), ("status", (*BEACON, "status", "--project", folder))):
            first, events = cold(home, *command), _events(home)
            later = middle([_after_one_line(home, file, harness, command) for _ in range(_RUNS)])
            assert _events(home) == events + _RUNS
            work = f"`{name}` after one more line, {harness} session of {size / 1e6:g} MB"
            within(work, later.seconds, "the first", first.seconds, 0.1)
            peaks += [first.megabytes, later.megabytes]
        shutil.rmtree(home)
    row("Largest process of those", max(peaks), "the session", size / 1e6, "150 MB", max(peaks) <= 150, "MB")


def _one_long_transcript(home: Path, target: Path, size: int) -> Path:
    """Join Claude Code's sessions, from the first again with other record ids if they are too few."""
    (file := target / f".claude/projects/long/{_SESSION}.jsonl").parent.mkdir(parents=True)
    with file.open("wb") as stream:
        paths = sorted(home.glob(".claude/**/*.jsonl"))
        for number, path in enumerate(itertools.cycle(paths)):
            data = path.read_bytes().replace(path.stem.encode(), _SESSION.encode())
            # Otherwise each would start the conversation afresh, and take back all before it.
            data = data.replace(b'"parentUuid":null', b'"parentUuid":"earlier"')
            stream.write(re.sub(rb'(?<=[uU]uid":")..', b"%02x" % (number // len(paths)), data))
            if stream.tell() >= size:
                break
    return file


def _after_one_line(home: Path, file: Path, harness: str, command: tuple[object, ...]) -> Timed:
    with file.open("a") as stream:
        print(json.dumps(_PROMPTS[harness](f"Go on from {file.stat().st_size}")), file=stream)
    return timed(home, *command)


def _events(home: Path) -> int:
    [trace] = ask(home, "endpoint", "traces", "list", "--no-sync")["traces"]
    return trace["event_count"]
