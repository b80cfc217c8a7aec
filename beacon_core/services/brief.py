"""A session of any length in a few thousand tokens: prompts, failures with what followed, and the ending."""

import heapq
from collections import deque
from collections.abc import Collection, Iterable, Iterator

from attrs import define

from beacon_core.learning import accounts, runs, symptoms
from beacon_core.model.event import Event
from beacon_core.model.trace import Trace
from beacon_core.text.budget import tokens
from beacon_core.text.cleaning import count

BRIEF_TOKENS = 6000
_GAP_TOKENS = 9
_MOST_KEPT = 600
"""Passages held while reading, to bound memory."""
_RETRY_WITHIN = 25
_ENDS, _CORRECTION, _FAILURE, _PROMPT, _REPEAT = 5, 4, 3, 2, 1


@define
class _Passage:
    """Events that are shown together or not at all."""

    worth: int
    events: list[Event]


def brief(trace: Trace, events: Iterable[Event], statuses: Collection[str] = ()) -> tuple[list[Event], list[str]]:
    """The events chosen, and their lines with each gap marked. With `statuses`, only calls that ended so."""
    wanted = runs.with_status(statuses)
    found = (each for each in _passages(events) if not statuses or wanted(each.events[0]))
    root = trace.project.path or trace.info.cwd
    # Among equals, a fixed shuffle of the numbers spreads the choice over the whole session.
    passages = heapq.nlargest(_MOST_KEPT, found, key=lambda each: (each.worth, each.events[0].number * 40503 % 65536))
    chosen: dict[int, tuple[Event, str]] = {}
    room = BRIEF_TOKENS - 600  # The heading, or the trace's summary in JSON, takes the rest.
    for passage in passages:
        new = {
            each.number: (each, _line(each, root, passage.worth))
            for each in passage.events
            if each.number not in chosen
        }
        if (cost := tokens(line for _, line in new.values()) + _GAP_TOKENS * len(new)) <= room:
            room -= cost
            chosen |= new
    lines, last = [], 0
    for number in [*sorted(chosen), trace.event_count + 1]:
        if number > last + 1:
            lines.append(f"… {count(number - last - 1, 'event')}")
        if number in chosen:
            lines.append(chosen[number][1])
        last = number
    return [chosen[number][0] for number in sorted(chosen)], lines


def _line(event: Event, root: str, worth: int) -> str:
    said = event.type in ("user_message", "task", "agent_message")
    return accounts.line(event, root, 600 if said and worth == _ENDS else 300 if event.type == "user_message" else 170)


def _passages(events: Iterable[Event]) -> Iterator[_Passage]:
    recent: deque[Event] = deque(maxlen=12)
    waiting: list[_Passage] = []
    errors: set[str] = set()
    opened = False
    for event in (each for each in events if each.type != "agent_reasoning"):
        for passage in [each for each in waiting if _is_closed_by(each, event)]:
            waiting.remove(passage)
            yield passage
        if event.type in ("user_message", "task"):
            stopped = any(
                each.type == "interruption" or each.status in ("denied", "interrupted") for each in list(recent)[-2:]
            )
            worth = _ENDS if not opened else _CORRECTION if stopped else _FAILURE if len(event.text) > 25 else _PROMPT
            yield _Passage(worth, [event])
            if answered := accounts.answered(list(recent)):
                yield _Passage(_CORRECTION if stopped else _REPEAT, answered)
            opened = True
        elif runs.true_status(event) in ("failed", "denied") and (event.output or event.status == "denied"):
            error = symptoms.error_signature(event.output)
            waiting.append(_Passage(_REPEAT if error in errors or event.type == "file" else _FAILURE, [event]))
            errors.add(error)
        recent.append(event)
    yield from waiting
    closing = [each for each in recent if each.type == "agent_message"][-1:]
    if ending := [*closing, *list(recent)[-1:]]:
        yield _Passage(_ENDS, ending)


def _is_closed_by(passage: _Passage, event: Event) -> bool:
    """Adds to a failure the agent's first words on it, and the next call of its kind that passed."""
    failure = passage.events[0]
    if event.type == "agent_message" and event.number <= failure.number + 3 and len(passage.events) == 1:
        passage.events.append(event)
    elif (
        event.type == failure.type
        and runs.true_status(event) == "ok"
        and accounts.acts(event) == accounts.acts(failure)
    ):
        passage.events.append(event)
        return True
    return event.number > failure.number + _RETRY_WITHIN
