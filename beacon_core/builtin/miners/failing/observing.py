"""What one trace shows of its calls: each failure with what followed it, and what passed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from attrs import frozen

from beacon_core import (
    Event,
    Observation,
    Trace,
    error_signature,
    is_check,
    is_masked,
    only_looks,
    symptom,
    true_status,
)
from beacon_core.builtin.miners import error_lines
from beacon_core.builtin.miners.calls import Call, calls_of
from beacon_core.builtin.miners.diagnostics import diagnostics
from beacon_core.builtin.miners.failing import retries
from beacon_core.builtin.miners.failing.retries import Sequel

_MALFORMED = re.compile(r"(?i)validation ?error|required (?:parameter|property)|failed to parse function arg")
_CONFINED = re.compile(r"(?i)operation not permitted|sandbox")
_EXCEPTION = re.compile(r"[\w.]+(?:Error|Exception): ")
_SAMPLES = 2
"""Passing runs of each job whose output is read."""


class Failure(msgspec.Struct, frozen=True, omit_defaults=True):
    call: Call
    """The step that the error is most likely about."""
    lines: tuple[str, ...]
    cause: str
    """As `Symptom.cause`."""
    signature: str = ""
    denied: bool = False
    is_compilers: bool = False
    """The error is a compiler's message about a line of code."""
    others: tuple[str, ...] = ()
    """The jobs of the line's other working steps."""
    sequel: Sequel = Sequel()


@frozen(kw_only=True)
class Note(Observation):
    """One failure, or else all that passed."""

    failure: Failure | None = None
    passes: tuple[tuple[Call, int], ...] = ()
    """Each call, with the times that it passed."""
    printed: tuple[str, ...] = ()
    """Lines of passing runs that look like errors, as templates."""


def observe(trace: Trace, events: Sequence[Event]) -> Iterator[Note]:
    events = [event for event in events if event.type != "agent_reasoning"]
    times: Counter[Call] = Counter()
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
            times.update(working)
            job = working[-1].job if working else ""
            if event.type == "command" and sampled[job] < _SAMPLES and not is_masked(event.command, event.shell):
                sampled[job] += 1
                printed.update(error_lines.passing_lines(event.output))
    if times:
        yield Note(passes=tuple(times.items()), printed=tuple(sorted(printed)))


def _failure(trace: Trace, events: Sequence[Event], position: int) -> Failure | None:
    event = events[position]
    calls = calls_of(event, trace.info.cwd)
    lines = _lines(event, calls)
    if not calls or not lines or (event.type == "tool_call" and _MALFORMED.search(event.output)):
        return None
    call = _blamed(calls, lines[0])
    later = events[position + 1 : position + 1 + retries.REACH]
    return Failure(
        call=call,
        lines=lines,
        cause="environment" if _CONFINED.search(lines[0]) else symptom(lines[0]).cause,
        signature=error_signature(event.output),
        denied=event.status == "denied",
        is_compilers=any(each.sort == "compiler" and each.line == lines[0] for each in diagnostics(event.output)),
        others=tuple(dict.fromkeys(each.job for each in calls if not each.looks and each.job != call.job)),
        sequel=retries.follow(event, call, lines[0], later, trace.info.cwd),
    )


def _own_complaints(event: Event) -> str:
    """Return the errors of a search or a read. All else that it prints is the repository's text."""
    lines = list(error_lines.complaints(event.output))
    if not lines and event.status == "failed":
        printed = error_lines.without_help(event.output).split("\n")
        lines = [line for line in printed if line.startswith(("fatal: ", "error: "))]
    return "\n".join(lines)


def _lines(event: Event, calls: Sequence[Call]) -> tuple[str, ...]:
    if event.status == "denied":
        return tuple(filter(None, [" ".join(event.output[:600].split())[:300]]))
    output = event.output
    if event.type == "command" and (all(call.looks for call in calls) or true_status(event) == "ok"):
        output = _own_complaints(event)
    errors = [each for each in diagnostics(output) if not each.warning]
    if errors and all(each.sort == "rule" for each in errors):
        return ()  # The checks miner has these.
    lines = error_lines.error_lines(output)
    says_why = any(error_lines.is_distinctive(error_lines.template(each)) for each in lines)
    return () if not says_why and any(each.sort == "test" for each in errors) else lines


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
        return speaks or wrapped or raises, min(named, 2), is_check(call.job), not call.looks

    return max(reversed(calls), key=evidence)
