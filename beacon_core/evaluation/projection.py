"""Choosing what an evaluator sees of a trace."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import msgspec
from attrs import evolve

from beacon_core.evaluation.withholding import without_source
from beacon_core.learning.endings import main_jobs
from beacon_core.learning.runs import true_status
from beacon_core.model.codec import present
from beacon_core.model.evaluation import Projection
from beacon_core.model.event import Event
from beacon_core.model.trace import Trace
from beacon_core.text.cleaning import cut, cut_middle, one_line
from beacon_core.text.shell import only_looks

MAX_ENTRIES = 80
"""Events and gap markers together."""
MAX_BYTES = 28_000
"""Of `state`. No script takes more than a token a byte, so with a question this is under Jev's 32k tokens."""
_ENDING = 4
# What an event of each role is worth, and its share of the space. Each further one of a role is worth a
# little less, so that a hundred failures do not crowd out every edit.
_ROLES = {
    "task": (1000, 12.0),
    "ending": (900, 5.0),
    "person": (100, 5.0),
    "still failing": (150, 4.0),
    "last run": (110, 3.0),
    "failure": (90, 4.0),
    "pass": (85, 2.0),
    "change": (80, 2.0),
    "command": (50, 1.5),
    "reply": (45, 1.5),
    "routine": (-100, 0.5),
}


def project(
    trace: Trace, events: Callable[[], Iterable[Event]], scrub: Callable[[str], str], *, with_source: bool = False
) -> Projection:
    """`events` is called twice, so that a long trace is never held whole. `scrub` runs before any cut."""
    roles = _choose(_roles(events()), trace.event_count)
    kept = (event for event in events() if event.number in roles)
    chosen = [_scrubbed(event if with_source else without_source(event), scrub) for event in kept]
    task = next((event.text for event in chosen if roles[event.number] == "task"), "")
    whole = Projection(
        trace_id=cut(scrub(trace.id), 200),
        title=one_line(task or scrub(trace.title), 80),
        harness=cut(trace.harness, 60),
        repository=cut(evolve(trace.project, path=scrub(trace.project.path)).name, 100),
        event_count=trace.event_count,
        events=(),
    )
    unit = 600.0
    while True:
        fitted = evolve(whole, events=tuple(_cut(e, int(unit * _ROLES[roles[e.number]][1])) for e in chosen))
        if len(msgspec.json.encode(state(fitted))) <= MAX_BYTES:
            return fitted
        if unit < 10:
            chosen.remove(min(chosen, key=lambda event: _ROLES[roles[event.number]][0]))
        unit *= 0.85


def state(projection: Projection) -> dict[str, Any]:
    """The projection as JSON, with a marker in each gap."""
    entries: list[dict[str, Any]] = []
    previous = 0
    for event in (*projection.events, None):
        number = event.number if event else projection.event_count + 1
        if number > previous + 1:
            entries.append({"number": 0, "type": "omitted", "count": number - previous - 1})
        if event:
            entries.append(_entry(event))
        previous = number
    facts = present(title=projection.title, harness=projection.harness, repository=projection.repository)
    return {"trace_id": projection.trace_id, **facts, "events": entries}


def _entry(event: Event) -> dict[str, Any]:
    return {"number": event.number, "type": event.type} | present(
        actor="user" if event.by_user else "",
        tool=event.tool,
        path=event.path,
        content=event.text or event.command or event.diff,
        status=event.status if event.type in ("command", "file") or event.status != "unknown" else "",
        exit_code=event.exit_code,
        output=event.output,
    )


def _roles(events: Iterable[Event]) -> dict[int, str]:
    roles: dict[int, str] = {}
    ending: deque[int] = deque(maxlen=_ENDING)
    failures: dict[int, int] = {}
    last_runs: dict[object, tuple[int, str]] = {}  # Of each job that has failed: its number and its role.
    has_task = failing = False
    last_command = 0
    for event in events:
        role = "routine"
        if event.type in ("user_message", "task"):
            role, has_task = "person" if has_task else "task", True
        elif event.type == "interruption" or event.status in ("denied", "interrupted"):
            role = "person"
        elif event.type == "error":
            role = "failure"
        elif event.type == "file":
            role = "change"
        elif event.type == "agent_message":
            role = "reply"
        elif event.type == "command" and (not only_looks(event.command) or (event.status == "failed" and event.output)):
            failed = true_status(event) == "failed"
            role = "failure" if failed else "pass" if failing else "command"
            failing, last_command = failed, event.number
            # Of identical failures, the first tells the story.
            if failing and failures.setdefault(hash((event.command, event.output)), event.number) != event.number:
                role = "command"
            _note_run(event, last_runs, failed=failed)
        roles[event.number] = role
        if role not in ("routine", "task"):
            ending.append(event.number)
    roles |= {number: role for number, role in last_runs.values() if role}
    return roles | dict.fromkeys(filter(None, (*ending, last_command)), "ending")


def _note_run(event: Event, last_runs: dict[object, tuple[int, str]], *, failed: bool) -> None:
    """Record this as the latest run of each of its jobs that has failed, now or earlier."""
    for job in main_jobs(event):
        if failed and job.is_check:
            last_runs[job.operands] = event.number, "still failing"
        elif job.operands in last_runs:
            last_runs[job.operands] = event.number, "last run"
        elif failed and not job.is_look:
            last_runs[job.operands] = event.number, ""


def _choose(roles: dict[int, str], total: int) -> dict[int, str]:
    by_role: dict[str, list[int]] = defaultdict(list)
    for number, role in roles.items():
        by_role[role].append(number)
    ranked = [
        (_ROLES[role][0] - (0.8 if role == "person" else 2) * min(rank, 60), -rank, number)
        for role, numbers in by_role.items()
        for rank, number in enumerate(_from_both_ends(numbers))
    ]
    chosen: set[int] = set()
    for *_, number in sorted(ranked, reverse=True):
        numbers = [0, *sorted({number, *chosen}), total + 1]
        if len(chosen) + 1 + sum(after > before + 1 for before, after in pairwise(numbers)) <= MAX_ENTRIES:
            chosen.add(number)
    return {number: roles[number] for number in chosen}


def _from_both_ends(numbers: Sequence[int]) -> list[int]:
    return [numbers[rank // 2 if rank % 2 else -1 - rank // 2] for rank in range(min(len(numbers), MAX_ENTRIES))]


def _scrubbed(event: Event, scrub: Callable[[str], str]) -> Event:
    routine = event.status == "ok" and (event.type != "command" or only_looks(event.command))
    return Event(
        type=event.type,
        number=event.number,
        text=scrub(event.text),
        command=scrub(event.command),
        by_user=event.by_user,
        path=scrub(event.path),
        operation=event.operation,
        diff=scrub(event.diff),
        tool=scrub(f"{event.server} {event.tool}".strip()),
        status=event.status,
        exit_code=event.exit_code,
        output="" if routine else scrub(event.output),
    )


def _cut(event: Event, size: int) -> Event:
    size = max(size, 40)
    return evolve(
        event,
        text=cut_middle(event.text, size),
        command=cut_middle(event.command, max(size // 2, 60)),
        path=cut_middle(event.path, min(max(size, 80), 240)),
        diff=cut_middle(event.diff, size),
        tool=cut(event.tool, 60),
        output=cut_middle(event.output, size),
    )
