"""A command loads, and does, only what it needs."""

import os
import sys

import pytest
from support import Session, ask, remember, run, spawn

import beacon_core
from beacon_core.learning import observations
from beacon_core.traces import chunks

COMMAND = """
    @hookimpl
    def beacon_commands():
        yield Command(name="acme", help="Nothing.", load=print)
"""
COUNTING_MINER = """
    observed = []
    class Prompts(Miner):
        name = "prompts"
        def observe(self, trace, events):
            observed.append(trace.id)
            return [Observation(key="prompt", events=(each.number,)) for each in events]
        def patterns(self, history):
            return []
    @hookimpl
    def beacon_miners():
        yield Prompts()
"""


@pytest.fixture
def declaring(plugin, home):
    def install(source, nouns, redacts="no"):
        plugin("acme", source, redacts=redacts)
        with (home / "site/acme-1.0.dist-info/entry_points.txt").open("a") as stream:
            stream.write(f"[beacon.provides]\nacme = {nouns}\n")

    return install


def test_every_public_name_can_be_imported():
    assert [name for name in beacon_core.__all__ if not hasattr(beacon_core, name)] == []


def test_status_does_not_load_the_mcp_sdk(session):
    loaded = spawn("status", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "beacon_core.system.mcp_client" in loaded and "mcp.types" not in loaded


def test_a_plugin_that_declares_its_hooks_is_imported_only_for_those(declaring, session):
    declaring(COMMAND, "command")
    remember(session)
    assert ask("memory", "recall", "pytest")["returned"] == 1
    assert "acme" not in sys.modules
    assert "acme" in run("--help").stdout


def test_it_is_imported_for_redaction_unless_it_says_that_it_has_no_part_in_that(declaring, session):
    declaring(COMMAND, "command", redacts="")
    run("endpoint", "sync")
    assert "acme" in sys.modules


@pytest.mark.parametrize("nouns", ["ranker", "commands", "command.ranker"])
def test_a_false_declaration_of_hooks_is_reported_with_the_true_one(declaring, nouns):
    declaring(COMMAND, nouns)
    [acme] = [each for each in ask("plugins") if each["name"] == "acme"]
    assert f'must name its hooks, as "command" does, not "{nouns}"' in acme["error"]
    assert acme["provides"] == []


def test_a_session_is_observed_once_and_only_when_its_project_is_asked_about(plugin, session, home):
    plugin("acme", COUNTING_MINER)
    other = Session(home / "blog")
    run("endpoint", "sync")
    run("memory", "patterns")
    observed = sys.modules["acme"].observed
    assert observed == [session.id]
    run("memory", "patterns", "--all-projects")
    assert observed == [session.id, other.id]


def test_of_a_long_session_that_grows_only_the_last_part_is_observed_again(monkeypatch, plugin, session):
    monkeypatch.setattr(observations, "_PART_CHUNKS", 1)
    plugin("acme", COUNTING_MINER)
    for number in range(2 * chunks.SIZE):
        session.reply(f"step {number}")
    run("memory", "patterns")
    observed = sys.modules["acme"].observed
    assert len(observed) == 3
    session.reply("done")
    run("memory", "patterns")
    assert len(observed) == 4


def test_patterns_take_in_what_a_session_has_just_added(shop):
    sessions = [Session(shop, day=f"2026-03-0{day}") for day in (1, 2, 3)]
    assert ask("memory", "patterns")["patterns"] == []
    for each in sessions:
        each.command("pytest", "ImportError: no module named generated", 1).command("make generate").command("pytest")
    grown = ask("memory", "patterns")["patterns"]
    assert grown[0]["sessions"] == 3
    run("endpoint", "traces", "reindex")
    assert ask("memory", "patterns")["patterns"] == grown
