"""Whether a command failed in a project's history as an instruction file has it, and still does."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from beacon_core.learning.patterns import History
from beacon_core.memory.citations import CitedCommand
from beacon_core.model.event import Event
from beacon_core.model.pattern import Occurrence, Pattern
from beacon_core.text.shell import Step, steps
from beacon_core.text.shell.step import unquoted
from beacon_core.traces.index import Index

_UNEXPLAINED = 0.5
"""Below this confidence, a miner has put an error down to the work itself, as with a failing test."""
_NEWEST_TRACES = 30
_NOT_FOUND = 127

Words = frozenset[str]


class Failures:
    def __init__(self, index: Index, history: History) -> None:
        self._index, self._history = index, history
        self._passed = cache(self._read_passed)
        self._runs = cache(self._read_runs)

    def sessions(self, cited: CitedCommand, pattern: Pattern) -> int:
        """How many met this pattern by doing as the file says. None did if it has worked since."""
        if not _is_obstacle(pattern) or not _is_recommended(cited) or not _runs_job(cited.step, pattern.subject):
            return 0
        written = _words(cited.step)
        blanks = sum(map(_is_placeholder, cited.step.words))
        traces = {each.trace_id for each in pattern.occurrences if self._did(each, pattern.subject, written, blanks)}
        if not traces:
            return 0
        everything = list(self._history.traces)
        later = everything[max(map(everything.index, traces)) + 1 :][-_NEWEST_TRACES:]
        # With no cure known, one pass among its failures shows that the command itself is sound.
        witnesses = later if pattern.draft else [*later, *sorted(traces)[:_NEWEST_TRACES]]
        if any(written in self._passed(each) for each in witnesses):
            return 0
        return len(self._history.starts(traces))

    def _did(self, occurrence: Occurrence, job: str, written: Words, blanks: int) -> bool:
        """What the agent added of its own must not be the cause: it was kept in the fix, or nothing ran at all."""
        failure, *rest = self._runs(occurrence) or [Event(type="command")]
        fixes = [_words(step) for each in rest if each.status == "ok" for step in _steps(each)]
        never_ran = failure.status == "denied" or failure.exit_code == _NOT_FOUND
        for step in _steps(failure):
            if _runs_job(step, job) and written <= (ran := _words(step)):
                added = ran - written
                fills_blanks = len(added) <= blanks and not any(word.startswith("-") for word in added)
                if never_ran or fills_blanks or any(added <= fix for fix in fixes):
                    return True
        return False

    def _read_runs(self, occurrence: Occurrence) -> list[Event]:
        trace_id = occurrence.trace_id
        return [each for number in occurrence.events[:6] for each in islice(self._index.events(trace_id, number), 1)]

    def _read_passed(self, trace_id: str) -> set[Words]:
        """A step before a pipe or a semicolon may have failed unseen."""
        passed = (each for each in self._index.events(trace_id) if each.type == "command" and each.status == "ok")
        return {_words(step) for each in passed if not each.escalated for step in _decisive(list(_steps(each)))}


def _is_obstacle(pattern: Pattern) -> bool:
    """Not a check that finds faults, nor an error that an edit mends: those commands are doing their job."""
    is_work = pattern.kind in ("check", "said", "path") or pattern.key.startswith(("edit ", "stray "))
    return bool(pattern.subject) and not is_work and (bool(pattern.draft) or pattern.confidence >= _UNEXPLAINED)


def _is_recommended(cited: CitedCommand) -> bool:
    """One word in backticks may only name a tool."""
    is_command = cited.in_block or cited.tone.directs or len(cited.step.words) > 1
    return is_command and not cited.tone.warns


def _runs_job(step: Step, job: str) -> bool:
    names = {unquoted(word).rpartition("/")[2] for word in step.words}
    return bool(step.words) and all(word in names or word == step.program for word in job.split())


def _steps(event: Event) -> Iterable[Step]:
    return (step for step in steps(event.command, event.shell) if not step.nested)


def _decisive(line: Sequence[Step]) -> Iterator[Step]:
    for position, step in enumerate(reversed(line)):
        if position and step.then != "&&":
            return
        yield step


def _words(step: Step) -> Words:
    words = (*step.variables, *step.wrappers, *step.words)
    return frozenset(unquoted(word).removeprefix("./") for word in words if not _is_placeholder(word))


def _is_placeholder(word: str) -> bool:
    return bool(re.search(r"…|^\W*[${\[]|^[A-Z_]{2,}$", word))
