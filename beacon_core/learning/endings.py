"""How a failure ended: the next run of its job that passed, and what was changed in between."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Any

from attrs import frozen

from beacon_core.learning import runs
from beacon_core.learning.symptoms import symptom
from beacon_core.model.codec import present
from beacon_core.model.event import Event
from beacon_core.text.shell import Step, steps
from beacon_core.traces.index import Index
from beacon_core.traces.views import event_title

# The calls within which a run still answers a failure. A check has no limit: it asks the same whenever it is run.
_REACH = 20
_REACH_OF_A_LOOK = 3
_WRONGLY_RUN = ("tool", "environment", "usage", "path")
"""Causes that another option, variable or folder may mend."""
_VERBOSITY = re.compile(r"-v+|-q+|--verbose|--quiet|--silent")
_VERSION = re.compile(r"(?<=[a-z])[\d.]+$")
_MOST_CHANGES = 20


@frozen
class Ending:
    passed: Event
    changes: tuple[Event, ...]
    """The edits since the failure, and the commands that may have changed something."""


@frozen
class Job:
    """What one step of a command line is for, and how it was asked for."""

    operands: tuple[str, ...]
    """The program and the words after it, but for options and the prose that they take, such as a commit's message."""
    settings: frozenset[str]
    """Its options, and the names of its variables."""
    folder: str
    """The last part of its path, if that is known."""
    is_check: bool
    is_look: bool
    """It only reads, or is a throwaway script."""


def ending(failure: Event, later: Iterable[Event]) -> Ending | None:
    """Return how `failure` ended, given the events after it; None if it is no failure, or its job never passed."""
    if runs.true_status(failure) != "failed":
        return None
    waiting = list(main_jobs(failure))
    if failure.type == "command" and not (waiting and (waiting[0].is_check or failure.output.strip())):
        return None  # With no output, it is most likely a search that found nothing.
    reach, wrongly_run = _reach(failure), symptom(failure.output).cause in _WRONGLY_RUN
    between: list[Event] = []
    for event in (each for each in later if each.type in runs.CALLS and not each.rewound):
        if reach and len(between) >= reach:
            break
        if failure.type == "command":
            waiting = [job for job in waiting if not _passes(event, job, wrongly_run=wrongly_run)]
            has_ended = not waiting
        else:
            has_ended = event.status == "ok" and _target(event) == _target(failure)
        if has_ended:
            return Ending(event, tuple(filter(_changes_something, between)))
        between.append(event)
    return None


def ending_in(index: Index, trace_id: str, failure: Event) -> Ending | None:
    return ending(failure, index.events(trace_id, failure.number + 1))


def ending_json(found: Ending | None) -> dict[str, Any]:
    """Return the key `ending`, if there is one: the passing run, the number of changes, and the last few of them."""
    if not found:
        return {}
    changes = [_call_json(each) for each in found.changes[-_MOST_CHANGES:]]
    return {"ending": {"passed": _call_json(found.passed), "change_count": len(found.changes), "changes": changes}}


def main_jobs(event: Event) -> tuple[Job, ...]:
    """Return the checks that a command runs. With none, return its last step that does work, or else its first."""
    jobs = _jobs(event.command, event.shell, event.cwd)
    checks = tuple(each for each in jobs if each.is_check)
    return checks or tuple(each for each in jobs if not each.is_look)[-1:] or jobs[:1]


def _call_json(event: Event) -> dict[str, Any]:
    facts = present(cwd=event.cwd, escalated=event.escalated)
    return {"number": event.number, "type": event.type, "title": event_title(event)} | facts


def _reach(failure: Event) -> int | None:
    if failure.type != "command":
        return _REACH if failure.type == "file" else _REACH_OF_A_LOOK
    job = main_jobs(failure)[0]
    return None if job.is_check else _REACH_OF_A_LOOK if job.is_look else _REACH


def _target(event: Event) -> tuple[str, ...]:
    return event.type, event.path, *(() if event.type == "file" else (event.server, event.tool))


def _passes(event: Event, failed: Job, *, wrongly_run: bool) -> bool:
    if event.status != "ok" or failed.operands[-1] not in _unquoted(event.command):
        return False  # Without parsing it.
    jobs = _jobs(event.command, event.shell, event.cwd)
    if not any(_is_same(failed, each, wrongly_run=wrongly_run) for each in jobs):
        return False
    return runs.true_status(event) == "ok" and (runs.proves(event) or _is_silent(event))


def _is_same(failed: Job, later: Job, *, wrongly_run: bool) -> bool:
    """Whether a later run is of the job that failed, even behind `uv run`. Less of a check is another job."""
    if later.operands[-len(failed.operands) :] != failed.operands or later.is_look != failed.is_look:
        return False
    if wrongly_run:
        return True
    is_elsewhere = failed.folder and later.folder and failed.folder != later.folder
    return not is_elsewhere and (not failed.is_check or failed.settings <= later.settings)


def _is_silent(event: Event) -> bool:
    """Whether it printed nothing, though its errors would have shown, as a clean `go build 2>&1 | head` does."""
    filters = {step.program for step in steps(event.command, event.shell) if step.piped}
    return not event.output.strip() and "/dev/null" not in event.command and {"head", "tail"} >= filters != set()


def _changes_something(event: Event) -> bool:
    if event.status in ("failed", "denied") or event.type not in ("command", "file"):
        return False
    if event.type == "file":
        return True
    working = (step for step in steps(event.command, event.shell) if step.writes or not step.looks)
    return not all(map(_is_check, working))


@lru_cache(4096)
def _jobs(command: str, shell: str, folder: str) -> tuple[Job, ...]:
    found = []
    for step in steps(command, shell):
        if step.program == "cd" and not step.nested:
            folder = step.words[-1]
        elif _is_a_job(step):
            found.append(_job(step, folder))
    return tuple(found)


def _is_a_job(step: Step) -> bool:
    """Whether a step can be recognised when run again, which a filter or a script on standard input cannot."""
    if not step.words or step.nested or step.program == "echo":
        return False
    return not (step.piped and step.looks) and not (runs.is_scratch(step) and "-" in step.words)


def _job(step: Step, folder: str) -> Job:
    program = _VERSION.sub("", step.program)
    words = [_unquoted(word) for word in step.words[1:]]
    is_check = _is_check(step)
    options = {word.partition("=")[0] for word in words if word.startswith("-") and not _VERBOSITY.fullmatch(word)}
    is_scratch = runs.is_scratch(step)
    operands = [
        word
        for before, word in pairwise(["", *words])
        if not word.startswith("-") and (is_check or is_scratch or not _is_message(before, word))
    ]
    return Job(
        operands=(program, *operands),
        settings=frozenset(options | {each.partition("=")[0] for each in step.variables}),
        folder=re.split(r"[/\\]", _unquoted(folder).rstrip("/\\"))[-1],
        is_check=is_check,
        is_look=step.looks or is_scratch,
    )


def _is_check(step: Step) -> bool:
    """Whether a step is a check. A target of `make` may be any task, so its name must say so."""
    targets = [word for word in step.words[1:] if word[0].isalpha() and "=" not in word]
    return runs.is_check(" ".join(("run", *targets) if step.program == "make" and targets else step.words))


def _is_message(option: str, word: str) -> bool:
    return option.startswith("-") and len(word.split()) > 1


def _unquoted(word: str) -> str:
    return word.replace('"', "").replace("'", "")
