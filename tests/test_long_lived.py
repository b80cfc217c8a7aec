"""A process that has run for a while follows the config, and leaves a newer one's work alone."""

import subprocess
import sys

import pytest
from notes_harness import Notes, beacon_with, texts, write
from support import BEACON, Session, ask, remember, run, stored_bytes

from beacon_core import BeaconError, Environment, Redactor
from beacon_core.browse import Browser
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.recall import serving


def add_pattern(home):
    (home / ".beacon").mkdir(exist_ok=True)
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['zorblat-\\d+']")


def test_a_watching_sync_follows_a_new_pattern_and_outlives_a_half_edited_config(shop, home):
    session = Session(shop, "ask zorblat-17")
    command = [*BEACON, "endpoint", "sync", "--watch", "--interval", "50ms"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as watcher:
        try:
            assert "1 trace" in watcher.stdout.readline()
            (home / ".beacon/config.toml").write_text("[redaction")
            assert any("nothing is stored" in line for line in watcher.stdout)
            session.prompt("and zorblat-18")
            add_pattern(home)
            assert any("1 new or changed" in line for line in watcher.stdout)
        finally:
            watcher.terminate()
    run("endpoint", "sync")
    assert b"zorblat" not in stored_bytes()


def test_a_running_server_stops_serving_what_a_new_pattern_hides(session, home):
    memory, beacon = remember(session, "Deploy", "Ask zorblat-17 first"), Beacon(Environment.current(), print)

    def served():
        return str([serving.whole(beacon, memory["id"]), serving.context(beacon, serving.Query(text="deploy"))])

    assert served().count("zorblat") >= 2
    add_pattern(home)
    assert "zorblat" not in served()


def test_stored_traces_are_redacted_again_before_they_are_read_even_with_no_sync(shop, home):
    session, browser = Session(shop, "ask zorblat-17"), Browser(Environment.current(), print)
    browser.refresh()
    add_pattern(home)
    assert browser.trace(session.id)["events"][0]["title"] == "ask [REDACTED]"
    assert ask("endpoint", "traces", "search", "zorblat", "--no-sync")["traces"] == []


def test_what_was_read_before_a_pattern_was_added_is_not_stored(home):
    def convert(event):
        add_pattern(home)
        return [event]

    write("a", "ask zorblat-17")
    beacon_with(Notes(convert=convert)).sync()
    assert b"zorblat" not in stored_bytes()


class Hosts(Redactor):
    name = "hosts"

    def spans(self, text):
        return [(start, start + 7)] if (start := text.find("zorblat")) >= 0 else []


@pytest.mark.parametrize("upgrade", ["redactor", "normalizer"])
def test_an_older_process_stops_once_a_newer_one_has_written_with_other_code(upgrade):
    older = beacon_with()
    write("a", "ask zorblat")
    older.sync()
    newer = beacon_with(Notes(version="2" if upgrade == "normalizer" else "1"))
    if upgrade == "redactor":
        newer.registry.all(Redactor)["hosts"] = Hosts()
    stored = texts(newer)
    write("a", "again", mode="a")
    with pytest.raises(BeaconError, match="start this one again"):
        older.sync()
    assert newer.sync()[0].sources_read == 1
    assert texts(newer) == {"a": [*stored["a"], "again"]}


def test_a_slow_sync_does_not_store_its_older_reading_over_a_newer_one():
    class Overtaken(Notes):
        overtaken = False

        def read(self, source):
            items = list(super().read(source))
            if not self.overtaken:
                self.overtaken = True
                write("a", "second", mode="a")
                beacon_with().sync()
            return items

    write("a", "first")
    warnings = []
    assert texts(beacon_with(Overtaken(), warn=warnings.append)) == {"a": ["first", "second"]}
    assert warnings == []


@pytest.mark.parametrize("command", [("endpoint", "sync"), ("memory", "recall", "pytest")])
def test_neither_a_sync_nor_a_recall_pays_for_sqlite_utils(session, command):
    remember(session)
    session.prompt("more")
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *BEACON[1:], *command], capture_output=True, text=True
    )
    assert imports.returncode == 0
    assert "sqlite3" in imports.stderr and "sqlite_utils" not in imports.stderr
