"""Whose log a file is: `sessions/<workspace>/<session>/agents/<agent>/wire.jsonl`."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from beacon_core import Item, Record, TraceInfo, guarded, read_jsonl, read_sidecar

MAIN = "main"


@frozen(kw_only=True)
class Agent:
    session: str
    name: str = MAIN
    folder: Path | None = None
    """The session's. None for a log that was copied out of it."""

    @property
    def id(self) -> str:
        return _trace_name(self.session, self.name)


def agent_of(path: Path) -> Agent:
    if path.parent.parent.name == "agents":
        folder = path.parents[2]
        return Agent(session=folder.name, name=path.parent.name, folder=folder)
    stem = path.name.partition(".")[0]
    return Agent(session=path.parent.name if stem == "wire" else stem)


def describe(agent: Agent) -> Iterator[Item]:
    """What the files around an agent's log say of it."""
    yield TraceInfo(session_id=agent.id)
    if agent.folder:
        state = yield from read_sidecar(agent.folder / "state.json")
        yield from guarded(lambda facts: _stated(agent, facts), state, what="the session's state.json")
        if not state.get("cwd"):
            yield TraceInfo(session_id=agent.id, cwd=_indexed_folder(agent.folder))
    if agent.name != MAIN:
        yield TraceInfo(session_id=agent.id, parent_id=agent.session)


def _stated(agent: Agent, state: Record) -> Iterator[Item]:
    parent = state.get("agents", {}).get(agent.name, {}).get("parentAgentId")
    # A fork copies every agent's log under the same name.
    original = state.get("forkedFrom")
    yield TraceInfo(
        session_id=agent.id,
        cwd=state.get("cwd") or state.get("workDir") or "",
        title=state.get("title") or "",
        parent_id=_trace_name(agent.session, parent) if parent else "",
        forked_from=_trace_name(original, agent.name) if original else "",
    )


def _trace_name(session: str, agent: str) -> str:
    return session if agent == MAIN else f"{session}:{agent}"


def _indexed_folder(session: Path) -> str:
    """0.20.0 names the working directory only in the list of all sessions."""
    index, found = session.parent.parent.parent / "session_index.jsonl", [""]

    def note(entry: Record) -> tuple[()]:
        if entry["sessionId"] == session.name and isinstance(entry["workDir"], str):
            found.append(entry["workDir"])
        return ()

    if index.is_file():
        deque(read_jsonl(index, note), maxlen=0)
    return found[-1]
