"""Running the miners over one project's observations, and ranking what they find."""

import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from datetime import datetime

from attrs import evolve, frozen

from beacon_core.errors import describe
from beacon_core.interfaces import Miner
from beacon_core.learning.notes import Notes
from beacon_core.model.memory import KINDS, Lesson, record_id
from beacon_core.model.pattern import Finding, Observation, Observed, Occurrence, Pattern
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace
from beacon_core.text.anonymising import anonymous
from beacon_core.text.cleaning import count, one_line, plain

HALF_LIFE_DAYS = 90
"""A session this much older than the project's newest counts for half."""
RECURS = 1.0
"""Added to the score of what several sessions show, so that it ranks above all that only one does."""


@frozen
class History:
    """One project's traces, oldest first."""

    project: Project
    traces: dict[str, Trace]
    origins: Mapping[str, str]
    notes: Mapping[str, Notes]

    @classmethod
    def of(cls, project: Project, traces: Iterable[Trace], notes: Mapping[str, Notes]) -> "History":
        ordered = sorted(traces, key=lambda trace: (trace.started_at, trace.id))
        return cls(project, {trace.id: trace for trace in ordered}, origins(ordered), notes)

    @property
    def period(self) -> tuple[str, str]:
        dated = (trace.started_at for trace in self.traces.values() if trace.started_at)
        return next(dated, ""), next(reversed(self.traces.values())).started_at

    def starts(self, trace_ids: Iterable[str]) -> dict[str, str]:
        """Return when each session that holds one of these traces started, by its id, oldest first."""
        sessions = {self.origins[each] for each in trace_ids}
        return {name: started_at for started_at, name in sorted((self.traces[s].started_at, s) for s in sessions)}


def find(history: History, miners: Mapping[str, Miner], warn: Callable[[str], None]) -> list[Finding]:
    """Return every miner's findings, best first. A miner that raises costs only its own."""
    found: dict[str, Finding] = {}
    for name, miner in miners.items():
        try:
            patterns = list(miner.patterns(_observed(history, miner, warn)))
            for pattern in patterns:
                check(pattern, history.traces)
            mined = [_finding(history, name, _presentable(each, history.project.path)) for each in patterns]
        except (Exception, SystemExit) as error:
            warn(f"the miner {name} failed, so its patterns are left out: {describe(error)}; upgrade its plugin")
            continue
        for finding in mined:
            found.setdefault(finding.id, finding)
    return ranked(_without_repeats(ranked(found.values())))


def within(findings: Iterable[Finding], history: History, trace_ids: Container[str]) -> list[Finding]:
    """Return the findings counted and ranked by these traces alone. Drafts still rest on the whole history."""
    found = []
    for finding in findings:
        if occurrences := tuple(each for each in finding.pattern.occurrences if each.trace_id in trace_ids):
            found.append(_finding(history, finding.miner, evolve(finding.pattern, occurrences=occurrences)))
    return ranked(found)


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: (-each.score, each.id))


def discounted(finding: Finding, factor: float) -> Finding:
    floor = RECURS if finding.sessions > 1 else 0
    return evolve(finding, score=round(floor + (finding.score - floor) * factor, 3))


def _observed(history: History, miner: Miner, warn: Callable[[str], None]) -> list[Observed[Observation]]:
    kind = miner.observation_type()
    notes = {name: history.notes[name].miners[miner.name] for name in history.traces}
    if failed := [name for name, each in notes.items() if each.error]:
        warn(
            f"the miner {miner.name} could not read {count(len(failed), 'trace')}, such as {failed[0]}: "
            f"{notes[failed[0]].error}; upgrade its plugin"
        )
    return [
        Observed(trace=trace, origin=history.origins[name], observations=notes[name].observations(kind))
        for name, trace in history.traces.items()
    ]


def _finding(history: History, miner: str, pattern: Pattern) -> Finding:
    traces = [history.traces[name] for name in dict.fromkeys(each.trace_id for each in pattern.occurrences)]
    by_session = history.starts(trace.id for trace in traces)
    starts, calls = tuple(by_session.values()), Counter[str]()
    for occurrence in pattern.occurrences:
        calls[history.origins[occurrence.trace_id]] += max(occurrence.calls, 1)
    # Each doubling of the calls adds less, so that one long struggle does not outrank many sessions.
    cost = sum(_recency(at, history.period[1]) * (1 + math.log(calls[each], 8)) for each, at in by_session.items())
    name = f"{miner} {plain(pattern.key)}"
    return Finding(
        id=record_id("pattern", history.project.id, name),
        name=name,
        pattern=pattern,
        project=history.project,
        score=round((RECURS if len(starts) > 1 else 0) + pattern.confidence * math.log2(1 + cost), 3),
        starts=starts,
        period=history.period,
        first_seen=starts[0],
        last_seen=max(trace.ended_at for trace in traces),
        harnesses=tuple(sorted({trace.harness for trace in traces})),
    )


def check(pattern: Pattern, traces: Mapping[str, Trace]) -> None:
    """Raise `ValueError`, saying what is wrong, unless a miner may give this."""
    if not isinstance(pattern, Pattern):
        raise ValueError(f"patterns yielded a {type(pattern).__name__}, not a Pattern")
    if not all(isinstance(each, str) and each for each in (pattern.kind, pattern.key, pattern.label)):
        raise ValueError("a pattern needs a kind, a key and a label")
    if not 0 <= pattern.confidence <= 1:
        raise ValueError("a pattern's confidence is from 0 to 1")
    if not pattern.occurrences:
        raise ValueError("a pattern needs occurrences")
    for occurrence in pattern.occurrences:
        _check_occurrence(occurrence, traces)
    if (draft := pattern.draft) and not (draft.kind in KINDS and draft.title.strip() and draft.body.strip()):
        raise ValueError(f"a draft needs a title, a body and one of these kinds: {', '.join(KINDS)}")


def _check_occurrence(occurrence: Occurrence, traces: Mapping[str, Trace]) -> None:
    if not (trace := traces.get(occurrence.trace_id)):
        raise ValueError(f"an occurrence's trace_id must be a given trace's `id`, not {occurrence.trace_id!r}")
    numbers = occurrence.events
    if not (numbers and min(numbers) >= 1 and max(numbers) <= trace.event_count):
        raise ValueError(f"an occurrence's events are numbers from 1 to {trace.event_count}, not {numbers!r}")


def _recency(started_at: str, newest: str) -> float:
    if not started_at:
        return 1
    age = datetime.fromisoformat(newest) - datetime.fromisoformat(started_at)
    return float(0.5 ** (age.days / HALF_LIFE_DAYS))


def _presentable(pattern: Pattern, root: str) -> Pattern:
    def clean(text: str) -> str:
        return anonymous(plain(text), root)

    draft = pattern.draft and Lesson(
        kind=pattern.draft.kind,
        title=clean(pattern.draft.title),
        body=clean(pattern.draft.body),
        applicability=clean(pattern.draft.applicability),
        tags=tuple(map(clean, pattern.draft.tags)),
        short=clean(pattern.draft.short),
        paths=tuple(map(clean, pattern.draft.paths)),
    )
    return evolve(pattern, label=one_line(clean(pattern.label), 200), draft=draft)


def _without_repeats(findings: Iterable[Finding]) -> Iterable[Finding]:
    """Leave out a finding if another miner's better one tells of the same events in most of its traces."""
    told: dict[tuple[str, int], set[str]] = {}
    for finding in sorted(findings, key=_merit, reverse=True):
        events = {(each.trace_id, each.events[0]) for each in finding.pattern.occurrences}
        # One event may break several of one miner's rules.
        repeated = {event[0] for event in events & told.keys() if told[event] - {finding.miner}}
        if 2 * len(repeated) <= len({trace_id for trace_id, _ in events}):
            yield finding
            for event in events:
                told.setdefault(event, set()).add(finding.miner)


def _merit(finding: Finding) -> tuple[bool, float, bool]:
    """Of two that are as likely, the better can be checked against today's repository, and so ends with its cause."""
    pattern = finding.pattern
    return bool(pattern.draft), pattern.confidence, bool(pattern.absent or pattern.ignored)


def origins(traces: Sequence[Trace]) -> dict[str, str]:
    """Return the id of each trace's session, by the trace's id. One whose parent is not among them is top-level."""
    parents = {trace.id: trace.parent for trace in traces}
    found: dict[str, str] = {}
    for trace in traces:
        chain = dict.fromkeys([top := trace.id])
        while top not in found and parents[top] in parents and parents[top] not in chain:
            chain[top := parents[top]] = None
        found |= dict.fromkeys(chain, found.get(top, top))
    return found
