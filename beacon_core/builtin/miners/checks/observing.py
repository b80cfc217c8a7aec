"""Each rule, compiler message and test that a trace's checks reported, and what became of it."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from attrs import frozen

from beacon_core.builtin.miners import error_lines, places
from beacon_core.builtin.miners.calls import calls_of
from beacon_core.builtin.miners.diagnostics import Diagnostic, diagnostics
from beacon_core.learning import runs, symptoms
from beacon_core.model.event import Event
from beacon_core.model.pattern import Observation
from beacon_core.model.trace import Trace
from beacon_core.text.regex import lazy, linear
from beacon_core.text.shell import only_looks

NAME_IN_QUOTES = lazy(r"'[^']+'|\"[^\"]+\"|`[^`]+`")
FINER_RULE = lazy(r"([A-Z]+\d+|[a-z]+(?:[A-Z][a-z]+)+|[a-z]+(?:-[a-z]+)+): ")
"""A linter that bundles many checks names the one at the start of its message."""
_HINT = r"\w:\d|\(\d+,|FAIL|\(fail|Failed |error|warning|×|✖|●| SC\d"
_OF_ONE_RULE = 2
"""Reports kept of one rule in one run."""
_RERUN_WITHIN = 30


@frozen(kw_only=True)
class Note(Observation):
    """`key` is the rule, the test or the compiler's message less its names. `text` is the message."""

    sort: str
    name: str
    file: str
    jobs: tuple[str, ...]
    """The checks of its command line, any of which may have printed it."""
    written: bool
    """The agent had edited that file in this session. Of a test: any file."""
    mended: bool
    """The agent edited that file afterwards. Of a test: any file, before running it again."""
    cleared: bool
    """The same check later ran without it."""
    signature: str
    warning: bool = False
    flaky: bool = False
    """Of a test: it then passed, alone or in the same command, with nothing changed."""
    added: tuple[str, ...] = ()
    """What the edit that followed wrote, if it was small and can only have been for this rule."""


@frozen
class _Run:
    event: Event
    reports: Mapping[str, Sequence[Diagnostic]]


def observe(trace: Trace, events: Sequence[Event]) -> Iterator[Note]:
    edits: dict[str, list[int]] = defaultdict(list)
    for event in events:
        if event.type == "file" and event.status not in ("failed", "denied"):
            edits[places.name(event.path)].append(event.number)
            edits[""].append(event.number)
    diffs = {event.number: event.diff for event in events if event.type == "file"}
    commands = [_Run(event, _reports(event)) for event in events if event.type == "command"]
    for position, run in enumerate(commands):
        if run.reports:
            yield from _notes(run, commands[position + 1 : position + _RERUN_WITHIN], edits, diffs)


def _notes(
    run: _Run, later: Sequence[_Run], edits: Mapping[str, list[int]], diffs: Mapping[int, str]
) -> Iterator[Note]:
    number = run.event.number
    working = [call.job for call in calls_of(run.event, "") if not call.looks] or [""]
    jobs = tuple(filter(runs.is_check, working)) or (working[-1],)
    reruns = [each for each in later if any(job in each.event.command for job in jobs)]
    rules_broken = Counter(file for reports in run.reports.values() for file in {each.file for each in reports})
    for key, reports in run.reports.items():
        clean = next((each.event.number for each in reruns if key not in each.reports), 0)
        for report in reports:
            edited = edits.get(places.name(report.file), [])
            before = bisect_right(edited, number)
            after = [each for each in edited[before : before + 1] if report.file or each < clean]
            is_only_rule = report.sort == "rule" and rules_broken[report.file] == 1
            # A warning stops nobody. It counts only when the agent caused it and went back to mend it.
            if not report.warning or (before and after):
                yield Note(
                    key=key,
                    events=(number, *after),
                    text=report.message[:240],
                    sort=report.sort,
                    name=report.name,
                    file=report.file,
                    jobs=jobs,
                    written=bool(before),
                    mended=bool(after),
                    cleared=bool(clean),
                    warning=report.warning,
                    flaky=report.sort == "test" and _passes_unchanged(report.name, run, reruns, edits[""]),
                    signature=symptoms.signature(report.line),
                    added=_added(diffs[after[0]]) if after and is_only_rule else (),
                )


def _passes_unchanged(test: str, run: _Run, reruns: Sequence[_Run], edits: Sequence[int]) -> bool:
    if not reruns or any(run.event.number < each < reruns[0].event.number for each in edits):
        return False
    first, again = ([call for call in calls_of(each.event, "") if runs.is_check(call.job)] for each in (run, reruns[0]))
    if not first or not again or test in reruns[0].reports or not runs.proves(reruns[0].event):
        return False
    alone = re.split(r"::|[ .]", test)[-1] in reruns[0].event.command and len(again[0].words) > len(first[0].words)
    return msgspec.structs.replace(again[0], words=first[0].words if alone else again[0].words) == first[0]


def _added(diff: str) -> tuple[str, ...]:
    lines = diff.split("\n")
    removed = {line[1:].strip() for line in lines if line.startswith("-")}
    added = [text for line in lines if line.startswith("+") and (text := line[1:].strip()) and text not in removed]
    return tuple(each[:160] for each in added) if len(added) <= 4 else ()


def _reports(event: Event) -> dict[str, list[Diagnostic]]:
    if event.status not in ("failed", "unknown") and not runs.is_masked(event.command, event.shell):
        return {}
    if not linear(_HINT).search(event.output.encode(errors="replace")) or only_looks(event.command, event.shell):
        return {}
    by_key: dict[str, list[Diagnostic]] = defaultdict(list)
    for each in diagnostics(event.output):
        if not places.is_temporary(each.file) and (key := _key(each)) and len(by_key[key]) < _OF_ONE_RULE:
            by_key[key].append(each)
    return by_key


def _key(diagnostic: Diagnostic) -> str:
    if diagnostic.sort == "rule" and (finer := FINER_RULE.match(diagnostic.message)):
        return f"{diagnostic.name} {finer[1]}"
    if diagnostic.name and diagnostic.name != "typecheck":
        return diagnostic.name
    return error_lines.template(NAME_IN_QUOTES.sub(" ", diagnostic.message))
