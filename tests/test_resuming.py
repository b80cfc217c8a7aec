"""A long file that grows is read from its bookmark, and gives just what reading all of it does."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import ROOT, Session, ask, fake_token, run, spawn, stored_bytes

from beacon_core import Environment, Normalizer, Source
from beacon_core.registry import Registry
from beacon_core.traces import bookmarks, chunks, jobs, resuming
from beacon_core.traces.assemble import assemble
from beacon_core.traces.bookmarks import Bookmark, Found

RECORDINGS = [
    (name, path)
    for plugin, name in (("claude", "claude_code"), ("codex", "codex_cli"))
    for path in sorted((ROOT / f"plugins/harness_{plugin}/tests/fixtures").rglob("*.jsonl"))
]
PASSWORD = "".join(("Tr0ub4", "dor-Xk", "93mQz7"))


@pytest.fixture
def whole_readings(monkeypatch):
    """Every file counts as long. The list gains a path each time that one is read from its start."""
    paths, read_whole = [], resuming.LongFile.read_whole
    monkeypatch.setattr(jobs, "LONG", 0)
    monkeypatch.setattr(
        resuming.LongFile, "read_whole", lambda file, checksum: paths.append(file.path) or read_whole(file, checksum)
    )
    return paths


def unpacked(record):
    return msgspec.msgpack.decode(chunks.decompress(record), type=Bookmark)


def kept_bookmarks():
    with closing(sqlite3.connect(Path.home() / ".beacon/endpoint/trace-index.db")) as connection:
        return [unpacked(record) for (record,) in connection.execute("SELECT record FROM bookmarks")]


def everything_stored():
    found = stored_bytes()
    for each in kept_bookmarks():
        found += each.pickled + b"".join(chunks.decompress(one) for one in each.pieces if isinstance(one, bytes))
    return found


def events(session):
    return ask("endpoint", "traces", "show", session.id, "--limit", 1000)["events"]


def assert_as_if_read_once(session):
    resumed = events(session)
    run("endpoint", "traces", "reset", "--yes")
    assert events(session) == resumed


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(RECORDINGS), st.data())
def test_a_recording_that_grows_by_any_steps_reads_as_it_does_whole(whole_readings, monkeypatch, recording, data):
    monkeypatch.setattr(chunks, "SIZE", data.draw(st.sampled_from([2, 5, 256])))
    name, original = recording
    lines = original.read_bytes().splitlines(keepends=True)
    for place in data.draw(st.lists(st.integers(0, len(lines) - 1), max_size=2)):
        lines[place] = data.draw(st.sampled_from([b"", lines[place][:40], b"not JSON\n", lines[place] * 2]))
    content = b"".join(lines)
    line_ends = st.integers(0, len(lines)).map(lambda number: sum(map(len, lines[:number])))
    sizes = sorted(data.draw(st.lists(line_ends | st.integers(0, len(content)), min_size=1, max_size=4)))
    registry, found, keys = Registry(Environment.current(), pytest.fail), None, set()
    with tempfile.TemporaryDirectory() as folder:
        for size in (*sizes, len(content)):
            (path := Path(folder, original.name)).write_bytes(content[:size])
            source, normalizer = Source.of(path), registry.all(Normalizer)[name]
            reading = jobs.read(registry, jobs.Task(jobs.Job(name, source), found))
            whole = assemble(lambda: normalizer.read(source), name, registry.redaction())  # noqa: B023
            assert [(each.trace, each.blobs, each.place) for each in reading.traces] == [
                (each.trace, each.blobs, each.place) for each in whole.traces
            ]
            assert reading.skipped == whole.skipped
            keys |= {key for each in reading.traces for key in each.keys}
            assert keys >= {key for each in whole.traces for key in each.keys}
            found = None
            if reading.bookmark:
                found = Found(unpacked(reading.bookmark), [blob for each in reading.traces for blob in each.blobs])


@pytest.mark.parametrize("name", ["claude_code", "codex_cli"])
def test_each_recording_is_resumed_at_its_middle(whole_readings, tmp_path, name):
    registry, originals = Registry(Environment.current(), pytest.fail), [p for of, p in RECORDINGS if of == name]
    for original in originals:
        content, path = original.read_bytes(), tmp_path / original.name
        path.write_bytes(content[: len(content) // 2])
        first = jobs.read(registry, jobs.Task(jobs.Job(name, Source.of(path))))
        path.write_bytes(content)
        found = Found(unpacked(first.bookmark), [blob for each in first.traces for blob in each.blobs])
        assert jobs.read(registry, jobs.Task(jobs.Job(name, Source.of(path)), found)).grew_from == first.checksum
    assert len(whole_readings) == len(originals) > 10


def test_another_process_goes_on_from_a_bookmark(whole_readings, shop):
    session = Session(shop).tool("Read", {"file_path": "notes.txt"}, "x " * (1 << 20))
    spawn("endpoint", "sync")
    repeated = session.path.read_text().splitlines()[0]
    with session.path.open("a") as stream:
        print(repeated, file=stream)
    session.command("pytest", "1 failed", 1)
    assert [each["type"] for each in events(session)] == ["user_message", "tool_call", "command"]
    assert whole_readings == []


def test_a_file_whose_start_has_changed_is_read_whole(whole_readings, shop):
    session = Session(shop, "one")
    run("endpoint", "sync")
    session.path.write_text(session.path.read_text().replace('"one"', '"two"'))
    session.reply("done")
    assert "two" in json.dumps(events(session))
    assert len(whole_readings) == 2


def test_a_secret_is_still_hidden_where_later_lines_repeat_it(whole_readings, shop):
    session = Session(shop, f"try {PASSWORD} there").prompt(f"DB_PASSWORD={PASSWORD}").prompt("go on")
    run("endpoint", "sync")
    session.reply(f"I logged in with {PASSWORD} now")
    assert "I logged in with [REDACTED] now" in json.dumps(events(session))
    assert len(whole_readings) == len(kept_bookmarks()) == 1
    assert PASSWORD.encode() not in everything_stored()
    assert_as_if_read_once(session)


def test_a_secret_that_later_lines_reveal_is_hidden_in_earlier_ones(whole_readings, shop):
    session = Session(shop, f"try {PASSWORD} there")
    assert PASSWORD in json.dumps(events(session))
    session.prompt(f"DB_PASSWORD={PASSWORD}").prompt("go on")
    assert PASSWORD not in json.dumps(events(session))
    assert PASSWORD.encode() not in everything_stored()


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_secret_that_later_lines_reveal_is_erased_from_search_and_findings(whole_readings, shop, is_cut):
    secret = PASSWORD.replace("-", "").lower()  # One word, spelt as the search table has it.
    Session(shop).command("./login bob", "Error: login refused for bob", 1)
    session = Session(shop, f"try {secret} there").command(f"./login bob {secret}", "Error: login refused for bob", 1)
    run("memory", "patterns")
    assert secret.encode() in everything_stored()
    if is_cut:
        session.path.write_text("")
    session.prompt(f"DB_PASSWORD={secret}")
    assert len(found := events(session)) == 3 and "try [REDACTED] there" in json.dumps(found)
    assert secret[2:].encode() not in everything_stored()
    with closing(sqlite3.connect(Path.home() / ".beacon/endpoint/trace-index.db")) as connection:
        assert not connection.execute("SELECT 1 FROM findings").fetchall()


def test_a_reader_that_holds_a_secret_leaves_no_bookmark(whole_readings, shop):
    session = Session(shop)
    waiting = {"type": "queue-operation", "operation": "enqueue", "sessionId": session.name}
    with session.path.open("a") as stream:
        print(json.dumps(waiting | {"content": f"use {fake_token()}"}), file=stream)
    run("endpoint", "sync")
    assert kept_bookmarks() == []


def test_a_new_redaction_pattern_reaches_what_was_read_before(whole_readings, shop, home):
    session = Session(shop, "ask zorblat17")
    run("endpoint", "sync")
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['zorblat\\d+']")
    session.prompt("again")
    run("endpoint", "sync")
    assert b"zorblat17" not in everything_stored()


def test_a_forgotten_session_leaves_no_bookmark_however_it_grows(whole_readings, shop):
    session = Session(shop, "zorblat")
    run("endpoint", "traces", "forget", session.id, "--yes")
    session.prompt("zorblat again")
    run("endpoint", "sync")
    assert kept_bookmarks() == []


def test_a_fork_that_copies_more_of_its_parent_leaves_out_all_the_copies(whole_readings, shop):
    parent = Session(shop, "one").prompt("two")
    run("endpoint", "sync")
    first, second = parent.path.read_text().splitlines(keepends=True)
    fork = Session(shop, "own")
    fork.path.write_text(first + fork.path.read_text())
    run("endpoint", "sync")
    with fork.path.open("a") as stream:
        stream.write(second)
    assert [each["content"]["text"] for each in events(fork)] == ["own"]


@pytest.mark.parametrize("fault", ["damaged", "other code", "a function"])
def test_a_bookmark_that_cannot_be_trusted_is_passed_over(whole_readings, monkeypatch, shop, home, fault):
    session = Session(shop)
    run("endpoint", "sync")
    [bookmark], made = kept_bookmarks(), home / "made"
    if fault == "other code":
        monkeypatch.setattr(bookmarks, "_edited_at", lambda module: 1)
    else:
        pickled = b"cos\nmkdir\n(V%b\ntR." % bytes(made)
        record = b"junk" if fault == "damaged" else msgspec.structs.replace(bookmark, pickled=pickled).packed()
        with closing(sqlite3.connect(home / ".beacon/endpoint/trace-index.db")) as connection, connection:
            connection.execute("UPDATE bookmarks SET record = ?", (record,))
    session.reply("done")
    assert len(events(session)) == len(whole_readings) == 2
    assert not made.exists()
