import json
import uuid

import pytest
from beacon_harness_claude import ClaudeCodeNormalizer

from beacon_core.testing import read_history


class Log:
    """A transcript, written record by record in Claude Code's shapes."""

    def __init__(self, projects, number=1, cwd="/home/dev/shop", folder="-home-dev-shop"):
        self.id = str(uuid.UUID(int=number))
        self.projects = projects
        self.path = projects / folder / f"{self.id}.jsonl"
        self.cwd = cwd
        self.records = []

    def note(self, kind, **fields):
        self.records.append({"type": kind, "sessionId": self.id, **fields})
        return self.records[-1]

    def add(self, kind, **fields):
        count = len(self.records)
        usual = {
            "uuid": f"{self.id}-{count}",
            "timestamp": f"2026-03-01T10:{count // 60 % 60:02}:{count % 60:02}.000Z",
            "cwd": self.cwd,
            "version": "2.1.100",
            "gitBranch": "main",
        }
        return self.note(kind, **usual | fields)

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def reply(self, text, model="a-model", **fields):
        message = {"model": model, "content": [{"type": "text", "text": text}]}
        return self.add("assistant", message=message, **fields)

    def call(self, tool, arguments, **fields):
        block = {"type": "tool_use", "id": f"call{len(self.records)}", "name": tool, "input": arguments}
        self.add("assistant", message={"model": "a-model", "content": [block]}, **fields)
        return block["id"]

    def result(self, call, content, error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": error}
        return self.user([block], **fields)

    def run(self, command, content, error=False, **fields):
        call = self.call("Bash", {"command": command})
        self.result(call, content, error, **fields)
        return call

    def queued(self, prompt, mode="prompt", **fields):
        attachment = {"type": "queued_command", "prompt": prompt, "commandMode": mode, **fields}
        return self.add("attachment", attachment=attachment)

    def lines(self):
        return [json.dumps(record).encode() + b"\n" for record in self.records]

    def write(self, data=None):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(b"".join(self.lines()) if data is None else data)

    def read(self, data=None):
        self.write(data)
        return read_history(ClaudeCodeNormalizer(), self.projects)

    def events(self, *types):
        history = self.read()
        assert history.skipped == []
        return [event for event in history.events[self.id] if not types or event.type in types]

    def story(self):
        return [(event.type, event.text or event.command) for event in self.events()]

    def info(self):
        return self.read().traces[self.id].info


@pytest.fixture
def new_log(home):
    return lambda *args, **options: Log(home / ".claude" / "projects", *args, **options)


@pytest.fixture
def log(new_log):
    return new_log()
