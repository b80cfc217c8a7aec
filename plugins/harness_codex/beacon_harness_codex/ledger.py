"""Calls whose ends may still arrive. Every table here is bounded, whatever the size of the rollout."""

from collections import deque
from collections.abc import Iterator
from typing import TypeVar

from attrs import define, evolve

from beacon_core import Event, Item, Result, Status
from beacon_harness_codex.outcomes import Outcome
from beacon_harness_codex.thread import Thread

_MAX_CALLS = 512
_MAX_PROCESSES = 64
_MAX_POLLED_TEXT = 64 << 10

_Value = TypeVar("_Value")


@define(eq=False)
class Call:
    id: str
    """Unique in the rollout, which the ids that some providers give are not."""
    kind: str
    status: Status = "unknown"
    answered: bool = False
    reported: bool = False
    """Codex's own report has arrived. It is fuller than what the model was shown."""
    stopped: bool = False
    """Esc or Ctrl-C was pressed, so no exit code says anything about the command."""
    objected: bool = False


@define
class _Process:
    call: Call
    chunks: deque[str]
    """What it printed first, and then the latest."""
    size: int = 0
    """Of the latest."""

    def add(self, chunk: str) -> None:
        # Whole chunks are dropped: a cut inside one could split a secret before it is redacted.
        self.chunks.append(chunk)
        self.size += len(chunk)
        while self.size - len(self.chunks[1]) > _MAX_POLLED_TEXT:
            self.size -= len(self.chunks[1])
            del self.chunks[1]

    def output(self) -> str:
        return "".join(self.chunks)


def remember(table: dict[str, _Value], key: str, value: _Value, limit: int = _MAX_CALLS) -> None:
    """Add an entry, and forget the oldest when there are too many."""
    table.pop(key, None)
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]


class Ledger:
    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self.calls: dict[str, Call] = {}
        self._processes: dict[str, _Process] = {}
        self._this_turn: deque[Call] = deque(maxlen=_MAX_CALLS)
        self._count = 0

    def open(self, call_id: str, events: list[Event]) -> tuple[Call, list[Event]]:
        self._count += 1
        call = Call(f"{call_id}#{self._count}", events[0].type)
        remember(self.calls, call_id, call)
        self._this_turn.append(call)
        return call, [self._thread.stamp(event, call.id) for event in events]

    def answer(self, call: Call, outcome: Outcome) -> Iterator[Item]:
        """Take in what the model was shown."""
        call.answered = True
        if call.reported:
            yield from self._objection(call, outcome)
            return
        if outcome.process:
            remember(self._processes, outcome.process, _Process(call, deque([outcome.output])), _MAX_PROCESSES)
        call.stopped = call.stopped or outcome.status == "interrupted"
        yield from self._end(call, outcome)

    def report(self, call: Call, outcome: Outcome) -> Iterator[Item]:
        call.answered = call.reported = True
        yield from self._end(call, outcome)

    def running(self, process: str) -> Call | None:
        known = self._processes.get(process)
        return known.call if known and not known.call.reported else None

    def typed(self, process: str, keys: object) -> None:
        if isinstance(keys, str) and "\x03" in keys and (call := self.running(process)):
            call.stopped = True

    def polled(self, process: str, outcome: Outcome) -> Iterator[Item]:
        """The output and exit code that `write_stdin` returns belong to the command it polls."""
        if not self.running(process):
            return
        known = self._processes[process]
        if outcome.status == "interrupted":
            yield from self._end(known.call, evolve(outcome, output=known.output() + outcome.output))
        elif outcome.exit_code is not None:
            del self._processes[process]
            yield from self._end(known.call, evolve(outcome, output=known.output() + outcome.output))
        elif outcome.status == "unknown" and outcome.output:
            known.add(outcome.output)

    def begin_turn(self) -> None:
        self._this_turn.clear()

    def interrupt(self) -> Iterator[Item]:
        for call in self._this_turn:
            if not call.answered:
                yield from self.answer(call, Outcome(status="interrupted"))

    def close(self) -> Iterator[Item]:
        """Give commands that never ended the output they had so far."""
        for known in self._processes.values():
            if known.size and not known.call.reported:
                yield from self._end(known.call, Outcome(status=known.call.status, output=known.output()))

    def _end(self, call: Call, outcome: Outcome) -> Iterator[Item]:
        if call.stopped and outcome.status != "denied":
            outcome = Outcome(status="interrupted", output=outcome.output)
        call.status = outcome.status
        code = outcome.exit_code if call.kind == "command" else None
        yield Result(call_id=call.id, status=outcome.status, exit_code=code, output=outcome.output)
        yield from self._objection(call, outcome)

    def _objection(self, call: Call, outcome: Outcome) -> Iterator[Event]:
        if not call.objected and (words := outcome.objection()):
            call.objected = True
            yield Event(type="user_message", text=words)
