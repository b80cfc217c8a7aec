import os
import random
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
import skills_ref
from support import Session, ask, lay_recordings, propose, remember, run, spawn

from beacon_core.traces import chunks
from beacon_core.traces.index import Index, Selection

TRACES = ("endpoint", "traces")


def killed_at_random(home, *arguments, times=12):
    """Run a command from the same start again and again, with `kill -9` at a different point each time.

    Yields whether it had finished. A fork has its imports done, so the kills land in the work itself.
    """
    start = home.with_name(home.name + "-start")
    shutil.copytree(home, start, symlinks=True)
    chance, cwd, duration = random.Random(1), Path.cwd(), None
    for _ in range(times + 1):
        shutil.rmtree(home)
        shutil.copytree(start, home, symlinks=True)
        os.chdir(cwd)
        began = time.monotonic()
        if not (child := os.fork()):
            try:
                run(*arguments)
                os._exit(0)
            finally:
                os._exit(1)
        if duration:
            time.sleep(duration * chance.uniform(0.2, 1))
            os.kill(child, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        duration = min(duration or 99, time.monotonic() - began) if code == 0 else duration
        yield code == 0
        for path in home.glob(".beacon/endpoint/*.db"):
            with closing(sqlite3.connect(path)) as connection:
                assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_a_killed_sync_is_finished_by_the_next(home):
    lay_recordings("claude", "codex")
    expected = ask(*TRACES, "list"), ask("memory", "suggest", "--all-projects")
    shutil.rmtree(home / ".beacon")
    outcomes = set()
    for finished in killed_at_random(home, "endpoint", "sync"):
        outcomes.add(finished)
        for trace in ask(*TRACES, "list", "--no-sync", "--limit", "3")["traces"]:
            assert len(ask(*TRACES, "show", trace["id"], "--no-sync")["events"]) == trace["event_count"]
        assert (ask(*TRACES, "list"), ask("memory", "suggest", "--all-projects")) == expected
    assert outcomes == {True, False}


def test_a_killed_approval_happened_whole_or_not_at_all(session, home):
    earlier, candidate = remember(session, "Earlier", "lesson"), propose(session)
    for finished in killed_at_random(home, "memory", "candidates", "approve", candidate["id"], times=25):
        shown, memories = ask("memory", "candidates", "show", candidate["id"]), ask("memory", "list")
        assert earlier in memories
        assert len(memories) == len(shown["history"]) == (2 if shown["state"] == "approved" else 1)
        assert shown["state"] == "approved" or not finished


def test_a_killed_import_took_all_files_or_none(shop, home):
    (shop / ".agents/memory").mkdir(parents=True)
    for number in range(8):
        (shop / f".agents/memory/{number}.md").write_text(f"---\nkind: gotcha\ntitle: T{number}\n---\nBody")
    for finished in killed_at_random(home, "memory", "import", "--approve"):
        assert len(ask("memory", "list")) in ((8,) if finished else (0, 8))
        run("memory", "import", "--approve")
        assert len(ask("memory", "candidates", "list", "--state", "approved")) == 8


def test_a_killed_install_leaves_a_whole_skill_or_none(session, shop, home):
    install = ("memory", "skills", "install", remember(session)["id"], "--force")
    for finished in killed_at_random(home, *install, times=25):
        skills = list(shop.glob(".agents/skills/*"))
        assert [skills_ref.validate(each) for each in skills] in ([[]], [[]] if finished else [])
        run(*install)
        assert list(shop.rglob(".beacon-tmp-*")) == []


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def test_a_full_disk_gives_clear_errors_and_loses_nothing(session):
    memory, candidate = remember(session), propose(session, "Other", "one")
    session.prompt("more")
    writes = [("endpoint", "sync"), ("memory", "candidates", "approve", candidate["id"]), ("memory", "export")]
    for arguments in (*writes, ("memory", "skills", "install", memory["id"])):
        [line] = spawn(*arguments, preexec_fn=full_disk, code=1).stderr.splitlines()
        assert "disk" in line
    assert session.id in spawn(*TRACES, "list", preexec_fn=full_disk).stdout
    assert ask("memory", "list") == [memory]
    run("memory", "candidates", "approve", candidate["id"])


DAMAGE = {
    "not a database": lambda data: b"junk" * 999,
    "cut off": lambda data: data[: len(data) // 2 + 100],
    "pages overwritten": lambda data: data[:8192] + b"\xff" * (len(data) - 8192),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_set_aside_and_rebuilt(session, home, damage):
    run("endpoint", "sync")
    path = home / ".beacon/endpoint/trace-index.db"
    path.write_bytes(damaged := DAMAGE[damage](path.read_bytes()))
    found = run(*TRACES, "search", "generate")
    assert session.id in found.stdout and "rebuilt" in found.stderr
    assert [each.read_bytes() for each in path.parent.glob("*.damaged-*")] == [damaged]


@pytest.fixture
def only_copies(shop, home):
    """The index's path, and by id the titles of the events of traces whose source has gone. The first is long."""
    sessions = [Session(shop, f"task {number}").reply(f"reply {number}") for number in range(60)]
    for number in range(2 * chunks.SIZE):
        sessions[0].reply(f"step {number}")
    run("endpoint", "sync")
    shutil.rmtree(home / ".claude")
    run("endpoint", "sync")
    path = home / ".beacon/endpoint/trace-index.db"
    return path, dict.fromkeys(session.id for session in sessions) | titles(path)


def titles(path):
    with closing(Index.open(path)) as index:
        return {name: [event.text for event in index.events(name)] for name in index.ids(Selection())}


def spoil(path, query, *parameters):
    """Change the last byte of a stored value."""
    with closing(sqlite3.connect(path)) as connection:
        [(value,)] = connection.execute(query, parameters)
    data = bytearray(path.read_bytes())
    assert data.count(value) == 1
    data[data.index(value) + len(value) - 1] ^= 0xFF
    path.write_bytes(data)


def test_one_bad_byte_costs_only_its_own_events_and_the_rest_keep_their_numbers(only_copies):
    path, before = only_copies
    long, *_, short = before
    spoil(path, "SELECT data FROM chunks WHERE trace = ? AND position = 1", long)
    spoil(path, "SELECT data FROM chunks WHERE trace = ?", short)
    said = run(*TRACES, "show", long, "--offset", "300").stderr
    assert "59 traces saved" in said and f"256 events of {long}" in said and f"2 events of {short}" in said
    del before[short]
    before[long][chunks.SIZE : 2 * chunks.SIZE] = [chunks.LOST["text"]] * chunks.SIZE
    assert titles(path) == before
    assert ask(*TRACES, "search", "step 511")["total_matched"] == 1
    [aside] = path.parent.glob("*.damaged-*")
    assert str(aside) in run(*TRACES, "reset", code=2).stderr
    run(*TRACES, "reset", "--yes")
    assert not aside.exists()


def test_a_trace_whose_summary_is_damaged_is_rebuilt_from_its_events(only_copies):
    path, before = only_copies
    spoil(path, "SELECT CAST(record AS BLOB) FROM traces WHERE id = ?", name := list(before)[7])
    assert f"the folder and project of {name}" in run("doctor").stderr
    assert titles(path) == before
    assert ask(*TRACES, "show", name)["trace"]["title"] == before[name][0]


def test_a_damaged_header_costs_nothing(only_copies):
    path, before = only_copies
    path.write_bytes(b"X" + path.read_bytes()[1:])
    assert "60 traces saved. Nothing was lost" in run(*TRACES, "list").stderr
    assert titles(path) == before


def test_a_lost_page_costs_only_the_traces_on_it(only_copies):
    path, before = only_copies
    with closing(sqlite3.connect(path)) as connection:
        blobs = connection.execute("SELECT trace, data FROM chunks ORDER BY id").fetchall()
    data = path.read_bytes()
    start = data.rindex(blobs[5][1]) // 4096 * 4096
    page = data[start : start + 4096]
    path.write_bytes(data[:start] + bytes(4096) + data[start + 4096 :])
    said = run(*TRACES, "reindex").stderr
    whole = {name for name, events in titles(path).items() if events == before[name]}
    assert whole == before.keys() - {name for name, blob in blobs if blob in page} != set()
    assert "Lost, unless" in said


def test_events_lost_to_damage_are_read_again_from_a_source_that_has_them(shop, home):
    session = Session(shop)
    for number in range(chunks.SIZE):
        session.reply(f"step {number}")
    propose(session, "Title", "Body", "--events", "2-3")
    before = titles(path := home / ".beacon/endpoint/trace-index.db")
    spoil(path, "SELECT data FROM chunks WHERE position = 0")
    run("doctor")
    assert titles(path) == before


def test_an_emptied_index_is_reported(session, home):
    run("endpoint", "sync")
    (home / ".beacon/endpoint/trace-index.db").write_bytes(b"")
    assert "it is empty" in run(*TRACES, "list").stderr


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_never_replaced(session, home, damage):
    candidate = propose(session)
    path = home / ".beacon/endpoint/memory.db"
    path.write_bytes(damaged := DAMAGE[damage](path.read_bytes()))
    for arguments in (("list",), ("candidates", "approve", candidate["id"]), ("recall", "x")):
        assert "is damaged" in run("memory", *arguments, code=1).stderr
    assert "is damaged" in run("doctor", code=1).stdout
    assert path.read_bytes() == damaged
