"""Running a miner as Beacon does, and its conformance check."""

from collections.abc import Sequence
from datetime import date, timedelta

from attrs import evolve
from hypothesis import strategies as st

from beacon_core.interfaces import Miner
from beacon_core.learning import patterns
from beacon_core.learning.notes import MinerNotes
from beacon_core.model.event import EVENT_TYPES, STATUSES, Event
from beacon_core.model.pattern import Observed, Pattern
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace, TraceInfo, trace_id
from beacon_core.testing.examples import for_examples
from beacon_core.text.cleaning import plain

_ROOT = "/project"
_TEXT = (st.text(max_size=40) | st.sampled_from(["make test", "cd a && x | y", "数据 😀", "error: no a.py:1:2"])).map(
    plain
)
_EVENTS = st.builds(
    Event,
    type=st.sampled_from(sorted(EVENT_TYPES)),
    status=st.sampled_from(sorted(STATUSES)),
    **dict.fromkeys(("text", "command", "output", "path", "tool", "arguments", "diff"), _TEXT),
)


def mine(miner: Miner, sessions: Sequence[Sequence[Event]]) -> list[Pattern]:
    """The patterns in these sessions, which ran a day apart in `/project`. Their events are numbered for you.

    Observations are stored and loaded as in the index. Whatever the miner raises is not caught.
    """
    history = []
    for position, events in enumerate(sessions):
        trace = _trace(position, len(events))
        numbered = tuple(evolve(event, number=number) for number, event in enumerate(events, 1) if not event.rewound)
        observations = tuple(miner.observe(trace, numbered))
        notes = MinerNotes.of(miner, observations, "")
        assert not notes.error, f"its observations cannot be stored: {notes.error}"
        kind = miner.observation_type()
        other = {type(each).__name__ for each in observations if type(each) is not kind}
        assert not other, f"`observation_type` must return {other.pop()}, or its own fields are lost when it is stored"
        loaded = notes.observations(kind)
        assert loaded == observations, "its observations change when stored; annotate every field, and use tuples"
        history.append(Observed(trace=trace, origin=trace.id, observations=loaded))
    found = list(miner.patterns(history))
    for pattern in found:
        patterns.check(pattern, {each.trace.id: each.trace for each in history})
    keys = [pattern.key for pattern in found]
    assert len(set(keys)) == len(keys), "two patterns have one key, so one of them would be lost"
    return found


def check_miner(miner: Miner, sessions: Sequence[Sequence[Event]], *, examples: int = 20) -> None:
    """Check a miner on `sessions`, in which it must find a pattern, and on those with generated events mixed in."""
    found = mine(miner, sessions)
    assert found, "it found no pattern in the sessions given"
    assert mine(miner, sessions) == found, "the same sessions gave other patterns the second time"
    assert not mine(miner, []), "it found a pattern in no sessions"
    grown = {pattern.key for pattern in mine(miner, [*sessions, *sessions])}
    assert grown >= {pattern.key for pattern in found}, "a pattern's key changed when it was seen in more sessions"

    def check(data: st.DataObject) -> None:
        mixed = [
            data.draw(st.permutations([*events, *data.draw(st.lists(_EVENTS, max_size=6))])) for events in sessions
        ]
        mine(miner, [*mixed, *mixed, []])

    for_examples(examples, check)


def _trace(position: int, event_count: int) -> Trace:
    moment = f"{date(2026, 1, 1) + timedelta(days=position)}T09:00:00.000Z"
    return Trace(
        id=trace_id("test", str(position + 1)),
        info=TraceInfo(session_id=str(position + 1), harness="test", cwd=_ROOT),
        started_at=moment,
        ended_at=moment,
        event_count=event_count,
        project=Project(id="test", path=_ROOT),
    )
