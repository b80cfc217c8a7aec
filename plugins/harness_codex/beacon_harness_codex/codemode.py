"""Code mode (from 0.144): one `exec` call runs a script that calls the real tools.

The calls are read from the script, which puts them in the order issued. Codex's reports of them carry
unrelated ids, so they are matched by content; 0.144 and 0.145 report patches but no commands.
"""

import re
from collections import deque
from collections.abc import Iterator

from attrs import define, field

from beacon_core import Event, Item, Record, content_text, stable_hash, timestamp
from beacon_harness_codex.javascript import ToolUse, scan
from beacon_harness_codex.ledger import Call, Ledger, remember
from beacon_harness_codex.outcomes import Outcome, exited, json_object, refusal
from beacon_harness_codex.thread import Thread
from beacon_harness_codex.tools import SHELL_TOOLS, edit_events, shell_events

_HEADER = re.compile(r"Script (completed|failed|terminated|running with cell ID (\S+))\n(?:.*\n)?Output:\n?")
_EXIT_LABEL = re.compile(r"text\(`(?:\\n)?([\w ]{1,20}[=:] ?)\$\{\w+\.exit_code\}")
_MAX_SCRIPTS = 64
_SPARE_BLOCKS = 4


@define(eq=False)
class _Step:
    """One use of a tool in a script: a call, a poll of `process`, or neither if it could not be read."""

    tool: str
    issued: str
    call: Call | None = None
    process: str = ""
    command: int | None = None
    """A hash, so that waiting for a report holds no text."""
    paths: tuple[str, ...] = ()


@define
class _Script:
    steps: list[_Step]
    prints_in_order: bool
    exit_label: str
    """What the script prints before an exit code, such as `exit=`."""
    whole: Call | None = None
    """The script itself, kept as a tool call when it hides commands that nothing else records."""
    printed: list[str] = field(factory=list)


class CodeMode:
    def __init__(self, ledger: Ledger, thread: Thread) -> None:
        self.commands_are_reported = False
        self._ledger = ledger
        self._thread = thread
        self._scripts: dict[str, _Script] = {}
        self._cells: dict[str, _Script] = {}
        self._unreported: deque[_Step] = deque(maxlen=128)
        self._held: deque[tuple[Call, list[Event]]] = deque()
        """The newest script's calls, until something shows that it got that far."""

    def start(self, call_id: str, source: str, moment: str) -> Iterator[Event]:
        found = scan(source)
        steps = [self._step(f"{call_id}.{index}", use, moment) for index, use in enumerate(found.uses)]
        label = _EXIT_LABEL.search(source)
        script = _Script(steps, found.prints_in_order, label[1] if label else "")
        remember(self._scripts, call_id, script, _MAX_SCRIPTS)
        if not self.commands_are_reported and any(s.tool in SHELL_TOOLS and not s.call for s in steps):
            script.whole, events = self._ledger.open(call_id, [Event(type="tool_call", tool="exec", arguments=source)])
            yield from events

    def wait(self, call_id: str, cell: str) -> None:
        """A `wait` call collects the rest of a script's output."""
        if script := self._cells.pop(cell, None):
            remember(self._scripts, call_id, script, _MAX_SCRIPTS)

    def expects(self, call_id: str) -> bool:
        return call_id in self._scripts

    def release(self, last: Call | None = None) -> Iterator[Event]:
        """The held calls up to and including `last`, or all of them."""
        if last is None or any(call is last for call, _ in self._held):
            while self._held:
                call, events = self._held.popleft()
                yield from events
                if call is last:
                    return

    def claim_command(self, command: str, report: Record, started: object) -> Call | None:
        self.commands_are_reported = True
        running = self._ledger.running(str(report.get("process_id")))
        digest = stable_hash(command.strip())
        steps = [step for step in self._unreported if step.command == digest]
        if len(steps) > 1:
            # An earlier run of the same command may still be alive.
            moment = timestamp(started)
            steps = [s for s in steps if s.call is running] or [s for s in steps if s.issued <= moment] or steps
        return self._claim(steps) or running

    def claim_patch(self, paths: list[str]) -> Call | None:
        names = sorted(map(_file_name, paths))
        return self._claim([step for step in self._unreported if step.paths and list(step.paths) == names])

    def finish(self, call_id: str, output: object) -> Iterator[Item]:
        script = self._scripts.pop(call_id)
        blocks = [content_text([block]) for block in (output if isinstance(output, list) else [output])] or [""]
        header = _HEADER.match(blocks[0])
        if header and (rest := blocks.pop(0)[header.end() :]):
            blocks.insert(0, rest)
        if not header or header[1] in ("failed", "terminated"):
            error = "".join(blocks[-1:]).removeprefix("Script error:\n")
            stopped = Outcome(status="interrupted") if header and header[1] == "terminated" else refusal(error)
            yield from self._break_off(script, stopped, error)
            return
        yield from self.release()
        script.printed += blocks
        if header[2]:
            if len(script.printed) > len(script.steps) + _SPARE_BLOCKS:
                script.printed, script.prints_in_order = script.printed[-_SPARE_BLOCKS:], False
            remember(self._cells, header[2], script, _MAX_SCRIPTS)
            return
        for step, outcome in zip(script.steps, _outcomes(script), strict=True):
            if step.call:
                yield from self._ledger.answer(step.call, outcome)
            elif step.process:
                yield from self._ledger.polled(step.process, outcome)
        if script.whole:
            yield from self._ledger.answer(script.whole, Outcome())

    def _step(self, call_id: str, use: ToolUse, moment: str) -> _Step:
        step = _Step(use.tool, moment)
        arguments = use.arguments if isinstance(use.arguments, dict) else {}
        if use.tool == "write_stdin":
            step.process = arguments.get("session_id", "")
            self._ledger.typed(step.process, arguments.get("chars"))
            return step
        if use.tool in SHELL_TOOLS and ("cmd" in arguments or "command" in arguments):
            events = shell_events(arguments, self._thread.shell)
        elif use.tool == "apply_patch" and isinstance(use.arguments, str):
            events = edit_events(use.arguments)
        else:
            return step
        step.command = stable_hash(events[0].command.strip()) if events[0].command else None
        step.paths = tuple(sorted(_file_name(event.path) for event in events if event.path))
        step.call, events = self._ledger.open(call_id, events)
        self._held.append((step.call, events))
        self._unreported.append(step)
        return step

    def _claim(self, steps: list[_Step]) -> Call | None:
        """The first of the newest script's matching steps."""
        if not steps:
            return None
        held = [step for step in steps if any(step.call is call for call, _ in self._held)]
        step = held[0] if held else next(step for step in steps if step.issued == steps[-1].issued)
        self._unreported.remove(step)
        return step.call

    def _break_off(self, script: _Script, outcome: Outcome | None, error: str) -> Iterator[Item]:
        """A script threw or was stopped. Calls that nothing shows to have started are dropped."""
        waiting = [step for step in script.steps if step.process or (step.call and not step.call.reported)]
        if outcome and (step := self._culprit(waiting, outcome)):
            if step.call:
                yield from self.release(step.call)
                yield from self._ledger.answer(step.call, outcome)
            else:
                yield from self._ledger.polled(step.process, outcome)
        elif waiting and waiting[0].call and not (self.commands_are_reported or "SyntaxError" in error):
            yield from self.release(waiting[0].call)
        held = {call for call, _ in self._held}
        dropped = held.intersection(step.call for step in waiting)
        self._held = deque(each for each in self._held if each[0] not in dropped)
        for step in waiting:
            if not step.call:
                continue
            if not (outcome and outcome.status == "interrupted"):
                step.call.answered = True
            if step in self._unreported and (step.call in dropped or step.call.status in ("failed", "denied")):
                self._unreported.remove(step)
        if script.whole:
            yield from self._ledger.answer(script.whole, outcome or Outcome(status="failed", output=error))

    def _culprit(self, waiting: list[_Step], outcome: Outcome) -> _Step | None:
        """The step at which a script stopped."""
        if outcome.status == "interrupted":
            return next(iter(waiting), None)
        is_patch = outcome.output.startswith(("apply_patch", "patch"))
        suspects = [step for step in waiting if step.call and (step.tool == "apply_patch") == is_patch]
        # Reports rule out the calls that worked; without them, only a lone suspect is certain.
        certain = is_patch or self.commands_are_reported or len(suspects) == 1
        return suspects[0] if suspects and certain else None


def _file_name(path: str) -> str:
    """Patches name files relative to a folder, and reports name them in full."""
    return path.replace("\\", "/").rpartition("/")[2]


def _outcomes(script: _Script) -> list[Outcome]:
    """One for each step of a script that ran to its end, from what it printed."""
    steps, printed = script.steps, script.printed
    if all(step.call and step.call.reported for step in steps):
        return [Outcome()] * len(steps)
    if len(steps) == 1:
        return [_printed_outcome(printed, script.exit_label)]
    if script.prints_in_order and len(printed) == len(steps):
        return [_printed_outcome([block], script.exit_label) for block in printed]
    return [Outcome()] * len(steps)


def _printed_outcome(blocks: list[str], exit_label: str) -> Outcome:
    """`Script completed` says nothing of a command. Only its result object or exit code, if printed, does."""
    for block in blocks:
        if '"wall_time_seconds"' in block[:100] and isinstance((result := json_object(block)).get("output"), str):
            if result.get("exit_code") is not None:
                return exited(result["exit_code"], result["output"])
            return Outcome(output=result["output"], process=str(result.get("session_id") or ""))
    if exit_label:
        pattern = re.compile(rf"\n?{re.escape(exit_label)}(-?\d{{1,10}})(?:\n|$)")
        for index in reversed(range(len(blocks))):
            if code := pattern.match(blocks[index]):
                rest = [*blocks[:index], blocks[index][code.end() :], *blocks[index + 1 :]]
                return exited(int(code[1]), content_text(rest))
    return Outcome(output=content_text(blocks))
