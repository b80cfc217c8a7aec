"""A project's failures and passes, arranged for asking how a job has fared."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from attrs import define, field, frozen

from beacon_core import Observed, Occurrence, Trace
from beacon_core.builtin.miners import error_lines
from beacon_core.builtin.miners.calls import Call
from beacon_core.builtin.miners.failing.observing import Failure, Note
from beacon_core.builtin.miners.failing.retries import Retry


@frozen(order=True)
class Mark:
    """What the failures of a cluster share."""

    fragment: str = ""
    job: str = ""
    """Only when the fragment alone says too little, as `timed out` does."""


@define(eq=False)
class Case:
    """One failure, in its place in the history."""

    trace: Trace
    origin: str
    number: int
    failure: Failure
    lines: tuple[str, ...]
    """Its error lines, less those that passing runs print too. The decisive one is first."""
    mark: Mark = field(factory=Mark)
    """Of its cluster, once it is in one."""

    @property
    def call(self) -> Call:
        return self.failure.call

    @property
    def retry(self) -> Retry | None:
        return self.failure.sequel.retry

    @property
    def line(self) -> str:
        return self.lines[0]

    @property
    def template(self) -> str:
        return error_lines.template(self.line)

    def occurrence(self) -> Occurrence:
        """The failure, the next run of its job, and any run that passed, with the last steps before it."""
        sequel = self.failure.sequel
        passing = (*self.retry.steps[-2:], self.retry.number) if self.retry else ()
        events = tuple(sorted({self.number, sequel.next_run or self.number, *passing}))
        return Occurrence(trace_id=self.trace.id, events=events, text=self.line, calls=sequel.calls)


@frozen
class Run:
    """A call that passed so many times in one trace."""

    trace: Trace
    origin: str
    call: Call
    times: int


class Ledger:
    def __init__(self, history: Sequence[Observed[Note]]) -> None:
        self.sessions = len({each.origin for each in history})
        self.passes: Counter[str] = Counter()
        """By job."""
        self._runs: dict[str, list[Run]] = defaultdict(list)
        printed: Counter[str] = Counter()
        for each in history:
            for note in each.observations:
                printed.update(note.printed)
                for call, times in note.passes:
                    self._runs[call.job].append(Run(each.trace, each.origin, call, times))
                    self.passes[call.job] += times
        self.cases = list(_cases(history, printed))
        """Oldest first."""

    def runs(self, jobs: Collection[str]) -> list[Run]:
        """The passing ones."""
        return [run for job in sorted(jobs) for run in self._runs.get(job, ())]


def sessions(cases: Iterable[Case]) -> int:
    return len({case.origin for case in cases})


def _cases(history: Sequence[Observed[Note]], printed: Counter[str]) -> Iterator[Case]:
    failures = [(each, note, note.failure) for each in history for note in each.observations if note.failure]
    failing = Counter(line for *_, failure in failures for line in set(map(error_lines.template, failure.lines)))
    for each, note, failure in failures:
        templates = {line: error_lines.template(line) for line in failure.lines}
        if lines := tuple(line for line, key in templates.items() if 4 * printed[key] < failing[key]):
            yield Case(each.trace, each.origin, note.events[0], failure, lines)
