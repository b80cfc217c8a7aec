"""Sessions and look-ups for the tests of projects."""

import json
import uuid
from pathlib import Path

from support import ask

from beacon_core import Environment, Lesson
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.lessons import Wording
from beacon_core.memory.review import Reviewer


class Rollout:
    """A Codex session, which records its remote."""

    def __init__(self, cwd, remote, day="2026-03-01", reads=()):
        name = str(uuid.uuid4())
        self.id = f"session:codex_cli:{name}"
        meta = {"id": name, "cwd": str(cwd), "git": {"repository_url": remote, "branch": "main"}}
        records = [("session_meta", meta), ("event_msg", {"type": "user_message", "message": "Fix the build"})]
        for path in reads:
            call = {
                "name": "exec_command",
                "call_id": str(uuid.uuid4()),
                "arguments": json.dumps({"cmd": f"cat {path}"}),
            }
            records.append(("response_item", {"type": "function_call"} | call))
        path = Path.home() / ".codex/sessions" / f"rollout-{day}T10-00-00-{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = ({"timestamp": f"{day}T10:00:00.000Z", "type": kind, "payload": data} for kind, data in records)
        path.write_text("".join(f"{json.dumps(each)}\n" for each in lines))


def project_of(session):
    return ask("endpoint", "traces", "show", session.id)["trace"].get("project")


def path_of(session):
    return (project_of(session) or {}).get("path")


def traces(folder):
    return {each["id"] for each in ask("endpoint", "traces", "list", "--project", folder)["traces"]}


def memories(folder):
    return [each["id"] for each in ask("memory", "list", "--project", folder)]


def approve_in(folder, title="Run make generate first"):
    """With no session. Returns the memory's id."""
    lesson = ("--kind", "workflow", "--title", title, "--body", "The tests import generated code.")
    candidate = ask("memory", "candidates", "create", *lesson, "--project", folder)
    return ask("memory", "candidates", "approve", candidate["id"])["memory"]["id"]


def approve_under(project):
    """Under exactly this record, as an earlier release may have left it. Returns the memory's id."""
    with Beacon(Environment.current(), print).store(write=True) as store:
        reviewer = Reviewer(store, str, Path.home(), lambda project: None)
        candidate = reviewer.create(Lesson(kind="gotcha", title="Old", body=f"Of {project.name}"), project, [])
        return reviewer.approve(candidate.id, Wording()).memory.id
