"""Episodes: what the miners of failing calls and of what people say find in one session taken alone."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from beacon_core.builtin.miners import failing, said
from beacon_core.builtin.miners.failing.patterns import with_all_drafts
from beacon_core.builtin.miners.said import rules
from beacon_core.builtin.miners.said.remarks import remarks_of
from beacon_core.model.episode import Episode
from beacon_core.model.event import Event
from beacon_core.model.pattern import Observed, Pattern
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace, TraceInfo

_ROOT = "/project"


def find_episodes(events: Sequence[Event]) -> list[Episode]:
    """The fixes and corrections in `events`, which are in the order that they happened."""
    events = [event for event in events if not event.rewound]
    numbered = [evolve(event, number=number) for number, event in enumerate(events, 1)]
    root = next((event.cwd for event in events if event.cwd), _ROOT)
    trace = Trace(id="-", info=TraceInfo(session_id="-", cwd=root), project=Project(path=root))
    calls = Observed(trace=trace, origin="-", observations=tuple(failing.observe(trace, numbered)))
    replies = tuple(note for note in said.observe(trace, numbered) if note.reply)
    corrections = rules.patterns(remarks_of([Observed(trace=trace, origin="-", observations=replies)]))
    return [episode for pattern in (*with_all_drafts([calls]), *corrections) for episode in _episodes(pattern, events)]


def _episodes(pattern: Pattern, events: Sequence[Event]) -> Iterator[Episode]:
    numbers = pattern.occurrences[0].events
    is_fix = pattern.kind == "error"
    if pattern.draft:
        acts = [each for each in events[: numbers[0]] if each.type in ("command", "file")]
        span = [each for each in events[numbers[0] : numbers[-1]] if each.type in ("command", "file")]
        yield Episode(
            kind="fix" if is_fix else "correction",
            score=pattern.confidence,
            events=(*(() if is_fix else acts[-1:]), *(events[number - 1] for number in numbers)),
            signature=next(iter(pattern.signatures), pattern.key),
            steps=len(span) if is_fix else min(len(acts), 3),
            draft=pattern.draft,
        )
