"""Following a failed job to its next run, and to the run that passed."""

import re
from collections.abc import Sequence

import msgspec

from beacon_core import Event, proves
from beacon_core.builtin.miners import error_lines, places
from beacon_core.builtin.miners.calls import CALLS, Call, calls_of

REACH = 40
"""Events after a failure within which a run still answers it."""
_NEAR = 3
"""Calls within which another program, or a mere look, can be the same job."""
_NODE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun"))
_EDITORS = frozenset(("sed", "perl", "patch", "cat", "tee", "echo", "printf"))


class Retry(msgspec.Struct, frozen=True, omit_defaults=True):
    """The run that passed."""

    call: Call
    number: int
    steps: tuple[int, ...] = ()
    """The numbers of the commands since the failure that may have changed something."""
    edited: bool = False


class Sequel(msgspec.Struct, frozen=True, omit_defaults=True):
    """What became of a failed job."""

    next_run: int = 0
    """Its number, whatever its outcome, or 0 if the job was not run again."""
    calls: int = 1
    """The failure, and the calls between it and the next run."""
    retry: Retry | None = None
    """None also when the error comes back first: whatever was tried until then did not cure it."""


def follow(failure: Event, failed: Call, line: str, later: Sequence[Event], started_in: str) -> Sequel:
    """Return what the `later` events show of the job `failed`, whose error was `line`."""
    already = {call.words for call in calls_of(failure, started_in)}
    sequel, edited = Sequel(), False
    steps: list[int] = []
    exported: list[str] = []
    for spent, event in enumerate((each for each in later if each.type in CALLS), 1):
        if event.type == "file":
            edited = edited or (event.status not in ("failed", "denied") and not places.is_temporary(event.path))
            continue
        calls = calls_of(event, started_in)
        again = _same_job(failed, calls, near=spent <= _NEAR)
        for call in calls[:again]:
            if call.program == "export":
                exported += [word for word in call.arguments if "=" in word]
            elif call.program in _EDITORS and not call.looks:
                edited = True
            elif not (call.looks or call.is_tool or (again is not None and call.words in already)):
                steps.append(event.number)
        if again is None:
            continue
        if not sequel.next_run:
            sequel = Sequel(event.number, spent)
        if _shows(event.output, line):
            break
        if event.status == "ok" and not error_lines.failed(event) and (failed.looks or proves(event)):
            variables = tuple(dict.fromkeys((*exported, *calls[again].variables)))
            passed = msgspec.structs.replace(calls[again], variables=variables)
            retry = Retry(passed, event.number, tuple(dict.fromkeys(steps)), edited)
            return Sequel(sequel.next_run, sequel.calls, retry)
    return sequel


def _shows(output: str, line: str) -> bool:
    template = error_lines.template(line)
    if max(template.split(), key=len, default="") not in output.lower():
        return False
    return template in map(error_lines.template, error_lines.error_lines(output))


def _same_job(failed: Call, calls: Sequence[Call], *, near: bool) -> int | None:
    """Which of `calls` does what `failed` tried to."""
    matches = [position for position, call in enumerate(calls) if _is_same_job(failed, call, near=near)]
    return max(matches, key=lambda position: _likeness(failed, calls[position]), default=None)


def _is_same_job(failed: Call, call: Call, *, near: bool) -> bool:
    if call.is_tool or failed.is_tool:
        return near and call.job == failed.job
    if (call.looks and not failed.looks) or (failed.looks and not near):
        return False
    if call.job == failed.job:
        return _likeness(failed, call) >= 0.3 or (near and not failed.looks)
    if not near or not failed.arguments or call.arguments != failed.arguments:
        return False
    # `cargo test` and `npm test` are two jobs; `npm test` and `pnpm test` are one.
    programs = {failed.program, call.program}
    return failed.program in call.program or call.program in failed.program or programs <= _NODE_MANAGERS


def _likeness(one: Call, other: Call) -> float:
    """Return how alike two calls' arguments are, from 0 to 1."""
    left, right = (
        {part for token in call.tokens for part in re.split(r"[\s/\\]+", token) if part} - set(call.job.split())
        for call in (one, other)
    )
    return len(left & right) / min(len(left), len(right)) if left and right else 1 if left == right else 0.5
