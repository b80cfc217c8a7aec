"""What wakes an idle `--watch`. The clock is a list of pauses."""

import os

import pytest
from support import Session

from beacon_core import Environment
from beacon_core.cli import watching
from beacon_core.memory.beacon import Beacon

INTERVAL = 5
FULL_REST = 20
"""Intervals, after a sync that took half a second."""


@pytest.fixture
def beacon(home):
    return Beacon(Environment.current(), print)


def idle(beacon):
    """A sync that found nothing, long after the last change."""
    beacon.sync()
    for path in beacon.environment.home.rglob("*"):
        os.utime(path, (1e9, 1e9))
    beacon.sync()
    return watching.measured(beacon.sync)._replace(cpu_seconds=0.5)


def pauses(beacon, last, during_the_third=lambda: None):
    taken = []

    def sleep(seconds):
        taken.append(seconds)
        if len(taken) == 3:
            during_the_third()

    watching.wait_for_cause(beacon, last, INTERVAL, sleep)
    assert set(taken) == {INTERVAL}
    return len(taken)


@pytest.mark.parametrize(("cpu_seconds", "expected"), [(0.001, 1), (0.5, FULL_REST), (60, 120)])
def test_an_idle_watch_rests_in_proportion_to_what_a_sync_costs_within_bounds(beacon, session, cpu_seconds, expected):
    assert pauses(beacon, idle(beacon)._replace(cpu_seconds=cpu_seconds)) == expected


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda session, home: session.prompt("more"), id="a session grows"),
        pytest.param(lambda session, home: session.path.unlink(), id="a session goes"),
        pytest.param(lambda session, home: Session(home), id="a new session"),
        pytest.param(lambda session, home: (home / ".claude/projects/new").mkdir(), id="a new project"),
        pytest.param(lambda session, home: (home / ".codex/sessions").mkdir(parents=True), id="a new harness"),
        pytest.param(lambda session, home: (home / ".beacon/config.toml").write_text("#"), id="the config"),
        pytest.param(lambda session, home: session.path.with_suffix(".jsonl-wal").touch(), id="a write-ahead log"),
    ],
)
def test_a_likely_change_ends_the_rest(beacon, session, home, change):
    assert pauses(beacon, idle(beacon), lambda: change(session, home)) == 3


def test_the_first_message_in_a_file_that_was_empty_ends_the_rest(beacon, session):
    text = session.path.read_text()
    session.path.write_text("")
    assert pauses(beacon, idle(beacon), lambda: session.path.write_text(text)) == 3


def test_an_old_session_waits_for_the_full_sync(beacon, shop):
    old = Session(shop, day="2025-01-01")
    for _ in range(100):
        Session(shop)
    assert pauses(beacon, idle(beacon), lambda: old.prompt("more")) == FULL_REST
    assert sum(each.traces_changed for each in beacon.sync()) == 1


def test_a_change_that_the_sync_just_missed_is_not_slept_through(beacon, session):
    last = idle(beacon)
    session.prompt("more")
    assert pauses(beacon, last) == 1


def test_a_file_dated_in_the_future_does_not_keep_it_awake(beacon, session):
    last = idle(beacon)
    os.utime(session.path, (last.started + 86_400,) * 2)
    assert pauses(beacon, last) == FULL_REST


def test_there_is_no_rest_after_a_sync_that_failed_or_found_something(beacon, session):
    last = idle(beacon)
    assert pauses(beacon, last._replace(reports=[])) == 1
    last.reports[0].traces_changed = 1
    assert pauses(beacon, last) == 1
