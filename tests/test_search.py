"""Finding the session that met an error, and how that ended."""

import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest
from support import ROOT, Session, ask, run

from beacon_core.traces import chunks, failures, schema
from beacon_core.traces.query import parse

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


def test_an_index_of_format_2_gains_the_failures_of_a_trace_whose_file_has_gone(home):
    shutil.copytree(ROOT / "tests/fixtures/formats/2/endpoint", folder := home / ".beacon/endpoint")
    with closing(sqlite3.connect(folder / "trace-index.db")) as connection, connection:
        # Format 2 stored such an output, and left it out of the full-text table.
        rowid, trace_id, data = connection.execute("SELECT id, trace, data FROM chunks").fetchone()
        rows = [*chunks.unpack(data)[:-1], {"type": "mcp", "tool": "query", "status": "failed", "output": ERROR}]
        connection.execute("UPDATE chunks SET data = ? WHERE id = ?", (chunks.pack(rows), rowid))
    [first, *_] = ask(*TRACES, "search", ERROR)["traces"]
    assert (first["id"], first["score"] > 2) == (trace_id, True)


def test_what_counts_as_a_failure_changes_only_with_the_index_s_format():
    """Deleting a row of the full-text table with other words than it was given corrupts the table."""
    assert (schema.FORMAT, zlib.crc32(failures.ERROR_LINE.encode())) == (3, 2300131953)


def test_the_phrase_comes_first_then_words_said_together_and_quotes_require_the_phrase(shop):
    apart = Session(shop, "command command command").reply("not not " + "filler " * 60).command("make found found")
    together = Session(shop).prompt("I found that the command is not there")
    exact = Session(shop).command("make", "noise " * 500 + "\nsh: lint: command not found", 127)
    assert found("command not found") == [exact.id, together.id, apart.id]
    assert found('"command not found"') == found('make "not found"') == [exact.id]
    assert found('"not command" found') == found('"comman"zebra') == []


def test_with_no_whole_match_the_nearest_are_given_and_said_to_be_partial(shop):
    same = Session(shop).command("go vet", "cart/sum.go:12:9: undefined: errors", 1)
    other = Session(shop, "undefined errors in cart sum").command("go vet", "tax/rate.go:40:2: undefined: rate", 1)
    reply = ask(*TRACES, "search", "cart/sum.go:40:2: undefined: errors")
    assert reply["partial"] and [each["id"] for each in reply["traces"]] == [same.id]
    assert reply["traces"][0]["snippets"][0]["number"] == 2
    assert found("undefined rate zebra") == [other.id, same.id]
    assert "No session holds all" in run(*TRACES, "search", "undefined zebra").stderr
    assert not ask(*TRACES, "search", "undefined")["partial"]
    assert ask(*TRACES, "list", "-q", "undefined zebra")["traces"] == []


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("command not found", "a command: sh: Command not found", ["Command not found"]),
        ("not found", "cannot open notes: profound, not foundry", ["not foundry"]),
        ("found not", "cannot open notes: profound, not here, found", ["not", "found"]),
        ('"go test"', "go tests, go-test", ["go-test"]),
        ("uokk", "a quokka", ["uokka"]),
        ("数据", "迁移数据库", ["数据"]),
        ("==", "a == b", ["=="]),
    ],
)
def test_whole_words_are_highlighted(query, text, marked):
    assert [text[start:end] for start, end in parse(query).spans(text)] == marked


def test_a_result_shows_the_error_its_event_and_how_it_ended(shop):
    session = Session(shop).command("go build | head", "noise\n" * 50 + f"main.go:3:7: {ERROR}").edit(shop / "main.go")
    session.command("go build | head")
    assert run(*TRACES, "search", ERROR).stdout.splitlines()[1:] == [
        f"    #2 command [failed, though it exited 0]: main.go:3:7: {ERROR}",
        "        -> passed at #4: go build | head, after 1 change: #3 main.go",
    ]
    [snippet] = ask(*TRACES, "search", ERROR)["traces"][0]["snippets"]
    assert (snippet["ending"]["passed"]["number"], snippet["ending"]["change_count"]) == (4, 1)


def test_show_tells_a_failing_call_from_a_working_one_and_shortens_all_but_the_event_asked_for(shop):
    session = Session(shop).tool("mcp__db__query", {"table": "user"}, "no such table", True)
    session.tool("mcp__db__query", {"table": "users", "note": "n" * 900}).command("make", "x" * 9000, 1)
    shown = run(*TRACES, "show", session.id).stdout
    assert '{"table":"user"}' in shown and '"table":"users"' in shown and "-> passed at #3" in shown
    assert len(shown) < 2500
    for flags in (["--full"], ["--around-event", 4]):
        assert "x" * 9000 in run(*TRACES, "show", session.id, *flags).stdout
