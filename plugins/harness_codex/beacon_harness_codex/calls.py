"""Joining each tool call with its output, and with Codex's report of it."""

from collections.abc import Iterator

from beacon_core import Event, Item, Record, Status, json_text, timestamp
from beacon_harness_codex import outcomes, tools
from beacon_harness_codex.codemode import CodeMode
from beacon_harness_codex.conversation import Twins
from beacon_harness_codex.ledger import Call, Ledger, remember
from beacon_harness_codex.outcomes import Outcome
from beacon_harness_codex.thread import Thread


class Calls:
    def __init__(self, thread: Thread, user_commands: Twins) -> None:
        self._thread = thread
        self.ledger = Ledger(thread)
        self.scripts = CodeMode(self.ledger, thread)
        self._user_commands = user_commands
        self._polls: dict[str, str] = {}

    def function_call(self, call: Record) -> list[Event]:
        name, call_id, text = call["name"], call["call_id"], json_text(call.get("arguments"))
        arguments = outcomes.json_object(text.lstrip())
        if name == "write_stdin":
            remember(self._polls, call_id, process := str(arguments.get("session_id")))
            self.ledger.typed(process, arguments.get("chars"))
            return []
        if name == "wait" and "cell_id" in arguments:
            self.ledger.calls.pop(call_id, None)
            self.scripts.wait(call_id, str(arguments["cell_id"]))
            return []
        if name in tools.SHELL_TOOLS and ("cmd" in arguments or "command" in arguments):
            events = tools.shell_events(arguments, self._thread.shell)
        elif name == "apply_patch":
            events = tools.edit_events(arguments.get("input") or text)
        else:
            path = arguments.get("path") or arguments.get("file_path")
            events = [tools.other_event(name, call.get("namespace") or "", text, path)]
        return self.ledger.open(call_id, events)[1]

    def custom_call(self, call: Record) -> Iterator[Event]:
        name, call_id, text = call["name"], call["call_id"], call["input"]
        if name == "exec":
            yield from self.scripts.start(call_id, text, self._thread.moment)
        elif name == "apply_patch":
            yield from self.ledger.open(call_id, tools.edit_events(text))[1]
        else:
            yield from self.ledger.open(call_id, [Event(type="tool_call", tool=name, arguments=text)])[1]

    def local_shell_call(self, call: Record) -> list[Event]:
        events = tools.shell_events(call["action"], self._thread.shell)
        return self.ledger.open(call.get("call_id") or call["id"], events)[1]

    def web_search(self, call: Record) -> list[Event]:
        status = outcomes.reported_status(call)
        return [Event(type="tool_call", tool="web_search", arguments=json_text(call.get("action")), status=status)]

    def output(self, record: Record) -> Iterator[Item]:
        call_id = record["call_id"]
        if self.scripts.expects(call_id):
            yield from self.scripts.finish(call_id, record["output"])
            return
        text = outcomes.output_text(record["output"])
        if process := self._polls.pop(call_id, None):
            yield from self.ledger.polled(process, outcomes.command_outcome(text))
        elif call := self.ledger.calls.get(call_id):
            if call.kind in ("command", "file"):
                outcome = outcomes.command_outcome(text)
            else:
                # An MCP error reads like any other result; only its report tells them apart.
                status: Status = "unknown" if call.kind == "mcp" else "ok"
                outcome = outcomes.refusal(text) or Outcome(status=status, output=text)
            yield from self.ledger.answer(call, outcome)

    def command_report(self, report: Record, started: object = None) -> Iterator[Item]:
        source = report.get("source")
        if source == "unified_exec_interaction":
            return  # A poll, which repeats the command that it polls.
        outcome = outcomes.reported_command(report)
        if call := self._known(report):
            yield from self.ledger.report(call, outcome)
            return
        command = tools.command_line(report["command"])
        by_user = source == "user_shell"
        if not by_user and (call := self.scripts.claim_command(command, report, started)):
            yield from self._reported(call, outcome)
        elif not by_user or self._user_commands.is_new("report", command):
            cwd = tools.local_path(report.get("cwd"))
            shell, moment = tools.shell_of(report["command"], self._thread.shell), timestamp(started)
            event = Event(type="command", command=command, cwd=cwd, shell=shell, by_user=by_user, timestamp=moment)
            yield outcome.onto(event)

    def patch_report(self, report: Record) -> Iterator[Item]:
        outcome = outcomes.reported_patch(report)
        changes = report.get("changes") or {}
        if call := self._known(report) or self.scripts.claim_patch(list(changes)):
            yield from self._reported(call, outcome)
        else:
            yield from map(outcome.onto, tools.change_events(changes))

    def mcp_report(self, report: Record) -> Iterator[Item]:
        outcome = outcomes.reported_mcp(report)
        if call := self._known(report):
            yield from self.ledger.report(call, outcome)
        else:
            yield outcome.onto(tools.mcp_event(report.get("invocation") or report))

    def _known(self, report: Record) -> Call | None:
        return self.ledger.calls.get(report.get("call_id") or report.get("id") or "")

    def _reported(self, call: Call, outcome: Outcome) -> Iterator[Item]:
        yield from self.scripts.release(call)
        yield from self.ledger.report(call, outcome)
