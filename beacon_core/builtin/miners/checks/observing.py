"""Each rule, compiler message and test that a trace's checks reported, and what became of it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen

from beacon_core import Event, Observation, Trace, error_signature, is_check, is_masked, matching_lines, only_looks
from beacon_core.builtin.miners import error_lines, places
from beacon_core.builtin.miners.calls import CALLS, calls_of
from beacon_core.builtin.miners.diagnostics import Diagnostic, diagnostics

NAME_IN_QUOTES = re.compile(r"'[^']+'|\"[^\"]+\"|`[^`]+`")
_FINER_RULE = re.compile(r"([A-Z]+\d+|[a-z]+(?:[A-Z][a-z]+)+|[a-z]+(?:-[a-z]+)+): ")
"""A linter that bundles many checks names the one at the start of its message."""
_HINT = r"\w:\d|\(\d+,|FAIL|\(fail|Failed |error|warning|×|✖|●| SC\d|Diff in|reformat"
_OF_ONE_RULE = 2
"""Reports kept of one rule in one run."""
_RERUN_WITHIN = 30


@frozen(kw_only=True)
class Note(Observation):
    """`key` is the rule, the test or the compiler's message less its names, and `text` is the message.

    `events` are the run, the next edit of the file that it names, and the next run of that check.
    """

    sort: str
    name: str
    file: str
    jobs: tuple[str, ...]
    """The checks of its command line, any of which may have printed it."""
    edited: bool
    """The file that it names was edited afterwards."""
    rerun: bool
    """One of those was run again."""
    calls: int
    """This run, and the calls between it and the next."""
    signature: str


@frozen
class _Run:
    event: Event
    position: int
    """Among the trace's calls."""
    reports: Mapping[str, Sequence[Diagnostic]]


def observe(trace: Trace, events: Sequence[Event]) -> Iterator[Note]:
    edits: dict[str, list[int]] = defaultdict(list)
    for event in events:
        if event.type == "file" and event.status not in ("failed", "denied"):
            edits[places.name(event.path)].append(event.number)
    calls = enumerate(event for event in events if event.type in CALLS)
    commands = [_Run(event, position, _reports(event)) for position, event in calls if event.type == "command"]
    for position, run in enumerate(commands):
        if run.reports:
            yield from _notes(run, commands[position + 1 : position + _RERUN_WITHIN], edits)


def _notes(run: _Run, later: Sequence[_Run], edits: Mapping[str, list[int]]) -> Iterator[Note]:
    number, working = run.event.number, _jobs(run.event) or [""]
    jobs = tuple(filter(is_check, working)) or (working[-1],)
    reruns = [each for each in later if any(job in _jobs(each.event) for job in jobs)]
    for key, reports in run.reports.items():
        for report in reports:
            edited = edits.get(places.name(report.file), []) if report.file else []
            before = bisect_right(edited, number)
            after = edited[before : before + 1]
            # A warning stops nobody. It counts only when the agent caused it and went back to mend it.
            if report.warning and not (before and after):
                continue
            yield Note(
                key=key,
                events=(number, *sorted((*after, *(each.event.number for each in reruns[:1])))),
                text=report.message[:240],
                sort=report.sort,
                name=report.name,
                file=report.file,
                jobs=jobs,
                edited=bool(after),
                rerun=bool(reruns),
                calls=reruns[0].position - run.position if reruns else 1,
                signature=error_signature(report.line),
            )


def _jobs(event: Event) -> list[str]:
    return [call.job for call in calls_of(event, "") if not call.looks]


def _reports(event: Event) -> dict[str, list[Diagnostic]]:
    if event.status not in ("failed", "unknown") and not is_masked(event.command, event.shell):
        return {}
    if not any(matching_lines(_HINT, event.output)) or only_looks(event.command, event.shell):
        return {}
    by_key: dict[str, list[Diagnostic]] = defaultdict(list)
    for each in diagnostics(event.output):
        if not places.is_temporary(each.file) and (key := _key(each)) and len(by_key[key]) < _OF_ONE_RULE:
            by_key[key].append(each)
    return by_key


def _key(diagnostic: Diagnostic) -> str:
    if diagnostic.sort == "rule" and (finer := _FINER_RULE.match(diagnostic.message)):
        return f"{diagnostic.name} {finer[1]}"
    if diagnostic.name and diagnostic.name != "typecheck":
        return diagnostic.name
    return error_lines.template(NAME_IN_QUOTES.sub(" ", diagnostic.message))
