"""A pattern as lines of a digest: what keeps failing, and what followed each time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from beacon_core.learning import runs
from beacon_core.learning.digest.conversation import Clean, Line, call_line
from beacon_core.model.event import Event
from beacon_core.model.pattern import Finding, Occurrence
from beacon_core.model.trace import Trace
from beacon_core.text.cleaning import count, one_line
from beacon_core.traces.index import Index

_MOST_FOLLOWING = 2
_REMARK_WITHIN = 3
_REMARK_WIDTH = 240


def pattern_text(
    index: Index, finding: Finding, occurrences: Sequence[Occurrence], sessions: int, cleaner: Callable[[Trace], Clean]
) -> str:
    """Return the pattern with its clearest occurrence and, if it is common, its latest too."""
    traces = {each.id: each for each in index.traces(list({each.trace_id for each in occurrences}))}
    clearest, latest = occurrences[0], max(occurrences, key=lambda each: traces[each.trace_id].started_at)
    label = one_line(cleaner(traces[clearest.trace_id])(finding.pattern.label), 240)
    facts = f"{count(sessions, 'session')}, last on {traces[latest.trace_id].started_at[:10] or 'an unknown day'}"
    lines = [f"## pattern {finding.id.removeprefix('pattern_')[:8]} ({facts}): {label}"]
    for occurrence in (clearest, latest) if sessions > 2 and latest.trace_id != clearest.trace_id else (clearest,):
        lines.append(f"### {occurrence.trace_id}")
        lines += map(str, sorted(_story(index, occurrence, cleaner(traces[occurrence.trace_id]))))
    return "\n".join(lines)


def _story(index: Index, occurrence: Occurrence, clean: Clean) -> Iterator[Line]:
    """Yield the event, the agent's first words on it, and the events that the miner says followed from it."""
    first, *following = occurrence.events
    near = _events(index, occurrence.trace_id, first, 1 + _REMARK_WITHIN)
    remarks = [each for each in near[1:] if each.type == "agent_message"][:1]
    later = [each for number in following[-_MOST_FOLLOWING:] for each in _events(index, occurrence.trace_id, number, 1)]
    for event in {each.number: each for each in (*near[:1], *remarks, *later)}.values():
        if event.type in runs.CALLS:
            yield call_line(event, clean, occurrence.text if event.number == first else "")
        else:
            speaker = {"user_message": "person", "agent_message": "agent"}.get(event.type, event.type)
            yield Line(event.number, speaker, one_line(clean(event.text), _REMARK_WIDTH))


def _events(index: Index, trace_id: str, start: int, most: int) -> list[Event]:
    return list(islice(index.events(trace_id, start), most))
