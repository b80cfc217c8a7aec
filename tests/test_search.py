"""Finding the session that met an error, and how that ended."""

import sqlite3
import zlib
from contextlib import closing

import pytest
from support import Session, ask, run

from beacon_core.traces import failures, schema

TRACES = ("endpoint", "traces")
ERROR = "not enough arguments in call to transport.Advertise"
FAILURES = {
    "exit code": lambda session: session.command("go build", ERROR, 1),
    "pipe": lambda session: session.command("go build 2>&1 | tail", f"main.go:3:7: {ERROR}"),
    "edit": lambda session: session.tool(
        "Edit", {"file_path": "/a", "old_string": "a", "new_string": "b"}, ERROR, True
    ),
    "tool": lambda session: session.tool("WebFetch", {"url": "x"}, ERROR, True),
    "mcp": lambda session: session.tool("mcp__db__query", {"sql": "x"}, ERROR, True),
}


def found(*words):
    return [each["id"] for each in ask(*TRACES, "search", *words)["traces"]]


@pytest.mark.parametrize("how", FAILURES)
def test_every_failure_is_found_by_its_output(shop, how):
    failed = FAILURES[how](Session(shop))
    Session(shop).command("go doc | tail", ERROR)
    assert found(ERROR) == [failed.id]


def test_an_index_of_format_2_gains_the_failures_of_a_trace_whose_file_has_gone(shop, home):
    session = FAILURES["pipe"](Session(shop))
    run("endpoint", "sync")
    session.path.unlink()
    with closing(sqlite3.connect(home / ".beacon/endpoint/trace-index.db")) as connection:
        connection.executescript("INSERT INTO search (search) VALUES ('delete-all'); PRAGMA user_version = 2")
        run("endpoint", "sync")
        assert connection.execute("SELECT count(*) FROM search WHERE search MATCH 'advertise'").fetchall() == [(1,)]
    assert found(ERROR) == [session.id]


def test_what_counts_as_a_failure_changes_only_with_the_index_s_format():
    """Deleting a row of the full-text table with other words than it was given corrupts the table."""
    assert (schema.FORMAT, zlib.crc32(failures.ERROR_LINE.encode())) == (3, 2300131953)
