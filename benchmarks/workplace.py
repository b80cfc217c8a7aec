"""The throwaway HOMEs that `make bench` works in, and what it fills them with."""

import json
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from measure import Timed, timed

_HERE = Path(__file__).parent
QUERIES = [each["text"] for each in json.loads((_HERE / "recall.json").read_bytes())["queries"]]


class Workplace(NamedTuple):
    folder: Path
    agentsview: Path
    shrink: int

    def sized(self, number: int) -> int:
        return max(number // self.shrink, 1)

    def empty_home(self, name: str) -> Path:
        shutil.rmtree(home := self.folder / name, ignore_errors=True)
        home.mkdir(parents=True)
        return home

    def history(self) -> tuple[Path, dict]:
        """The HOME with 1,000 sessions, and what make_corpus.py said of it. It is kept for the next run."""
        name = f"sessions-{self.sized(1000)}"
        if not (record := self.folder / f"{name}.json").exists():
            record.write_text(_generate(self.empty_home(name), "--sessions", self.sized(1000)))
        return self.folder / name, json.loads(record.read_text())

    def dense_history(self, word: str) -> Path:
        _generate(home := self.empty_home(f"dense-{word}"), "--sessions", self.sized(200), "--word", word)
        return home

    def wide_history(self, name: str, sessions: int, projects: int) -> Path:
        _generate(home := self.empty_home(name), "--sessions", sessions, "--projects", projects)
        return home

    def peer_sync(self, home: Path) -> Timed:
        return timed(home, self.agentsview, "sync", AGENTSVIEW_NO_DAEMON="1")


def _generate(home: Path, *arguments: object, script: str = "make_corpus.py") -> str:
    """In another process, since each command that this one starts inherits its peak memory."""
    return timed(home, sys.executable, _HERE / script, home, *arguments).output


def add_memories(home: Path, number: int) -> Path:
    """In place of any that it has. Returns their project."""
    _generate(home, project := home / "shop", number, script="make_memories.py")
    return project
