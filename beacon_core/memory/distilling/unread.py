"""What of a project's history nobody has distilled: patterns that grew, changed notes, and new turns."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import islice

from attrs import frozen

from beacon_core.errors import BeaconError
from beacon_core.learning.digest import recurring
from beacon_core.learning.digest.conversation import Line, conversation, is_distilling
from beacon_core.learning.digest.parts import FIRST_READING, Block, Item, Position, key_of
from beacon_core.memory.distilling.project_history import ProjectHistory
from beacon_core.model.pattern import Finding, Occurrence
from beacon_core.model.trace import Trace
from beacon_core.text.budget import tokens_in
from beacon_core.text.cleaning import one_line
from beacon_core.traces.index import Selection

_MOST_PATTERNS = 60
"""Of a project, by rank. Those further down cost little, and would crowd out the conversations."""
_PATTERN_BYTES = 900
_SAMPLE = 20
"""Sessions that are measured to estimate the size of the rest."""
_SAMPLE_EVENTS = 2000
"""Of a longer session, only so many are."""


@frozen(kw_only=True)
class Choice:
    """Which sessions to distil. Empty fields choose all of the project's."""

    traces: tuple[str, ...] = ()
    harness: str = ""
    since: str = ""
    until: str = ""
    again: bool = False

    @property
    def reading(self) -> str:
        names = (*sorted(self.traces), self.harness, self.since[:10], self.until[:10])
        return key_of("\n".join(names), 4) if self.again else FIRST_READING


@frozen
class Waiting:
    sessions: Mapping[str, int]
    """By harness."""
    tokens: int
    """An estimate, which includes notes and patterns."""

    @property
    def session_count(self) -> int:
        return sum(self.sessions.values())


class Unread:
    """The chosen part of a history, less what `read` covers."""

    def __init__(self, history: ProjectHistory, choice: Choice, read: Mapping[str, Position]) -> None:
        self._history, self._choice = history, choice
        self.read = dict(read)
        self._named = [self._own_trace(each) for each in choice.traces]
        self._session_block = cache(self._render_session)

    def items(self) -> Iterator[Item]:
        yield from self._patterns()
        yield from self._notes()
        for trace, start in self._sessions(self.read):
            render = partial(self._session_block, trace, start)
            yield Item(key=key_of(trace.id), start=start, render=render)

    def waiting(self) -> Waiting:
        """Measure the last few sessions. Of more, go by a sample that stays the same from one part to the next."""
        sessions = self._sessions(self.read)
        if len(sessions) <= _SAMPLE:
            sessions = [(trace, start) for trace, start in sessions if self._size(trace, start)]
            size = sum(self._size(trace, start) for trace, start in sessions)
        else:
            everything = sorted(self._sessions({}), key=lambda each: -each[0].message_count)
            step = len(everything) // _SAMPLE
            sample = everything[step // 2 :: step]
            sampled = sum(self._size(trace, start) for trace, start in sample)
            size = int(sampled * _unread_messages(sessions) / _unread_messages(sample))
        size += sum(each.render().size for each in self._notes()) + _PATTERN_BYTES * len(list(self._patterns()))
        harnesses = Counter(trace.harness for trace, _ in sessions)
        return Waiting(dict(harnesses), tokens_in(size) if size else 0)

    @cached_property
    def _chosen(self) -> list[Trace]:
        """With their subagents, whose failures count."""
        choice, history = self._choice, self._history
        selection = Selection(
            harness=choice.harness, project_ids=history.scope.ids, since=choice.since, until=choice.until
        )
        in_period = set(history.index.ids(selection))
        named = set(self._named)
        traces = (each for each in history.traces.values() if each.id in in_period)
        return [each for each in traces if not named or each.id in named or each.parent in named]

    def _own_trace(self, wanted: str) -> str:
        trace = self._history.index.find(wanted)
        if trace.id not in self._history.traces:
            raise BeaconError(f"{trace.id} is a session of another project; name that with --project PATH")
        return trace.id

    def _sessions(self, read: Mapping[str, Position]) -> list[tuple[Trace, Position]]:
        """Return the traces left to read, with where each starts. A subagent's is read only when it is named."""
        traces = (each for each in self._chosen if each.parent not in self._history.traces or each.id in self._named)
        starts = ((each, read.get(key_of(each.id), Position())) for each in traces)
        return [(trace, start) for trace, start in starts if start.whole < trace.event_count]

    def _size(self, trace: Trace, start: Position) -> int:
        if (unread := trace.event_count - start.whole) <= _SAMPLE_EVENTS:
            return self._session_block(trace, start).size
        return max(self._session_block(trace, start, _SAMPLE_EVENTS).size, 1) * unread // _SAMPLE_EVENTS

    def _render_session(self, trace: Trace, start: Position, most_events: int | None = None) -> Block:
        clean = self._history.cleaner(trace)
        lines, last = conversation(islice(self._history.index.events(trace.id, start.whole + 1), most_events), clean)
        heading = f"## {trace.id} {trace.started_at[:10]}".rstrip()
        if start != Position():
            heading += f", continued. It began: {one_line(clean(trace.title), 160)}"
        return Block(heading=heading if lines else "", lines=lines, end=max(Position(last), start))

    def _notes(self) -> Iterator[Item]:
        """Yield the unread notes. They belong to no session or day, so only `harness` can choose them."""
        choice = self._choice
        if choice.traces or choice.since or choice.until:
            return
        for note_id, text in self._history.notes.items():
            key = key_of(f"{self._history.scope.project.id} {note_id} {text}")
            start = self.read.get(key, Position())
            if not start.whole and choice.harness in ("", note_id.split(":")[1]):
                lines = [Line(1, "note", self._history.clean(text))]
                render = partial(Block, heading=f"## {note_id}", lines=lines, end=Position(1))
                yield Item(key=key, start=start, render=render)

    def _patterns(self) -> Iterator[Item]:
        for finding, occurrences, sessions in self._recurring:
            start = self.read.get(key := key_of(finding.id), Position())
            if sessions > start.whole:
                yield Item(key=key, start=start, render=partial(self._render_pattern, finding, occurrences, sessions))

    @cached_property
    def _recurring(self) -> list[tuple[Finding, list[Occurrence], int]]:
        """Each pattern with its occurrences in the chosen sessions, and the number of those sessions."""
        chosen, found = {each.id for each in self._chosen}, []
        for finding in self._history.findings:
            occurrences = [each for each in finding.pattern.occurrences if each.trace_id in chosen]
            sessions = self._history.sessions_among({each.trace_id for each in occurrences})
            if sessions and (finding.sessions > 1 or finding.pattern.draft or self._named):
                first = next(self._history.index.events(occurrences[0].trace_id, occurrences[0].events[0]), None)
                if first and not is_distilling(first):
                    found.append((finding, occurrences, sessions))
            if len(found) == _MOST_PATTERNS:
                break
        return found

    def _render_pattern(self, finding: Finding, occurrences: list[Occurrence], sessions: int) -> Block:
        text = recurring.pattern_text(self._history.index, finding, occurrences, sessions, self._history.cleaner)
        return Block(heading=text, end=Position(sessions))


def _unread_messages(sessions: Collection[tuple[Trace, Position]]) -> float:
    return sum((trace.message_count or 1) * (1 - start.whole / trace.event_count) for trace, start in sessions)
