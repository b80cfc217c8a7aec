import json

import pytest
from beacon_harness_codex import CodexNormalizer

from beacon_core.testing import read_history


class Rollouts:
    """Spells Codex's records, and writes and reads files of them."""

    def __init__(self, folder):
        self.folder = folder

    def record(self, kind, /, **payload):
        return {"timestamp": "2026-03-01T10:00:00.000Z", "type": kind, "payload": payload}

    def meta(self, id="thread", **fields):
        return self.record("session_meta", id=id, cwd="/home/dev/shop", **fields)

    def event(self, kind, /, **fields):
        return self.record("event_msg", type=kind, **fields)

    def item(self, kind, /, **fields):
        return self.event("item_completed", item={"type": kind, **fields})

    def response(self, kind, /, **fields):
        return self.record("response_item", type=kind, **fields)

    def message(self, role, *texts):
        return self.response("message", role=role, content=[{"type": "input_text", "text": t} for t in texts])

    def prompt(self, text):
        return [self.message("user", text), self.event("user_message", message=text)]

    def call(self, name, call_id="call_1", **arguments):
        return self.response("function_call", name=name, call_id=call_id, arguments=json.dumps(arguments))

    def output(self, output, call_id="call_1"):
        return self.response("function_call_output", call_id=call_id, output=output)

    def run(self, command, code=0, output="", call_id="call_1"):
        header = f"Chunk ID: 1a\nWall time: 1 seconds\nProcess exited with code {code}\nOutput:\n"
        return [self.call("exec_command", call_id, cmd=command), self.output(header + output, call_id)]

    def custom(self, name, text, call_id="call_1"):
        return self.response("custom_tool_call", name=name, call_id=call_id, input=text)

    def printed(self, *texts, state="completed", call_id="call_1"):
        texts = (f"Script {state}\nWall time 0.1 seconds\nOutput:\n", *texts)
        return self.output([{"type": "input_text", "text": text} for text in texts], call_id)

    def write(self, *records, name="rollout.jsonl"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    def history(self):
        return read_history(CodexNormalizer(), self.folder)

    def read(self, *records):
        self.write(self.meta(), *records)
        history = self.history()
        assert history.skipped == []
        return history.events.get("thread", [])

    def commands(self, *records):
        return [(e.command, e.status, e.exit_code, e.output) for e in self.read(*records) if e.type == "command"]


@pytest.fixture
def codex(tmp_path):
    return Rollouts(tmp_path)
