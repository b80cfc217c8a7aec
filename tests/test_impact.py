"""`impact` counts the sessions that `patterns` does, whoever wrote the lesson."""

import mining
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from mining import MINERS, MISSING, as_subagent, no, ok
from support import Session, ask, remember

from beacon_core import Evidence, Lesson, Memory, Project, Trace, TraceInfo
from beacon_core.learning import observations, patterns
from beacon_core.memory.patterns.impact import Impacts
from beacon_core.memory.patterns.pattern_views import impact_json, pattern_json
from beacon_core.model.memory import Quote

PROJECT = Project(id="shop", path="/project")
STUMBLES = [
    [no("pytest", MISSING)],
    [no("pytest", MISSING), ok("PYTHONPATH=src pytest")],
    [no("pytest", MISSING.replace("shop", "tax"))],
    [no("make", "fatal: licence server unreachable")],
    [no("make lint", "a.go:3:9: Error return value is not checked (errcheck)")],
    [mining.read("rules.json", "File does not exist.")],
    [ok("ls")],
]
# Each is the events of a trace, and how many traces back its parent is, or 0.
TRACES = st.tuples(st.lists(st.sampled_from(STUMBLES), max_size=3), st.integers(0, 2))


def moment(day):
    return f"2026-03-{day + 1:02}T09:00:00.000Z"


def mined(drawn):
    traces, notes = [], {}
    for day, (stumbles, back) in enumerate(drawn):
        events = [evolve(each, number=n) for n, each in enumerate((e for part in stumbles for e in part), 1)]
        parent = str(day - back) if 0 < back <= day else ""
        info = TraceInfo(session_id=str(day), harness="test", cwd="/project", parent_id=parent)
        trace = Trace(
            id=f"session:test:{day}", info=info, project=PROJECT, started_at=moment(day), event_count=len(events)
        )
        traces.append(trace)
        notes[trace.id] = observations.observe(MINERS, trace, events)
    history = patterns.History.of(PROJECT, traces, notes)
    return history, patterns.find(history, MINERS, warn=fail)


def fail(warning):
    raise AssertionError(warning)


def approved(day, **links):
    lesson = Lesson(kind="gotcha", title="Join the VPN", body="Builds need it.")
    return Memory(
        id="m", candidate_id="c", lesson=lesson, project=PROJECT, created_at=moment(day), updated_at="", **links
    )


def citing(occurrence, *others, quotes=()):
    numbers = (occurrence.events[0], *others)
    event_ids = tuple(f"{occurrence.trace_id}#{number}" for number in numbers)
    return (Evidence(trace_id=occurrence.trace_id, event_ids=event_ids, quotes=quotes),)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(TRACES, max_size=8), st.integers(0, 10), st.data())
def test_impact_counts_the_sessions_of_the_pattern_that_a_lesson_names_or_cites(drawn, day, data):
    drawn = [([STUMBLES[3]], 0), *drawn, ([STUMBLES[3]], 0)]
    history, findings = mined(drawn)
    top = {}
    for position, (_, back) in enumerate(drawn):
        top[position] = top[position - back] if 0 < back <= position else position
    sessions = set(top.values())
    assert findings
    for finding in findings:
        shown = pattern_json(finding)
        met = {top[int(each["trace_id"].rpartition(":")[2])] for each in shown["evidence"]}
        assert len(met) == shown["sessions"]
        cited = citing(data.draw(st.sampled_from(finding.pattern.occurrences)))
        for memory in (approved(day, pattern=finding.name), approved(day, evidence=cited)):
            counted = impact_json(Impacts(history, findings).of(memory), pinned=False)
            assert counted["pattern_id"] == shown["id"]
            assert counted["before"] == {"hit": sum(n <= day for n in met), "sessions": sum(n <= day for n in sessions)}
            assert counted["after"] == {"hit": sum(n > day for n in met), "sessions": sum(n > day for n in sessions)}


def test_a_lesson_that_cites_more_than_the_failure_is_about_it_only_if_it_quotes_or_mentions_it():
    history, [finding] = mined([([STUMBLES[3], [mining.said("Use the VPN")]], 0)] * 2)
    impacts, occurrence = Impacts(history, [finding]), finding.pattern.occurrences[0]
    quoted = citing(occurrence, 2, quotes=(Quote(number=1, text="licence server unreachable"),))
    assert impacts.of(approved(9, evidence=quoted)).before.hit == 2
    assert impacts.of(approved(9, evidence=citing(occurrence, 2))).before is None


def test_every_command_counts_the_same_sessions(shop):
    sessions = [Session(shop, "You are a worker. " * 9, name=name) for name in ("a", "b", "child", "orphan")]
    for session in sessions:
        session.command("make", "fatal: licence server unreachable", 1)
    as_subagent(sessions[2], of="a")
    as_subagent(sessions[3], of="deleted")
    remember(sessions[0], "Join the VPN", "Builds need it.", "--events", "2")
    found, impact = ask("memory", "patterns"), ask("memory", "impact")
    [project] = ask("memory", "projects")["projects"]
    assert (found["searched"]["sessions"], impact["sessions"], project["sessions"]) == (3, 3, 3)
    assert impact["lessons"][0]["before"]["hit"] == found["patterns"][0]["sessions"] == 3
