"""A project's findings are kept in the index, and never outlive what they rest on."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
from support import Session, ask, install_plugin, run, spawn, without_root

from beacon_core.learning import patterns
from beacon_core.traces import chunks

MINER = """
class Prompts(Miner):
    name = "prompts"
    def observe(self, trace, events):
        return [Observation(text=each.text, events=(each.number,)) for each in events if each.type == "user_message"]
    def patterns(self, history):
        print("mining", history[0].trace.project.name)
        for each in history:
            for seen in each.observations:
                occurrence = Occurrence(trace_id=each.trace.id, events=seen.events, text=seen.text)
                yield Pattern(kind="prompt", key=seen.text, label=seen.text, occurrences=(occurrence,))

@hookimpl
def beacon_miners():
    yield Prompts()
"""


@pytest.fixture
def index(home):
    return home / ".beacon/endpoint/trace-index.db"


def look(*flags, **options):
    """The labels, and the projects that were mined for them."""
    done = spawn("memory", "patterns", "--all-projects", "--json", *flags, **options)
    mined = [line.removeprefix("mining ") for line in done.stderr.splitlines() if line.startswith("mining ")]
    return sorted(each["label"] for each in json.loads(done.stdout)["patterns"]), sorted(mined)


def kept(index):
    with closing(sqlite3.connect(index)) as connection:
        return b"".join(chunks.decompress(record) for (record,) in connection.execute("SELECT record FROM findings"))


def stumble(folder, module):
    error = f"ModuleNotFoundError: No module named '{module}'"
    return Session(folder).command("pytest", error, 1).command("PYTHONPATH=src pytest", "2 passed")


def test_only_a_project_that_changed_is_mined_again(monkeypatch, shop, home):
    install_plugin(monkeypatch, "prompts", MINER)
    Session(shop, "one")
    Session(home / "blog", "two")
    assert look() == (["one", "two"], ["blog", "shop"])
    assert look() == (["one", "two"], [])
    Session(shop, "three")
    assert look() == (["one", "three", "two"], ["shop"])


def test_kept_findings_are_those_that_were_mined(shop, index):
    stumble(shop, "cart")
    first = ask("memory", "patterns")
    assert b"cart" in kept(index)
    assert ask("memory", "patterns") == first
    assert first["patterns"][0]["project"]["path"] == str(shop)


def test_a_forgotten_trace_leaves_no_word_in_them(shop, index):
    session = stumble(shop, "zorblat")
    run("memory", "suggest")
    assert b"zorblat" in kept(index)
    run("endpoint", "traces", "forget", session.id, "--yes")
    assert b"zorblat" not in kept(index)
    assert ask("memory", "patterns")["patterns"] == []


def test_a_trace_that_is_forgotten_while_it_is_mined_is_not_written_back(monkeypatch, shop, index):
    session, find = stumble(shop, "zorblat"), patterns.find

    def find_while_another_process_forgets(*arguments):
        spawn("endpoint", "traces", "forget", session.id, "--yes")
        return find(*arguments)

    monkeypatch.setattr(patterns, "find", find_while_another_process_forgets)
    assert ask("memory", "patterns")["patterns"]
    assert kept(index) == b""


def test_they_follow_a_new_redaction_pattern_when_the_source_has_gone(shop, home, index):
    session = stumble(shop, "zorblat17")
    assert "zorblat17" in ask("memory", "patterns")["patterns"][0]["label"]
    session.path.unlink()
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['zorblat\\d+']")
    run("endpoint", "traces", "list", "--no-sync")
    assert b"zorblat17" not in kept(index)
    [pattern] = ask("memory", "patterns", "--no-sync")["patterns"]
    assert "No module named '[REDACTED]'" in pattern["label"]


def test_a_miner_that_fails_is_named_every_time(monkeypatch, shop):
    install_plugin(monkeypatch, "prompts", MINER.replace("history[0]", "history[9]"))
    Session(shop, "one")
    for _ in range(2):
        assert "the miner prompts failed" in spawn("memory", "suggest").stderr


def test_a_damaged_record_is_made_again(shop, index):
    stumble(shop, "cart")
    first = ask("memory", "patterns")
    with closing(sqlite3.connect(index)) as connection, connection:
        connection.execute("UPDATE findings SET record = substr(record, 1, 40)")
    assert ask("memory", "patterns") == first
    assert b"cart" in kept(index)


def test_a_look_up_answers_while_another_process_holds_the_write_lock(shop, index):
    stumble(shop, "cart")
    run("endpoint", "sync")
    with closing(sqlite3.connect(index, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert len(ask("memory", "patterns", "--no-sync")["patterns"]) == 1
    assert kept(index) == b""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_read_only_index_serves_what_it_kept_and_mines_the_rest(monkeypatch, shop, home, index):
    install_plugin(monkeypatch, "prompts", MINER)
    Session(shop, "one")
    Session(home / "blog", "two")
    spawn("memory", "patterns")
    index.chmod(0o400)
    index.parent.chmod(0o500)
    for _ in range(2):
        assert look("--no-sync", prefix=without_root()) == (["one", "two"], ["blog"])
    index.parent.chmod(0o700)


def test_an_edit_to_a_miner_shows_without_a_new_version(monkeypatch, shop):
    install_plugin(monkeypatch, "prompts", MINER)
    Session(shop, "one")
    assert look()[0] == ["one"]
    install_plugin(monkeypatch, "prompts", MINER.replace("label=seen.text", "label=seen.text.upper()"))
    assert look()[0] == ["ONE"]


@pytest.mark.parametrize("fault", [("each.text", "each.txt"), ("label=seen.text", "label=seen.txt")])
def test_doctor_names_a_miner_that_raises(monkeypatch, shop, fault):
    install_plugin(monkeypatch, "prompts", MINER.replace(*fault))
    Session(shop, "one")
    [problem] = json.loads(spawn("doctor", "--json", code=1).stdout)["problems"]
    assert problem.startswith("the miner prompts ") and "txt" in problem
