import shutil
import sqlite3
import stat
import threading
from contextlib import closing
from pathlib import Path

import pytest
from support import ROOT, Session, ask, remember, run, stored_bytes

from beacon_core import Environment, Lesson, Project
from beacon_core.memory.beacon import Beacon

TRACES = ("endpoint", "traces")


@pytest.fixture
def store(home):
    return home / ".beacon/endpoint/memory.db"


def listed():
    return {each["id"] for each in ask(*TRACES, "list")["traces"]}


LOSSES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"junk" * 999),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_backup_brings_back_lessons_and_kept_traces(session, store, loss):
    memory, shown = remember(session), ask(*TRACES, "show", session.id)
    folder = ask("backup")["path"]
    session.path.unlink()
    for path in store.parent.glob("*.db"):
        LOSSES[loss](path)
    run("restore", folder, "--yes")
    assert ask("memory", "list") == [memory]
    assert ask(*TRACES, "show", session.id) == shown
    assert ask(*TRACES, "search", "generate")["total_matched"] == 1
    assert ask("doctor")["problems"] == []


def test_restoring_keeps_newer_traces_and_a_copy_of_the_memory_that_it_replaces(session, shop, store, home):
    old = remember(session)
    run("backup", home / "safe")
    assert {stat.S_IMODE(each.stat().st_mode) for each in (home / "safe").iterdir()} == {0o600}
    newer = remember(later := Session(shop), "Newer", "lesson")
    later.path.unlink()
    run("restore", home / "safe", "--index-only")
    assert len(ask("memory", "list")) == 2
    run("restore", home / "safe", code=2)
    replaced = ask("restore", home / "safe", "--yes")["replaced_memory_path"]
    assert ask("memory", "list") == [old]
    assert listed() == {session.id, later.id}
    assert newer["id"].encode() in (home / replaced).read_bytes()
    assert replaced in run("memory", "forget", old["id"], "--yes").stderr


def test_restoring_undoes_neither_a_forget_nor_a_new_pattern(shop, home, evaluator):
    secret, other = Session(shop, "about wombats"), Session(shop, "ask zorblat-17")
    run("memory", "evaluations", "run", "--trace", secret.id)
    run("backup", home / "safe")
    other.path.unlink()
    run(*TRACES, "forget", secret.id, "--yes")
    run(*TRACES, "reset", "--yes")
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['zorblat-\\d+']")
    run("restore", home / "safe", "--yes")
    assert b"ombat" not in stored_bytes() and b"zorblat" not in stored_bytes()
    assert listed() == {other.id}


def test_a_backup_taken_while_another_connection_writes_holds_whole_reviews(session, home):
    remember(session)
    stop = threading.Event()

    def review():
        with Beacon(Environment.current(), print).reviewer() as reviewer:
            number = 0
            while not stop.wait(0.001):
                reviewer.create(
                    Lesson(kind="gotcha", title=f"T{(number := number + 1)}", body="B"), Project(id="p"), []
                )

    (writer := threading.Thread(target=review)).start()
    counts = set()
    try:
        while len(counts) < 4 and writer.is_alive():
            with closing(sqlite3.connect(home / ask("backup")["path"] / "memory.db")) as copy:
                query = (
                    "SELECT count(*), (SELECT count(DISTINCT candidate_id) FROM beacon_reviews) FROM beacon_candidates"
                )
                counts.add(copy.execute(query).fetchone())
    finally:
        stop.set()
        writer.join()
    assert [candidates == reviewed for candidates, reviewed in counts] == [True] * 4


def test_a_bad_folder_is_refused_and_nothing_changes(session, home, store):
    assert "nothing to back up" in run("backup", code=1).stderr
    remember(session)
    run("backup", home / "safe")
    before = store.read_bytes()
    assert "not an empty folder" in run("backup", home / "safe", code=1).stderr
    assert "holds no memory.db" in run("restore", home / "absent", "--yes", code=1).stderr
    assert "in use" in run("restore", store.parent, "--yes", code=1).stderr
    with closing(sqlite3.connect(home / "safe/trace-index.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "newer Beacon" in run("restore", home / "safe", "--yes", code=1).stderr
    (home / "safe/memory.db").write_bytes(before[:9000])
    assert "nothing was restored" in run("restore", home / "safe", "--yes", code=1).stderr
    assert store.read_bytes() == before


def test_an_emptied_store_is_reported_and_not_taken_for_one_without_lessons(session, store):
    remember(session)
    store.write_bytes(b"")
    for arguments in (("list",), ("recall", "pytest"), ("import",)):
        assert "it is empty" in run("memory", *arguments, code=1).stderr
    assert "beacon restore" in ask("doctor", code=1)["problems"][0]
    assert ask("backup", code=1)["files"] == ["trace-index.db"]
    assert store.read_bytes() == b""


def test_the_store_is_copied_before_a_migration_and_only_then(session, store):
    store.parent.mkdir(parents=True)
    with closing(sqlite3.connect(store)) as connection:
        connection.executescript((ROOT / "tests/fixtures/original_memory.sql").read_text())
        before = list(connection.iterdump())
    remember(session)
    [copy] = store.parent.glob("memory.db.before-migration-*")
    with closing(sqlite3.connect(copy)) as connection:
        assert list(connection.iterdump()) == before
    store.unlink()
    remember(session)
    assert list(store.parent.glob("memory.db.*")) == [copy]


@pytest.mark.parametrize("loss", [None, *LOSSES])
def test_a_forgotten_lesson_stays_forgotten_whatever_became_of_the_store(session, home, store, loss):
    kept, secret = remember(session), remember(session, "About wombats", "Wombats.")
    run("backup", home / "safe")
    assert f"{home}/safe/memory.db still holds it" in run("memory", "forget", secret["id"], "--yes").stderr
    if loss:
        LOSSES[loss](store)
    assert ask("restore", home / "safe", "--yes")["forgotten"] == [secret["id"]]
    assert ask("memory", "list") == [kept]
    assert b"ombat" not in store.read_bytes()


def test_a_forgotten_trace_stays_forgotten_when_a_sync_comes_before_the_restore(shop, home):
    secret, undone = Session(shop, "about wombats"), Session(shop)
    for each in (secret, undone):
        run(*TRACES, "forget", each.id, "--yes")
    run("backup", home / "safe")
    run(*TRACES, "forget", undone.id, "--undo")
    assert listed() == {undone.id}
    run("restore", home / "safe")
    assert listed() == {undone.id}
    (home / ".beacon").rename(home / "lost")
    assert secret.id in listed()
    assert secret.id in run("restore", home / "safe").stdout
    assert listed() == set() and b"ombat" not in stored_bytes()


def test_a_backup_that_was_cut_short_is_refused(session, home, monkeypatch):
    remember(session)
    rename = Path.rename

    def die_before_the_index(path, target):
        if path.name == "trace-index.db":
            shutil.copytree(home / "safe", home / "killed")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", die_before_the_index)
    run("backup", home / "safe")
    assert "never finished" in run("restore", home / "killed", "--yes", code=1).stderr
    (home / "safe/trace-index.db").unlink()
    assert "holds no trace index" in run("restore", home / "safe", "--yes").stdout


def test_restoring_leaves_the_original_beacons_tables_as_they_are(session, home, store):
    store.parent.mkdir(parents=True)
    with closing(sqlite3.connect(store)) as connection:
        connection.executescript((ROOT / "tests/fixtures/original_memory.sql").read_text())
    old = remember(session)
    run("backup", home / "safe")
    remember(session, "Newer", "lesson")
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute("UPDATE memories SET updated_at = '2030-01-01T00:00:00Z'")
        theirs = connection.execute("SELECT * FROM memories").fetchall()
    run("restore", home / "safe", "--yes")
    with closing(sqlite3.connect(store)) as connection:
        assert connection.execute("SELECT * FROM memories").fetchall() == theirs != []
    assert ask("memory", "list") == [old]
