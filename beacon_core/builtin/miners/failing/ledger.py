"""A project's failures and passes, arranged for asking how a job has fared."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from attrs import define

from beacon_core.builtin.miners import error_lines, places
from beacon_core.builtin.miners.calls import Call
from beacon_core.builtin.miners.failing.observing import Failure, Note, Pass
from beacon_core.builtin.miners.failing.retries import Retry, is_same_job
from beacon_core.model.pattern import Observed, Occurrence
from beacon_core.model.trace import Trace


@define(eq=False)
class Case:
    """One failure, in its place in the history."""

    trace: Trace
    origin: str
    number: int
    failure: Failure
    lines: tuple[str, ...]
    """Its error lines, less those that passing runs print too. The decisive one is first."""
    retry: Retry | None
    retry_trace: Trace
    template: str = ""
    """Of its decisive line, once it is in a cluster."""

    @property
    def call(self) -> Call:
        return self.failure.call

    @property
    def line(self) -> str:
        return self.lines[0]

    def folder(self, call: Call) -> str:
        return places.relative(call.folder, self.trace)

    def occurrences(self, steps: Iterable[int] = ()) -> Iterator[Occurrence]:
        """The failure, with these steps and the pass if they are in its own trace."""
        followed = (*steps, self.retry.number) if self.retry else tuple(steps)
        own = followed if self.retry_trace is self.trace else ()
        yield Occurrence(trace_id=self.trace.id, events=tuple(dict.fromkeys((self.number, *own))), text=self.line)
        if followed and not own:
            yield Occurrence(trace_id=self.retry_trace.id, events=followed)


@define
class Run:
    trace: Trace
    origin: str
    passed: Pass


class Ledger:
    def __init__(self, history: Sequence[Observed[Note]]) -> None:
        self._runs: dict[str, list[Run]] = defaultdict(list)
        self._starts = sorted({each.origin: each.trace.started_at for each in history}.values())
        printed: Counter[str] = Counter()
        for each in history:
            for note in each.observations:
                printed.update(note.printed)
                for passed in note.passes:
                    self._runs[passed.call.job].append(Run(each.trace, each.origin, passed))
        self.cases = list(self._cases(history, printed))
        self._passes = {job: sum(run.passed.times for run in runs) for job, runs in self._runs.items()}

    def runs(self, jobs: Collection[str]) -> list[Run]:
        """The passing ones."""
        return [run for job in sorted(jobs) for run in self._runs.get(job, ())]

    def ran(self, start: str, after: str) -> bool:
        """Whether a command that starts with these words, and no launcher, passed in a later session."""
        calls = (run.passed.call for runs in self._runs.values() for run in runs if run.trace.started_at > after)
        return any(
            not call.launcher and f"{' '.join((*call.wrappers, *call.words))} ".startswith(f"{start} ")
            for call in calls
        )

    def passes(self, job: str) -> int:
        return self._passes.get(job, 0)

    @property
    def sessions(self) -> int:
        return len(self._starts)

    def sessions_since(self, moment: str) -> int:
        return len(self._starts) - bisect_right(self._starts, moment)

    def _cases(self, history: Sequence[Observed[Note]], printed: Counter[str]) -> Iterator[Case]:
        failures = [(each, note, note.failure) for each in history for note in each.observations if note.failure]
        failing = Counter(line for *_, failure in failures for line in set(map(error_lines.template, failure.lines)))
        families: dict[str, list[Observed[Note]]] = defaultdict(list)
        for each in history:
            families[each.origin].append(each)
        for each, note, failure in failures:
            templates = map(error_lines.template, failure.lines)
            lines = tuple(
                line for line, key in zip(failure.lines, templates, strict=True) if 4 * printed[key] < failing[key]
            )
            if lines:
                case = Case(each.trace, each.origin, note.events[0], failure, lines, failure.retry, each.trace)
                if not case.retry and each.trace.parent:
                    _retry_in_parent(case, families[each.origin])
                yield case


def sessions(cases: Iterable[Case]) -> int:
    return len({case.origin for case in cases})


def _retry_in_parent(case: Case, family: Sequence[Observed[Note]]) -> None:
    """A subagent may only report a failure, and leave it to its parent."""
    for parent in (each for each in family if each.trace.id == case.trace.parent):
        passes = [passed for note in parent.observations for passed in note.passes]
        again = [each for each in passes if is_same_job(case.call, each.call, case.line, near=False)]
        # With several ways of running it, nothing says which one answered the failure.
        if len(again) == 1 and parent.trace.ended_at >= case.trace.ended_at:
            case.retry, case.retry_trace = Retry(call=again[0].call, number=again[0].first), parent.trace
