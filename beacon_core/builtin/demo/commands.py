"""`beacon demo`: the real commands, on bundled recordings, in a folder that is removed afterwards."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from beacon_core import App, BeaconError, command
from beacon_core.toolkit.machine import catalogue, probe
from beacon_core.toolkit.terminal import indented, print_json, print_lines

_RECORDED_IN = "/home/dev/invoice-api"
_RECORDINGS = {"claude_code": "claude", "codex_cli": "codex"}
_BEACON = (sys.executable, "-m", "beacon_core")
_TASK = "python3 -m unittest tests.test_money fails with ModuleNotFoundError: No module named 'invoice'"


class _Stage:
    """A throwaway HOME with one repository in it."""

    def __init__(self, home: Path, quiet: bool) -> None:
        self.home = home
        self.repository = home / "invoice-api"
        self.variables = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        self.variables |= {"HOME": str(home), "USERPROFILE": str(home), "PYTHONUTF8": "1"}
        self._quiet = quiet
        (self.repository / ".git").mkdir(parents=True)
        (self.repository / "src").mkdir()
        (self.repository / "src/invoice.py").touch()

    def lay(self, name: str) -> str:
        recording = files(__package__).joinpath(f"recordings/{name}.jsonl").read_text(encoding="utf-8")
        (self.home / name).mkdir()
        (self.home / name / "session.jsonl").write_text(
            recording.replace(_RECORDED_IN, self.repository.as_posix()), encoding="utf-8"
        )
        return f"../{name}"

    def lay_answer(self, harnesses: Sequence[str]) -> str:
        """Write the recorded draft as the answer to the waiting part, citing only the harnesses that were read."""
        draft = json.loads(files(__package__).joinpath("recordings/answer.json").read_text(encoding="utf-8"))
        draft["evidence"] = [each for each in draft["evidence"] if each["event"].split(":")[1] in harnesses]
        batch = {"part": self.ask("memory", "digest")["part"], "lessons": [draft]}
        (self.home / "recorded-answer.json").write_text(json.dumps(batch), encoding="utf-8")
        return "../recorded-answer.json"

    def say(self, *lines: str) -> None:
        if not self._quiet:
            print_lines(lines)

    def run(self, *arguments: str) -> str:
        done = subprocess.run(
            [*_BEACON, *arguments],
            cwd=self.repository,
            env=self.variables,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            raise BeaconError(f"`beacon {shlex.join(arguments)}` failed in the demo: {done.stderr.strip()}")
        return done.stdout

    def show(self, *arguments: str) -> str:
        printed = self.run(*arguments)
        self.say(f"  $ beacon {shlex.join(arguments)}", *indented(printed, "  "))
        return printed

    def ask(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json"))


@command("demo")
def demo(app: App) -> None:
    """Run the whole loop on bundled recordings. Your own history and memory are not touched."""
    harnesses = [name for name in _RECORDINGS if name in app.normalizers()]
    if not harnesses:
        raise BeaconError(f"the demo needs a harness plugin; {catalogue.harness_hint('claude_code')}")
    with tempfile.TemporaryDirectory(prefix="beacon-demo-") as folder:
        stage = _Stage(Path(folder).resolve(), app.as_json)
        stage.say("1. Read the history that agents left on disk.")
        for harness in harnesses:
            stage.show("endpoint", "sync", "--harness", harness, "--path", stage.lay(_RECORDINGS[harness]))
        stage.say("", "2. `beacon memory distill` opens your own agent, which reads it a part at a time.")
        stage.show("memory", "digest")
        stage.say("", "3. The agent answers with drafts, and Beacon checks their quotes against the history.")
        stage.say("   This answer is recorded: the demo calls no model.")
        candidate_id = stage.show("memory", "candidates", "create", "--from", stage.lay_answer(harnesses)).split()[0]
        stage.say("", "4. A person approves it, usually in `beacon memory review`. Nothing is served before that.")
        stage.show("memory", "candidates", "show", candidate_id)
        stage.show("memory", "candidates", "approve", candidate_id)
        stage.say("", "5. Later, an agent in any harness hits the error and asks over MCP.")
        stage.say(f"  get_memory_context(task={_TASK!r})")
        arguments = {"task": _TASK, "project": str(stage.repository)}
        reply = json.loads(probe([*_BEACON, "mcp", "serve"], stage.variables, stage.home, arguments).reply)
    if not reply["context"]:
        raise BeaconError("the demo's lesson did not come back over MCP; see `beacon doctor`")
    for entry in reply["context"]:
        stage.say(f"  {entry['id']} ({entry['match']} match)", f"  {entry['title']}", *indented(entry["body"]))
    if app.as_json:
        print_json(reply)
