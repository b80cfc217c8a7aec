"""A session as numbered lines: all that the person said, what was refused, and the agent's conclusions."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from attrs import Factory, define, evolve

from beacon_core.learning import accounts, runs
from beacon_core.learning.digest import replies
from beacon_core.model.event import Event
from beacon_core.text.regex import lazy

Clean = Callable[[str], str]
"""Makes a text fit to show. It is applied before anything is cut."""

HEADING = "Beacon digest"
"""How every part starts."""
OPENING = "Distil this repository's agent history with Beacon."
"""How the prompt of `beacon memory distill` starts."""

_DISTILS = lazy(r"\bbeacon\S* +memory +(?:digest|candidates +create\b.*--from)\b")
# A turn's ending gets its own bytes and a share of the session's, so a short session is told more fully.
_ENDING_BYTES, _SESSION_BYTES = 110, 1500
_DIAGNOSES_A_TURN = 2
_REFUSALS_A_TURN = 3
_BRIEF_BYTES = 40
_TASK_BYTES = 700
_CALL_WIDTH = 240


class Line(NamedTuple):
    number: int
    speaker: str
    """Empty for a call, whose text says what it is."""
    text: str

    def __str__(self) -> str:
        """Further lines are indented, so that no text can pass for another event or a heading."""
        label = f"{self.speaker}: " if self.speaker else ""
        return f"#{self.number} {label}" + "\n ".join(each.rstrip() for each in self.text.splitlines() if each.strip())


@define
class _Turn:
    last_number: int = 0
    prompt: Event | None = None
    calls: list[Event] = Factory(list)
    explanations: list[Event] = Factory(list)
    ending: Event | None = None
    distils: bool = False
    briefly_answered: bool = False


def is_distilling(event: Event) -> bool:
    """Whether it asks for a digest, holds one or answers one."""
    if event.type in ("user_message", "task"):
        return event.text.startswith(OPENING)
    return f"{HEADING} of " in event.output or ("memory" in event.command and bool(_DISTILS.search(event.command)))


def conversation(events: Iterable[Event], clean: Clean, *, with_failures: bool = False) -> tuple[list[Line], int]:
    """Return the lines, and the number of the last event that they stand for. Turns spent distilling are left out."""
    statuses = ("denied", "interrupted", "failed") if with_failures else ("denied", "interrupted")
    turns = [turn for turn in _turns(events, statuses) if not turn.distils]
    size = _ENDING_BYTES + _SESSION_BYTES // max(len(turns), 1)
    lines: list[Line] = []
    for turn in turns:
        # A task that opens a session is its plan. Later ones are notices, which the agent's answer repeats.
        is_shown = turn.prompt and (turn.prompt.type == "user_message" or not lines)
        own = [_prompt_line(turn.prompt, clean)] if turn.prompt and is_shown else []
        own += [call_line(each, clean) for each in turn.calls[: None if with_failures else _REFUSALS_A_TURN]]
        lines += sorted([*own, *_agent_lines(turn, clean, size)])
    return lines, turns[-1].last_number if turns else 0


def call_line(event: Event, clean: Clean, error: str = "") -> Line:
    """Return a call with its outcome. A refusal keeps its reason, and `error` picks the line of a failure."""
    event = evolve(
        event,
        command=clean(event.command),
        cwd=clean(event.cwd),
        path=clean(event.path),
        diff="",
        arguments=clean(event.arguments),
        output=clean(event.output),
    )
    # A miner's line may lack its line numbers, and what is shown must be there to be quoted.
    ending = clean(error)[-40:]
    verbatim = next((each for each in event.output.splitlines() if ending and ending in each), "")
    reason = event.output if event.status == "denied" else verbatim
    return Line(event.number, "", accounts.summary(event, "", _CALL_WIDTH, reason))


def _turns(events: Iterable[Event], statuses: Container[str]) -> Iterator[_Turn]:
    turn = _Turn()
    for event in events:
        if event.type in ("user_message", "task") and not event.rewound:
            if turn.last_number:
                turn.briefly_answered = event.type == "user_message" and len(event.text.encode()) <= _BRIEF_BYTES
                yield turn
            turn = _Turn(prompt=event)
        turn.last_number = event.number
        if event.rewound:
            continue
        turn.distils = turn.distils or is_distilling(event)
        if event.type == "agent_message":
            if turn.ending and replies.explains(turn.ending.text):
                turn.explanations.append(turn.ending)
            turn.ending = event
        elif event.status == "interrupted" and event.type == "tool_call":
            continue  # Reads are cancelled whenever a call beside them fails.
        elif (runs.true_status(event) if "failed" in statuses else event.status) in statuses:
            turn.calls.append(event)
    if turn.last_number:
        yield turn


def _prompt_line(prompt: Event, clean: Clean) -> Line:
    if prompt.type == "user_message":
        return Line(prompt.number, "person", clean(prompt.text))
    text = " ".join(clean(prompt.text).split())
    return Line(prompt.number, "task", replies.excerpt(text, replies.ending(text, _TASK_BYTES)))


def _agent_lines(turn: _Turn, clean: Clean, size: int) -> list[Line]:
    if not turn.ending:
        return []
    texts = {each.number: " ".join(clean(each.text).split()) for each in (*turn.explanations, turn.ending)}
    ending = replies.ending(texts[turn.ending.number], size, briefly_answered=turn.briefly_answered)
    spans = defaultdict(list, {turn.ending.number: ending})
    causes = [(is_root, number, span) for number, text in texts.items() for is_root, span in replies.diagnoses(text)]
    # An early guess is often overturned, so the latest are kept.
    for _, number, span in sorted(causes)[-_DIAGNOSES_A_TURN:]:
        spans[number].append(span)
    return [Line(number, "agent", replies.excerpt(texts[number], own)) for number, own in spans.items()]
