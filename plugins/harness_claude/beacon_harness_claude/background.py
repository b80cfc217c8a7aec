"""Commands that outlive their tool call, whose end comes in a notification or in the answer to a poll."""

import re
from collections.abc import Iterator

from attrs import evolve

from beacon_core import Record, Result, Status, content_text, exit_status
from beacon_harness_claude.markup import inside
from beacon_harness_claude.results import output_of

_STARTED = re.compile(r"Command (?:running in background|was manually backgrounded by user) with ID: (\w+)")
_OUTPUT_FILE = re.compile(r"[/\\](\w+)\.output\b")
_LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.MULTILINE)
_EXITED = re.compile(r"\[exited with code (-?\d{1,10})\]\s*\Z")
_SUMMARY_CODE = re.compile(r"exit code (-?\d{1,10})\)?\s*\Z")
_STOPPERS = frozenset(("KillBash", "KillShell", "TaskStop"))
_POLLERS = frozenset(("BashOutput", "TaskOutput"))
_ENDINGS: dict[str, Status] = {
    "completed": "ok",
    "failed": "failed",
    "killed": "interrupted",
    "stopped": "interrupted",
}


class Background:
    def __init__(self) -> None:
        self._jobs: dict[str, Result] = {}
        """What is known of each job's outcome, without its output, by task id."""
        self._polls: dict[str, tuple[str, str]] = {}
        """The tool and task id of each unanswered call that asks about a job."""

    def start(self, call_id: str, text: str, details: Record) -> bool:
        """Note the job, if this successful result says no more than that one was started."""
        task = details.get("backgroundTaskId")
        if not task and (started := _STARTED.match(text)):
            task = started[1]
        if task:
            self._jobs[task] = Result(call_id=call_id, status="unknown")
        return bool(task)

    def watch(self, block: Record) -> None:
        """Note a tool call that polls or stops a job."""
        if not self._jobs:
            return
        tool, arguments = block["name"], block.get("input") or {}
        tasks = []
        if tool in _POLLERS or tool in _STOPPERS:
            tasks = [str(arguments.get("task_id") or arguments.get("bash_id") or arguments.get("shell_id"))]
        elif tool in ("Read", "Bash"):
            tasks = _OUTPUT_FILE.findall(str(arguments.get("file_path") or arguments.get("command")))
        if len(tasks) == 1 and tasks[0] in self._jobs:
            self._polls[block["id"]] = tool, tasks[0]

    def answer(self, block: Record) -> Result | None:
        """What a tool result tells about a job, if its call was a poll."""
        poll = self._polls.pop(block["tool_use_id"], None)
        if poll is None or block.get("is_error"):
            return None
        tool, task = poll
        text = output_of(block)
        if tool in _STOPPERS:
            return self._update(task, "killed" if self._jobs[task].status == "unknown" else "", None)
        if tool in _POLLERS:
            code = inside(text, "exit_code").strip()
            output = content_text([inside(text, tag).strip("\n") for tag in ("output", "stdout", "stderr")])
            return self._update(task, inside(text, "status"), int(code) if code.isdecimal() else None, output)
        if tool == "Read":
            text = _LINE_NUMBER.sub("", text)
        if exited := _EXITED.search(text):
            return self._update(task, "", int(exited[1]), text[: exited.start()].rstrip())
        # A shell command that names the file may print something else, such as a count of its lines.
        return self._update(task, "", None, text) if tool == "Read" else None

    def notify(self, text: str) -> Iterator[Result]:
        """The outcomes in `<task-notification>` text. Subagents and monitors send these too."""
        for notification in text.split("<task-notification>")[1:]:
            task = inside(notification, "task-id")
            code = _SUMMARY_CODE.search(inside(notification, "summary"))
            if task not in self._jobs and code and (call_id := inside(notification, "tool-use-id")):
                self._jobs[task] = Result(call_id=call_id, status="unknown")
            if task in self._jobs:
                yield self._update(task, inside(notification, "status"), int(code[1]) if code else None)

    def _update(self, task: str, state: str, code: int | None, output: str = "") -> Result:
        job = self._jobs[task]
        ending = _ENDINGS.get(state)
        if ending == "interrupted" or job.status == "interrupted":
            job = evolve(job, status="interrupted", exit_code=None)
        elif code is not None:
            job = evolve(job, status=exit_status(code), exit_code=code)
        elif ending and job.exit_code is None:
            job = evolve(job, status=ending)
        self._jobs[task] = job
        return evolve(job, output=output)
