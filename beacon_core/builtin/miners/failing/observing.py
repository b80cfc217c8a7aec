"""What one trace shows of its calls: each failure with what followed it, and what passed."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from attrs import frozen

from beacon_core.builtin.miners import error_lines, places
from beacon_core.builtin.miners.calls import Call, calls_of
from beacon_core.builtin.miners.diagnostics import diagnostics
from beacon_core.builtin.miners.failing import aftermath, retries
from beacon_core.builtin.miners.failing.retries import Retry, Step
from beacon_core.learning import runs, symptoms
from beacon_core.model.event import Event
from beacon_core.model.pattern import Observation
from beacon_core.model.trace import Trace
from beacon_core.text.cleaning import one_line
from beacon_core.text.regex import lazy
from beacon_core.text.shell import only_looks

_MALFORMED = lazy(r"(?i)validation ?error|required (?:parameter|property)|failed to parse function arg")
_CONFINED = lazy(r"(?i)operation not permitted|sandbox")
_EXCEPTION = lazy(r"[\w.]+(?:Error|Exception): ")
_SAMPLES = 2
"""Passing runs of each job whose output is read."""
_RECENT = 40
"""Events before a failure within which an edit may have caused it."""


class Failure(msgspec.Struct, frozen=True, omit_defaults=True):
    call: Call
    """The step that the error is most likely about."""
    lines: tuple[str, ...]
    cause: str
    """As `symptoms.Cause`."""
    signature: str = ""
    denied: bool = False
    others: tuple[str, ...] = ()
    """The jobs of the line's other working steps."""
    own_work: bool = False
    """The error names something that the agent had just written."""
    untouched: tuple[str, ...] = ()
    """Of the files edited before the retry, those that had not been edited before the failure."""
    retry: Retry | None = None
    instead: str = ""
    """The job of the next call that worked."""
    remark: str = ""
    """What the agent said next."""
    fixer: Step | None = None
    """The formatter that answered it."""
    hook_check: str = ""
    """The check that was run after a git hook rejected it."""


class Pass(msgspec.Struct, frozen=True, array_like=True, gc=False):
    call: Call
    first: int
    """The number of its first event."""
    times: int


@frozen(kw_only=True)
class Note(Observation):
    """One failure, or else all that passed."""

    failure: Failure | None = None
    passes: tuple[Pass, ...] = ()
    printed: tuple[str, ...] = ()
    """Lines of passing runs that look like errors, as templates."""


def observe(trace: Trace, events: Sequence[Event]) -> Iterator[Note]:
    events = [event for event in events if event.type != "agent_reasoning"]
    times: Counter[Call] = Counter()
    first: dict[Call, int] = {}
    printed: set[str] = set()
    sampled: Counter[str] = Counter()
    for position, event in enumerate(events):
        if event.type not in ("command", "tool_call", "mcp") or (event.type == "tool_call" and event.path):
            continue  # A failed edit is the agent's own slip, and the paths miner has reads.
        if event.status == "denied" or error_lines.failed(event):
            if failure := _failure(trace, events, position):
                yield Note(events=(event.number,), failure=failure)
        elif event.status == "ok" and not (event.type == "command" and only_looks(event.command, event.shell)):
            working = [call for call in calls_of(event, trace.info.cwd) if not call.looks]
            for call in working:
                times[call] += 1
                first.setdefault(call, event.number)
            job = working[-1].job if working else ""
            if event.type == "command" and sampled[job] < _SAMPLES and not runs.is_masked(event.command, event.shell):
                sampled[job] += 1
                printed.update(error_lines.passing_lines(event.output))
    if times:
        yield Note(passes=tuple(Pass(call, first[call], times[call]) for call in times), printed=tuple(sorted(printed)))


def _failure(trace: Trace, events: Sequence[Event], position: int) -> Failure | None:
    event = events[position]
    calls = calls_of(event, trace.info.cwd)
    later = events[position + 1 : position + 1 + retries.REACH]
    fixer = aftermath.fixer(event, calls, later, trace.info.cwd)
    lines = _lines(event, calls) or ((symptoms.symptom(event.output).line,) if fixer else ())
    if not calls or not lines or (event.type == "tool_call" and _MALFORMED.search(event.output)):
        return None
    call = _blamed(calls, lines[0])
    retry = retries.find(event, call, lines, later, trace.info.cwd)
    touched = (
        {places.absolute(each.path) for each in events[:position] if each.type == "file"}
        if retry and retry.edits
        else ()
    )
    return Failure(
        call=call,
        lines=lines,
        cause="environment" if _CONFINED.search(lines[0]) else symptoms.symptom(lines[0]).cause,
        signature=symptoms.error_signature(event.output),
        denied=event.status == "denied",
        others=tuple(dict.fromkeys(each.job for each in calls if not each.looks and each.job != call.job)),
        own_work=_is_own_work(lines[0], events[max(position - _RECENT, 0) : position]),
        untouched=tuple(path for path in (retry.edits if retry else ()) if path and path not in touched),
        retry=retry,
        instead=aftermath.next_job(calls, later, trace.info.cwd),
        remark=aftermath.remark(later),
        fixer=fixer,
        hook_check=aftermath.hook_check(event, call, later, trace.info.cwd),
    )


def _lines(event: Event, calls: Sequence[Call]) -> tuple[str, ...]:
    if event.status == "denied":
        return tuple(filter(None, [one_line(event.output, 300)]))
    output = event.output
    if event.type == "command" and (all(call.looks for call in calls) or runs.true_status(event) == "ok"):
        # What a search or a read prints is the repository's text, but for its own complaint.
        own = [line for line in output.split("\n") if line.startswith(("fatal: ", "error: "))]
        output = "\n".join(error_lines.complaints(output) or own * (event.status == "failed"))
    errors = [each for each in diagnostics(output) if not each.warning]
    if errors and all(each.sort == "rule" for each in errors):
        return ()  # The checks miner has these.
    return error_lines.error_lines(output)


def _blamed(calls: Sequence[Call], line: str) -> Call:
    """The step that the error names, or else the last that does any work."""
    said = line.lower()
    words = set(error_lines.template(line).split())

    def evidence(call: Call) -> tuple[bool, int, bool, bool]:
        speaks = said.startswith(f"{call.program.lower()}:") or ("not found" in said and call.program in words)
        speaks = speaks or f"={said.partition(' not found')[0]}" in call.words
        wrapped = bool(call.wrappers) and call.wrappers[0] in words
        named = sum(len(each) > 2 and each.lower() in said for each in call.tokens - set(call.job.split()))
        raises = call.is_script and bool(_EXCEPTION.match(line))
        # git names a file in its own errors, never with a line number as compilers do.
        named *= not (call.program == "git" and error_lines.message(line) != line.rstrip("."))
        return speaks or wrapped or raises, min(named, 2), runs.is_check(call.job), not call.looks

    return max(reversed(calls), key=evidence)


def _is_own_work(line: str, earlier: Sequence[Event]) -> bool:
    edits = [event for event in earlier if event.type == "file" and event.status not in ("failed", "denied")]
    names = retries.quoted_names(line)
    return any(places.name(edit.path) in line or any(name in edit.diff for name in names) for edit in edits)
