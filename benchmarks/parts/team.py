"""`export` and `import --approve`, from 1,000 to 10,000 lessons."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from measure import Timed, medians, middle, timed
from stage import BEACON
from table import linear, row, within
from workplace import Workplace, add_memories

_STORE = ".beacon/endpoint/memory.db"


def run(place: Workplace) -> None:
    some, many = (place.sized(100) * times for times in (10, 100))
    projects = {size: add_memories(place.empty_home(f"team-{size}"), size) for size in (some, many)}

    rounds = [(*_export_twice(projects[some], some), *_export_twice(projects[many], many)) for _ in range(3)]
    small, _, _, large, large_again, rewritten = zip(*rounds, strict=True)
    linear(f"`export`, {many:,} memories", middle(large).seconds, some, middle(small).seconds)
    within("`export` again, no change", middle(large_again).seconds, "the first", middle(large).seconds, 0.1)
    row("Files written by that", max(rewritten), "lessons and the database", many + 1, "none", not any(rewritten), "")

    small, large = medians(3, *(partial(_import, projects[size], size) for size in (some, many)))
    linear(f"`import --approve`, {many:,} files", large.seconds, some, small.seconds)


def _memory(project: Path, *arguments: str) -> Timed:
    return timed(project.parent, *BEACON, "memory", *arguments, "--project", project, "--json")


def _export_twice(project: Path, size: int) -> tuple[Timed, Timed, int]:
    """Into an empty folder, and then again; with how many files the second run wrote."""
    shutil.rmtree(project / ".agents", ignore_errors=True)
    # Otherwise export would take the files for ones that the team had deleted, and leave them out.
    with closing(sqlite3.connect(project.parent / _STORE)) as store, store:
        store.execute("DELETE FROM beacon_shared")
    first = _memory(project, "export")
    assert len(json.loads(first.output)["written"]) == size
    before = _stamps(project.parent)
    again = _memory(project, "export")
    return first, again, len(_stamps(project.parent) - before)


def _stamps(home: Path) -> set[tuple[Path, int]]:
    return {(path, path.stat().st_mtime_ns) for path in home.rglob("*") if path.is_file()}


def _import(project: Path, size: int) -> Timed:
    """As a teammate who has no memory yet."""
    (project.parent / _STORE).unlink()
    done = _memory(project, "import", "--approve")
    assert [each["state"] for each in json.loads(done.output)["candidates"]] == ["approved"] * size
    return done
