"""Events written in a line, and what the built-in miners make of sessions of them."""

import json

from beacon_core import Event, exit_status
from beacon_core.builtin.miners import beacon_miners
from beacon_core.testing import mine

MISSING = "ModuleNotFoundError: No module named 'shop'"
REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:5432"
MINERS = {miner.name: miner for miner in beacon_miners()}


def ok(command, output="", **more):
    return Event(type="command", command=command, output=output, exit_code=0, status=exit_status(0), **more)


def no(command, output=REFUSED, **more):
    return Event(type="command", command=command, output=output, exit_code=1, status=exit_status(1), **more)


def denied(command, output=""):
    return Event(type="command", command=command, output=output, status="denied")


def edit(path, diff="+x"):
    return Event(type="file", path=f"/project/{path}", diff=diff, status="ok")


def tool(name, error="", **arguments):
    status = "failed" if error else "ok"
    return Event(type="mcp", tool=name, arguments=json.dumps(arguments, separators=",:"), output=error, status=status)


def read(path, error=""):
    path = path if path.startswith("/") else f"/project/{path}"
    return Event(type="tool_call", tool="Read", path=path, output=error, status="failed" if error else "ok")


def said(text, **more):
    return Event(type="user_message", text=text, **more)


def reply(text):
    return Event(type="agent_message", text=text)


def as_subagent(session, of):
    """Move a `support.Session` to where Claude Code keeps a subagent of the session named `of`."""
    side = {"sessionId": of, "isSidechain": True, "agentId": session.name}
    (folder := session.path.parent / of / "subagents").mkdir(parents=True)
    lines = [json.dumps(json.loads(line) | side) + "\n" for line in session.path.read_text().splitlines()]
    (folder / f"agent-{session.name}.jsonl").write_text("".join(lines))
    session.path.unlink()


def mine_sessions(miner, *sessions):
    return mine(MINERS[miner], sessions)


def drafts(miner, *sessions):
    return [each.draft for each in mine_sessions(miner, *sessions) if each.draft]


def titles(miner, *sessions):
    return [each.title for each in drafts(miner, *sessions)]
