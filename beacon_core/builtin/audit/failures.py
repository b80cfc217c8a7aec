"""Which of the paths and commands that an instruction file recommends keep failing in a project's history."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, takewhile

from attrs import frozen

from beacon_core import Event, Occurrence, Pattern, Step, steps
from beacon_core.toolkit.history import Finding, History, Index
from beacon_core.toolkit.repository import (
    Citation,
    CitedCommand,
    CitedPath,
    Lookup,
    Statement,
    is_inside,
    joined,
    stating,
)
from beacon_core.toolkit.text import unquoted

_LEAST_SESSIONS = 2
_MOST_TRACES = 30
"""Read in search of a pass."""
_NOT_FOUND = 127

Words = frozenset[str]


@frozen
class Failure:
    finding: Finding
    """The one that accounts for most."""
    sessions: int


class Failures:
    """`said` is what all the instruction files say: where they give the cure, they are not at fault."""

    def __init__(self, index: Index, history: History, findings: Iterable[Finding], said: Sequence[Statement]) -> None:
        self._index, self._history = index, history
        self._findings = [each for each in findings if each.pattern.subject]
        self._stated = {each.id for each in self._findings if stating(each.pattern, said)}
        self._passed = cache(self._read_passed)
        self._runs = cache(self._read_runs)

    def of(self, cited: Citation, lookup: Lookup) -> Failure | None:
        """Several patterns may come of one citation, as with the files of a folder that has gone."""
        if cited.intent.warns:
            return None
        met = [(each, traces) for each in self._findings if (traces := self._traces(cited, lookup, each))]
        sessions = len(self._history.starts(trace for _, traces in met for trace in traces))
        return Failure(max(met, key=lambda pair: len(pair[1]))[0], sessions) if sessions >= _LEAST_SESSIONS else None

    def _traces(self, cited: Citation, lookup: Lookup, finding: Finding) -> set[str]:
        pattern, is_stated = finding.pattern, finding.id in self._stated
        if isinstance(cited, CitedPath) and pattern.kind == "path" and _misleads(cited, lookup, pattern, is_stated):
            return {each.trace_id for each in pattern.occurrences}
        if isinstance(cited, CitedCommand) and not is_stated and _recommends(cited, lookup, pattern):
            return self._failed_as_written(cited.step, pattern)
        return set()

    def _failed_as_written(self, step: Step, pattern: Pattern) -> set[str]:
        """Return the traces in which a command could not work as written, or none if it has worked since."""
        written = _words(step)
        traces = {each.trace_id for each in pattern.occurrences if self._could_not_work(step, each, pattern)}
        later = list(takewhile(lambda each: each not in traces, reversed(self._history.traces)))[:_MOST_TRACES]
        # With no cure known, one pass among its failures shows that the command itself is sound.
        witnesses = later if pattern.draft else [*later, *sorted(traces)[:_MOST_TRACES]]
        return set() if not traces or any(written in self._passed(each) for each in witnesses) else traces

    def _could_not_work(self, cited: Step, occurrence: Occurrence, pattern: Pattern) -> bool:
        """Whether it never ran, or passed once it was written another way. One that ran and found errors is sound."""
        failure, *rest = self._runs(occurrence) or [Event(type="command")]
        before_any_edit = takewhile(lambda each: each.type != "file", rest)
        passes = (step for each in before_any_edit if each.status == "ok" for step in _steps(each))
        fixes, written = [_words(step) for step in passes if step.words], _words(cited)
        for step in _steps(failure):
            if _runs_job(step, pattern.subject) and _starts_alike(step, cited) and written <= (ran := _words(step)):
                if failure.status == "denied" or failure.exit_code == _NOT_FOUND:
                    return True
                # What the agent added must not be the cause, and a narrower run that passes proves nothing.
                kept = (fix for fix in fixes if fix != ran and ran - written <= fix)
                if any(pattern.draft or (step.program in fix and not written <= fix) for fix in kept):
                    return True
        return False

    def _read_runs(self, occurrence: Occurrence) -> list[Event]:
        trace_id = occurrence.trace_id
        return [each for number in occurrence.events[:6] for each in islice(self._index.events(trace_id, number), 1)]

    def _read_passed(self, trace_id: str) -> set[Words]:
        """Return the steps that surely passed in a trace. One before a pipe or a semicolon may have failed unseen."""
        passed = (each for each in self._index.events(trace_id) if each.type == "command" and each.status == "ok")
        return {_words(step) for each in passed if not each.escalated for step in _decisive(list(_steps(each)))}


def _misleads(cited: CitedPath, lookup: Lookup, pattern: Pattern, is_stated: bool) -> bool:
    subject, name, repository = pattern.subject.rstrip("/"), joined("", cited.subject), lookup.repository
    if cited.intent.supposes or not name or set(name.split("/")).isdisjoint(subject.split("/")):
        return False
    if not is_inside(subject):
        return name == subject and cited.intent.directs
    places = lookup.places(cited)
    if lookup.is_there(cited):  # One that was missed has since been made, or is another of that name.
        is_unreadable = pattern.key.startswith(("large ", "folder ")) and not cited.subject.endswith("/")
        return is_unreadable and cited.intent.directs and subject in places and not is_stated
    is_optional = repository.may_lack(subject)
    if repository.has(subject) or pattern.key.startswith("ignored ") or (is_optional and not cited.intent.directs):
        return False
    is_tail = "/" in name and f"/{name}/" in f"/{subject}/"
    return is_tail or any(f"{each}/".startswith(f"{subject}/") or subject.startswith(f"{each}/") for each in places)


def _recommends(cited: CitedCommand, lookup: Lookup, pattern: Pattern) -> bool:
    # One word in backticks may only name a tool.
    is_command = cited.in_block or cited.intent.directs or len(cited.step.words) > 1
    if not (is_command and _is_obstacle(pattern) and _runs_job(cited.step, pattern.subject)):
        return False
    # Where the cure is to run it from a folder, the file may be in it, or have gone there a line earlier.
    title = pattern.draft.title if pattern.draft else ""
    return not any(f"from `{each}`" in title for each in lookup.bases(cited))


def _is_obstacle(pattern: Pattern) -> bool:
    """Whether a pattern stops work, unlike a check's findings or a wrong path."""
    return pattern.kind not in ("check", "path")


def _starts_alike(ran: Step, cited: Step) -> bool:
    """`pnpm --filter web check` is another command than `pnpm check`, whereas `pytest -q` is `pytest`."""
    leading = list(
        takewhile(lambda word: re.fullmatch(r"[\w:][\w:-]*", word) and not _is_placeholder(word), cited.words)
    )
    return list(ran.words[: len(leading)]) == leading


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
