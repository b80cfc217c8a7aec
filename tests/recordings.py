"""Laying out a harness plugin's recordings, and comparing what is read with their `expected.json`."""

import posixpath
import shutil
import sqlite3
from contextlib import closing


def lay(source, target):
    """Copy a folder, building each `X.sql` into the database `X`."""
    for path in (each for each in source.rglob("*") if each.is_file()):
        copy = target / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".sql":
            with closing(sqlite3.connect(copy.with_suffix(""))) as database:
                database.executescript(path.read_text(encoding="utf-8"))
        else:
            shutil.copyfile(path, copy)
    return target


def assert_matches(history, expected):
    """Compare one session of an `expected.json` with what `read_history` gave."""
    trace, events = history.traces[expected["id"]], history.events[expected["id"]]
    assert trace.info.cwd == (expected["cwd"] or "")
    assert [each.text for each in events if each.type == "user_message"] == expected["user_prompts"]
    ran = [each for each in events if each.type == "command" and not each.by_user and each.status != "denied"]
    assert [each.command for each in ran] == [each["command"] for each in expected["commands"]]
    for event, command in zip(ran, expected["commands"], strict=True):
        assert {"ok": False, "failed": True}.get(event.status) == command["failed"], command
        assert event.exit_code == command.get("exit_code", event.exit_code), command
    edited = [each.path for each in events if each.type == "file" and each.status not in ("failed", "denied")]
    assert list(dict.fromkeys(edited)) == [posixpath.join(trace.info.cwd, each) for each in expected["files_edited"]]
