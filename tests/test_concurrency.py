import subprocess
import sys

from support import ROOT, Session, ask, propose

from beacon_core import Environment
from beacon_core.memory.beacon import Beacon
from beacon_core.system import database

# Each process imports first and then waits, so that they really do run at once.
WORKER = """
import sys
sys.path.insert(0, {tests!r})
from support import *
from beacon_core import Environment
from beacon_core.memory.recall import serving as recall
from beacon_core.memory.beacon import Beacon
import beacon_core.memory.storage.migrations
number = int(sys.argv[1])
print("ready", flush=True)
sys.stdin.read()
{work}
"""


def at_once(work, processes=8):
    script = WORKER.format(tests=str(ROOT / "tests"), work=work)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    started = [subprocess.Popen([sys.executable, "-c", script, str(n)], text=True, **pipes) for n in range(processes)]
    for process in started:
        assert process.stdout.readline() == "ready\n"
    for process in started:
        process.stdin.close()
        process.stdin = None
    outputs = [process.communicate(timeout=120) for process in started]
    assert [error for _, error in outputs] == [""] * processes
    return [output for output, _ in outputs]


def test_eight_processes_review_sync_and_serve_on_new_databases_and_lose_nothing(shop):
    at_once(
        """
for turn in range(4):
    session = Session(Path.cwd(), f"task {number} {turn}").command("make", "it broke", 1)
    memory = remember(session, f"Lesson {number} {turn}", "Body")
    assert recall.whole(Beacon(Environment.current(), print), memory["id"])["id"] == memory["id"]
    assert "not refreshed" not in run("endpoint", "traces", "search", "broke").stderr
"""
    )
    assert len(ask("memory", "list", "--limit", "99")) == ask("endpoint", "traces", "list")["total_matched"] == 32


def test_of_racing_decisions_exactly_one_wins(shop):
    ids = [propose(Session(shop), f"Lesson {number}")["id"] for number in range(5)]
    outputs = at_once(
        f"""
for each in {ids!r}:
    result = CliRunner().invoke(tree.root, ["memory", "candidates", ("approve", "reject")[number % 2], each])
    assert result.exit_code == 0 or "is already" in result.stderr, result.stderr
    print(result.stdout)
"""
    )
    for each in ids:
        assert "".join(outputs).count(each) == 1
        assert len(ask("memory", "candidates", "show", each)["history"]) == 2


def test_a_large_unfinished_write_to_memory_locks_no_reader_out(monkeypatch, home):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.1)
    beacon = Beacon(Environment(home=home), print)
    with beacon.store(write=True) as store, store.transaction():
        store.query("PRAGMA cache_size = 10")
        for number in range(500):
            store.note_shared(f"memory_{number}", "x" * 1000)
        with beacon.store() as reader:
            assert reader.live_memories() == []
