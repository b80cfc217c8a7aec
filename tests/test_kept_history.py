"""The index may hold the only copy of an event, and lessons cite events by number."""

import random
import sqlite3
from contextlib import closing

import pytest
from notes_harness import Notes, beacon_with, synced, texts, write
from support import ROOT, Session, ask, propose, remember, run, stored_bytes

from beacon_core import Environment, Event, Evidence, Lesson, Project
from beacon_core.memory.beacon import Beacon
from beacon_core.traces import chunks, upkeep

TRACES = ("endpoint", "traces")


def events(session):
    """As stored: a failure's ending comes from later events."""
    return [each | {"ending": None} for each in ask(*TRACES, "show", session.id, "--limit", "2000")["events"]]


SHRINKS = {
    "cut short": lambda path, data: path.write_bytes(data[: len(data) // 20]),
    "emptied": lambda path, data: path.write_bytes(b""),
    "tail zeroed": lambda path, data: path.write_bytes(data[:900].ljust(len(data) - 1, b"\0") + b"\n"),
    "middle zeroed": lambda path, data: path.write_bytes(data[:900] + b"\0" * 5000 + data[5900:]),
    "deleted": lambda path, data: path.unlink(),
}


@pytest.mark.parametrize("sync_between", [True, False])
@pytest.mark.parametrize("shrink", SHRINKS)
def test_a_source_that_shrinks_keeps_what_was_stored_and_adds_what_is_new(shop, shrink, sync_between):
    session = Session(shop)
    for number in range(chunks.SIZE + 10):
        session.command("make", f"failure {number}", 1)
    before = events(session)
    SHRINKS[shrink](session.path, session.path.read_bytes())
    said = run("endpoint", "sync").stderr if sync_between else ""
    with session.path.open("a") as stream:
        stream.write("\n")
    session.prompt("afterwards").command("make", "passed")
    said += run("endpoint", "sync").stderr
    assert said.count(f"{session.path} lost ") == 1
    after = events(session)
    assert after[: len(before)] == before
    assert [each["title"] for each in after[len(before) :]] == ["afterwards", "make"]
    session.reply("and more")
    assert run(*TRACES, "reindex").stderr == ""
    assert events(session)[:-1] == after
    assert ask(*TRACES, "list", "--project", shop)["traces"][0]["title"] == "Fix the build"


@pytest.mark.parametrize("harness", ["codex", "gemini"])
def test_a_recording_gives_the_same_trace_however_it_grew_and_was_cut(harness, home):
    recordings = (ROOT / f"plugins/harness_{harness}/tests/fixtures").rglob("*.jsonl")
    recording = min((each for each in recordings if b"xit code" in each.read_bytes().lower()), key=str)
    lines, path = recording.read_bytes().splitlines(keepends=True), home / recording.name
    name = f"{harness}_cli"

    def after(lengths):
        for length in lengths:
            path.write_bytes(b"".join(lines[:length]))
            beacon.sync([name], [path])
        return synced(beacon)

    beacon = Beacon(Environment.current(), print)
    whole = after([len(lines)])
    beacon.index_path.unlink()
    assert any(whole.values())
    assert after(range(1, len(lines) + 1)) == whole
    assert after(range(len(lines), 0, -3)) == whole


def test_events_with_no_time_are_told_apart_by_their_neighbours():
    test = {"type": "command", "command": "pytest"}
    beacon = beacon_with()
    write("a", "first", test, "second")
    beacon.sync()
    write("a", "third", test)
    assert texts(beacon) == {"a": ["first", "pytest", "second", "third", "pytest"]}
    write("a", "third", test, "fourth", test)
    assert texts(beacon) == {"a": ["first", "pytest", "second", "third", "pytest", "fourth", "pytest"]}


def test_a_file_written_anew_with_the_same_times_replaces_nothing(shop):
    old = Session(shop, "first").reply("one")
    run("endpoint", "sync")
    old.path.unlink()
    Session(shop, "second", name=old.name).reply("two").reply("three")
    assert [each["title"] for each in events(old)] == ["first", "one", "second", "two", "three"]


def test_a_reply_and_a_call_that_are_rewritten_in_place_are_not_doubled():
    call, at = {"type": "command", "command": "make"}, {"timestamp": "2026-03-01T10:00:00Z"}
    beacon = beacon_with()
    write("a", {"type": "agent_message", "text": "I wi"} | at, call | at)
    beacon.sync()
    write("a", {"type": "agent_message", "text": "I will build"} | at, call | at | {"status": "failed", "output": "no"})
    assert [(each.text, each.output) for each in synced(beacon)["a"]] == [("I will build", ""), ("", "no")]
    write("a", {"type": "agent_message", "text": "I"} | at, call | at)
    assert [(each.text, each.output) for each in synced(beacon)["a"]] == [("I will build", ""), ("", "no")]


def mended():
    return beacon_with(Notes(version="2", convert=lambda event: [] if event.text == "injected" else [event]))


def test_a_mended_reader_corrects_a_trace_unless_that_moves_a_cited_event():
    for name in ("free", "cited", "cited-above"):
        write(name, "first", "injected", "last")
    beacon = beacon_with()
    beacon.sync()
    evidence = [
        Evidence(trace_id=f"session:notes:{name}", event_ids=(f"session:notes:{name}#{number}",))
        for name, number in (("cited", 3), ("cited-above", 1))
    ]
    with beacon.reviewer() as reviewer:
        reviewer.create(Lesson(kind="gotcha", title="T", body="B"), Project(id="p"), evidence)
    assert texts(mended()) == {
        "free": ["first", "last"],
        "cited-above": ["first", "last"],
        "cited": ["first", "injected", "last"],
    }


def test_a_cited_prompt_that_turns_out_to_be_a_programs_changes_type_in_its_place(shop):
    session = Session(shop, "Fix the build.\n\nReport when done.").command("make")
    run("endpoint", "sync")
    propose(session, "Build", "Run it.")
    before = events(session)
    session.path.write_text(
        session.path.read_text().replace('"type": "user"', '"entrypoint": "sdk-cli", "type": "user"')
    )
    after = events(session)
    assert [each["type"] for each in after] == ["task", *(each["type"] for each in before[1:])]


def test_a_mended_reader_keeps_what_the_source_had_lost():
    write("a", "first")
    beacon_with().sync()
    write("a", "injected", "last")
    beacon_with().sync()
    assert texts(mended()) == {"a": ["first", "last"]}


def test_a_line_that_withdraws_earlier_ones_loses_none():
    class Withdrawing(Notes):
        def read(self, source):
            items = list(super().read(source))
            return [items[0], *items[2:]] if Event(type="user_message", text="undo") in items else items

    beacon = beacon_with(Withdrawing())
    write("a", "first")
    beacon.sync()
    write("a", "undo", "more", mode="a")
    assert texts(beacon) == {"a": ["first", "undo", "more"]}


def test_a_pattern_added_later_reaches_the_events_that_the_source_lost(shop, home):
    session = Session(shop, "ask zorblat-17")
    run("endpoint", "sync")
    session.path.unlink()
    session.prompt("then zorblat-18")
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['zorblat-\\d+']")
    assert [each["title"] for each in events(session)] == ["ask [REDACTED]", "then [REDACTED]"]
    assert b"zorblat" not in stored_bytes()


@pytest.fixture
def crowded(shop):
    """Forty traces whose source has gone, oldest first, after one that is older still and has its source."""
    chance = random.Random(1)
    live, kept = Session(shop, day="2025-01-01"), []
    for day in range(40):
        session = Session(shop, day=f"2026-{day // 20 + 1:02}-{day % 20 + 1:02}")
        for _ in range(3):
            session.reply(" ".join("".join(chance.choices("etaoinshr", k=7)) for _ in range(900)))
        kept.append(session)
    run("endpoint", "sync")
    for session in kept:
        session.path.unlink()
    return live.id, [each.id for each in kept]


def test_a_size_limit_drops_the_oldest_and_only_until_the_index_fits(crowded):
    live, kept = crowded
    preview = ask(*TRACES, "reindex", "--max-size-mb", "1", "--dry-run")
    selected = preview["selected_trace_ids"]
    assert (preview["traces"], preview["dropped_traces"]) == (41, 0)
    assert selected == kept[: len(selected)]
    assert f"dropped the oldest {len(selected)} of 40" in run(*TRACES, "reindex", "--max-size-mb", "1").stdout
    assert {each["id"] for each in ask(*TRACES, "list")["traces"]} == {live, *kept[len(selected) :]}
    one_trace = preview["size_bytes"] / 40
    assert (1 << 20) - one_trace < ask(*TRACES, "status")["size_bytes"] <= 1 << 20


def test_a_limit_that_cannot_be_met_drops_nothing_and_nor_does_age_without_a_date():
    beacon, gone = beacon_with(), write("a", "first")
    beacon.sync()
    gone.unlink()
    beacon.sync()
    with beacon.index() as index:
        pruning = upkeep.plan_pruning(index, days=1, size=1000)
        assert (len(index.kept()), pruning.ids) == (1, [])
    assert pruning.least_size > 1000


def score(session):
    return ask("memory", "evaluations", "run", "--trace", session.id, "--force")


def test_forgetting_a_trace_erases_its_evaluation_and_the_candidate_that_scoring_made(shop, evaluator):
    session, other = Session(shop, "about wombats").command("make wombat"), Session(shop)
    score(other)
    scored = score(session)
    forgotten = ask(*TRACES, "forget", session.id, "--yes")["forgotten_records"]
    assert b"ombat" not in stored_bytes()
    assert forgotten == [scored["evaluations"][0]["id"], scored["candidates"][0]["id"]]
    assert len(ask("memory", "evaluations", "list")) == len(ask("memory", "candidates", "list")) == 1
    run(*TRACES, "forget", "--undo", session.id)
    assert len(score(session)["candidates"]) == 1


def test_a_trace_that_only_an_evaluation_names_can_be_forgotten(shop, evaluator):
    score(session := Session(shop, "about wombats"))
    session.path.unlink()
    run(*TRACES, "reset", "--yes")
    run(*TRACES, "forget", session.id, "--yes")
    assert b"ombat" not in stored_bytes()


def test_forgetting_keeps_lessons_and_names_all_that_still_holds_the_trace(session, home, evaluator):
    approved = ask("memory", "candidates", "approve", score(session)["candidates"][0]["id"], "--body", "Mine")
    memories, pending = [approved["memory"], remember(session)], propose(session, "Another")
    run("backup")
    said = run(*TRACES, "forget", session.id, "--yes").stderr
    assert [each["id"] in said for each in (*memories, pending)] == [True] * 3
    assert f"{next(home.glob('.beacon/endpoint/backups/*/trace-index.db'))} may still hold it" in said
    assert len(ask("memory", "list")) == 2
    assert ask("memory", "candidates", "show", approved["memory"]["candidate_id"])["state"] == "approved"


def test_the_search_table_holds_just_the_words_of_what_is_stored(shop, home):
    session = Session(shop, "ｆｕｌｌ cafe\u0301 \u1112\u1161\u11ab")
    run("endpoint", "sync")
    run(*TRACES, "forget", session.prompt("more").id, "--yes")
    with closing(sqlite3.connect(home / ".beacon/endpoint/trace-index.db")) as connection:
        connection.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, search, row)")
        assert connection.execute("SELECT term FROM temp.words").fetchall() == []
