"""One `events.jsonl`: which trace each record belongs to, and what the records say about that trace."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from attrs import evolve

from beacon_core import (
    Event,
    EventType,
    Item,
    Record,
    Skipped,
    TraceInfo,
    content_text,
    prompt_event,
    read_jsonl,
    report_unknown,
)
from beacon_harness_copilot.calls import Calls

_CHAT_LOG = "a VS Code Copilot Chat change log, which is not read; give a Copilot CLI events.jsonl instead"
# Of some 160 types, only these families hold the conversation. `assistant.reasoning` repeats a reply's field.
_CONVERSATION = ("user", "assistant", "tool", "message")
_REPEATS = ("assistant.reasoning", "assistant.message_", "assistant.tool_call_", "assistant.turn_", "user_input.")


def read_event_log(path: Path) -> Iterator[Item]:
    return read_jsonl(path, _EventLog(path).convert)


class _EventLog:
    def __init__(self, path: Path) -> None:
        name = path.name.partition(".jsonl")[0]
        # The name counts only when `session.start` is lost.
        self._main = TraceInfo(session_id=(path.parent.name if name == "events" else name) or path.name)
        self._calls = Calls()
        self._agents: dict[str, str] = {}
        """Each subagent's id, by the call that started it."""
        self._cwd = ""
        self._current: TraceInfo | None = None
        self._seen: set[str] = set()

    def convert(self, record: Record) -> Iterator[Item]:
        if record.get("kind") == 0 and "requests" in record.get("v", ()):
            yield Skipped(reason=_CHAT_LOG)
        if (reader := _READERS.get(kind := record.get("type", ""))) is None:
            if self._current and (not kind or kind.startswith(_CONVERSATION)) and not kind.startswith(_REPEATS):
                yield from report_unknown(record)
            return
        moment, data = record.get("timestamp") or "", record["data"]
        key = f"{record['id']}:{moment}" if record.get("id") else ""
        if key and key in self._seen:
            return
        agent = self._agent_of(record)
        items = list((_EventLog.task if agent and reader is _EventLog.prompt else reader)(self, data))
        self._seen.add(key)
        info = self._main
        if agent:
            info = evolve(info, session_id=f"{info.session_id}:{agent}", parent_id=info.session_id, model="")
        if model := data.get("model"):
            info = evolve(info, model=model)
        if info != self._current:
            self._current = info
            yield info
        for index, item in enumerate(items):
            if isinstance(item, Event):
                item = evolve(
                    item,
                    timestamp=moment,
                    key=key and f"{key}:{index}",
                    cwd=self._cwd if item.type == "command" else "",
                )
            yield item

    def _agent_of(self, record: Record) -> str:
        data = record["data"]
        if record["type"] == "user.message" and (source := data.get("source") or "").startswith("agent-"):
            return str(record.get("agentId") or source.removeprefix("agent-"))
        agent, call = record.get("agentId"), data.get("parentToolCallId")
        if agent and call:
            self._agents[call] = agent
        return str(agent or self._agents.get(call, call) or "")

    def start(self, data: Record) -> Iterable[Item]:
        self._main = TraceInfo(
            session_id=data["sessionId"],
            harness_version=data.get("copilotVersion") or "",
            model=data.get("selectedModel") or "",
            started_at=data.get("startTime") or "",
        )
        self._cwd = ""
        return self.resume(data)

    def resume(self, data: Record) -> Iterable[Item]:
        # Shell ids start again from 0 in each process.
        self._calls = Calls()
        return self.move(data.get("context") or {})

    def move(self, context: Record) -> Iterable[Item]:
        host, repository = context.get("repositoryHost"), context.get("repository")
        root = context.get("gitRoot") or ""
        # In a linked worktree `gitRoot` names the worktree, not the main checkout (1.0.64).
        if root == context.get("cwd") or "worktree" in root:
            root = ""
        placed = evolve(
            self._main,
            cwd=context.get("cwd") or "",
            root=root,
            branch=context.get("branch") or "",
            remote_url=f"https://{host}/{repository}" if host and repository else "",
        )
        if not self._main.cwd:
            self._main = placed
        elif placed.cwd:
            self._cwd = "" if placed.cwd == self._main.cwd else placed.cwd
        return ()

    def prompt(self, data: Record) -> Iterable[Item]:
        return [prompt_event(_text_of(data))] if _is_addressed(data) else []

    def task(self, data: Record) -> Iterable[Item]:
        return [Event(type="task", text=_text_of(data))] if _is_addressed(data) else []

    def call(self, data: Record, *, by_user: bool = False) -> Iterable[Item]:
        return self._calls.start(data, windows=self._main.cwd[1:2] == ":", by_user=by_user)

    def reply(self, data: Record) -> Iterator[Item]:
        if data.keys().isdisjoint(("content", "reasoningText", "toolRequests")):
            raise KeyError("content")
        fields: dict[str, EventType] = {"reasoningText": "agent_reasoning", "content": "agent_message"}
        for field, kind in fields.items():
            if text := content_text(data.get(field)):
                yield Event(type=kind, text=text)

    def abort(self, data: Record) -> Iterator[Item]:
        yield Event(type="interruption")

    def error(self, data: Record) -> Iterator[Item]:
        yield Event(type="error", text=data["message"])

    def compaction(self, data: Record) -> Iterator[Item]:
        if data.get("success", True):
            yield Event(type="session", text="The conversation was compacted.")


def _is_addressed(message: Record) -> bool:
    """Whether a person or a parent agent sent it, and not a skill or the autopilot."""
    source = message.get("source") or "user"
    return (source == "user" or source.startswith("agent-")) and not message.get("isAutopilotContinuation")


def _text_of(message: Record) -> str:
    text = content_text(message["content"])
    if message["content"] and not text:
        raise TypeError("its content holds no text")
    return text


_READERS: dict[str, Callable[[_EventLog, Record], Iterable[Item]]] = {
    "session.start": _EventLog.start,
    "session.resume": _EventLog.resume,
    "session.context_changed": _EventLog.move,
    "session.compaction_complete": _EventLog.compaction,
    "session.error": _EventLog.error,
    "abort": _EventLog.abort,
    "user.message": _EventLog.prompt,
    "assistant.message": _EventLog.reply,
    "tool.execution_start": _EventLog.call,
    "tool.user_requested": lambda log, data: log.call(data, by_user=True),
    "tool.execution_complete": lambda log, data: log._calls.complete(data),
    "permission.completed": lambda log, data: log._calls.permission(data),
    "system.notification": lambda log, data: log._calls.notify(data),
}
