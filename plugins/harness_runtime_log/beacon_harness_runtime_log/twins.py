"""One event from the several lines that report it: a call's start and end, by hook, OTLP and sync."""

from collections import defaultdict
from collections.abc import Iterable

from attrs import define, evolve

from beacon_core import Event
from beacon_harness_runtime_log.events import STARTS
from beacon_harness_runtime_log.lines import Line

# Seconds by which two writers may differ. The first two are the original's own.
_CALL_WINDOW = 2
_COMPLETION_WINDOW = 10
_MESSAGE_WINDOW = 30
_NEIGHBOURS = 16
"""How many earlier events with the same id or subject a line is compared with."""
_STRENGTH = ("unknown", "ok", "failed", "interrupted", "denied")
_DETAILS = ("command", "cwd", "shell", "escalated", "path", "diff", "server", "tool", "arguments", "call_id")


@define
class _Merged:
    event: Event
    lines: list[Line]


def merge_twins(lines: Iterable[Line]) -> list[Event]:
    """The events of one session, whose lines come in time order."""
    merged: list[_Merged] = []
    by_id: dict[str, list[_Merged]] = defaultdict(list)
    by_subject: dict[tuple[str, ...], list[_Merged]] = defaultdict(list)
    seen: set[Line] = set()
    for line in lines:
        # A sync that has lost its cursor appends the same lines again.
        if (event := line.event) is None or line in seen:
            continue
        seen.add(line)
        same_id, alike = by_id[event.call_id], by_subject[_subject(event)]
        twin = next((each for each in _latest(same_id) if _is_same_call(each, line, event)), None)
        twin = twin or next((each for each in _latest(alike) if _is_echo(each, line, event)), None)
        if twin:
            twin.event = _combine(twin.event, event)
            twin.lines.append(line)
        else:
            merged.append(twin := _Merged(event, [line]))
        for index in (same_id, alike) if event.call_id else (alike,):
            if not any(each is twin for each in _latest(index)):
                index.append(twin)
    return [each.event for each in merged]


def _latest(events: list[_Merged]) -> list[_Merged]:
    return events[-_NEIGHBOURS:][::-1]


def _subject(event: Event) -> tuple[str, ...]:
    if event.text:
        return event.type, event.text
    return ("call", event.command or event.path or event.tool.lower(), event.server)


def _is_same_call(earlier: _Merged, line: Line, event: Event) -> bool:
    """An id is shared by the files of one patch, and some harnesses use it again for a later call."""
    if event.type == earlier.event.type == "file" and not _is_same_path(event.path, earlier.event.path):
        return False
    own = [each for each in earlier.lines if each.writer == line.writer]
    if line.action.startswith(STARTS):
        return not any(each.time < line.time and not each.action.startswith(STARTS) for each in own)
    return event.command == earlier.event.command or all(each.action != line.action for each in own)


def _is_same_path(one: str, other: str) -> bool:
    short, long = sorted((one.replace("\\", "/"), other.replace("\\", "/")), key=len)
    return short == long or long.endswith("/" + short)


def _is_echo(earlier: _Merged, line: Line, event: Event) -> bool:
    """Whether a line that no call id links reports the same thing. Within one writer, a repeat is real."""
    if event.call_id and earlier.event.call_id:
        return False
    gap = line.time - earlier.lines[-1].time
    own = [each.action for each in earlier.lines if each.writer == line.writer]
    if line.action in own:
        return False
    if event.text:
        return gap <= _MESSAGE_WINDOW
    if line.action.startswith(STARTS):
        return not own and gap <= _CALL_WINDOW
    if all(each.action.startswith(STARTS) for each in earlier.lines):
        return True
    if own and all(action.startswith(STARTS) for action in own):
        return True
    retried = {event.status, earlier.event.status} == {"ok", "failed"} and bool(own)
    return not retried and gap <= (_COMPLETION_WINDOW if line.action == "tool.completed" else _CALL_WINDOW)


def _combine(first: Event, second: Event) -> Event:
    """Keep the first time, every detail, and the worst outcome: a writer may miss a failure, but invents none."""
    base, other = (second, first) if first.type == "tool_call" != second.type else (first, second)
    worst = max(first, second, key=lambda each: (_STRENGTH.index(each.status), each.exit_code is not None))
    details = {name: getattr(base, name) or getattr(other, name) for name in _DETAILS}
    if base.type in ("command", "file"):
        details |= {"tool": "", "arguments": ""}
    return evolve(
        base,
        timestamp=first.timestamp,
        status=worst.status,
        exit_code=worst.exit_code,
        output=max(first.output, second.output, key=len),
        **details,
    )
