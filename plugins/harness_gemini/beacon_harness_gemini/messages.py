"""One message as events. Most of those of type `user` were not typed by a person."""

from collections.abc import Iterator
from typing import Any

from attrs import Factory, define

from beacon_core import Event, EventType, Item, Record, Skipped, content_text, guarded, prompt_event
from beacon_harness_gemini.calls import is_garbled, tool_events
from beacon_harness_gemini.shell import user_command

TYPES = frozenset(("user", "gemini", "info", "warning", "error"))

_INJECTED = ("<session_context>", "<hook_context>")
_NUDGE = "System: Please continue."  # Sent when the model's reply was empty (0.23).
_NOTICES = (
    "System: Potential loop detected",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
)
_PART_KINDS = frozenset((
    "text", "thought", "thoughtSignature", "functionCall", "functionResponse",
    "inlineData", "fileData", "executableCode", "codeExecutionResult",
))  # fmt: skip
_REFERENCED_FILES = "\n--- Content from referenced files ---"
_CANCELLED = "Request cancelled."


@define
class Message:
    """What one version of a message says. A reply is written again as its calls go on."""

    timestamp: str
    snapshot: bool = False
    """It is the summary that opens a compressed history."""
    live: bool = False
    """It came from the model just now."""
    said: list[Event] = Factory(list)
    calls: dict[str, list[Event]] = Factory(dict)
    problems: list[Item] = Factory(list)
    """A `Skipped` for each thing in it that could not be read."""

    def events(self) -> list[Event]:
        return [*self.said, *(event for call in self.calls.values() for event in call)]

    def keep_from(self, earlier: "Message") -> None:
        """A garbled version must not take away what an earlier one held, and a call is never unmade."""
        if self.problems and len(earlier.said) > len(self.said):
            self.said = earlier.said
        calls = earlier.calls | self.calls
        for name, call in earlier.calls.items():
            if _detail(call[0]) > _detail(calls[name][0]):
                calls[name] = call
        self.calls = calls


def _detail(call: Event) -> tuple[bool, bool]:
    return call.type != "tool_call", call.status != "unknown"


def read_message(record: Record, *, subagent: bool, shell: str) -> Message:
    return _Reader(record, shell).read(subagent=subagent)


class _Reader:
    def __init__(self, record: Record, shell: str) -> None:
        self._record = record
        self._shell = shell
        self._message = Message(record.get("timestamp") or "", live=bool(record.get("tokens")))
        # `--session-file` copies ids and times into a new session. An id alone can recur in unrelated ones.
        self._key = f"{record['id']}:{self._message.timestamp}" if self._message.timestamp else ""

    def read(self, *, subagent: bool) -> Message:
        kind = self._record["type"]
        if kind == "gemini":
            self._reply()
        elif kind == "user":
            self._user(subagent)
        elif (text := content_text(self._record["content"])) == _CANCELLED:
            self._say("interruption", "")
        elif text:
            self._say("error" if kind == "error" else "session", text)
        return self._message

    def _say(self, kind: EventType, text: str) -> None:
        self._message.said.append(Event(type=kind, text=text, timestamp=self._message.timestamp, key=self._key))

    def _user(self, subagent: bool) -> None:
        message, content = self._message, self._known_parts(self._record["content"])
        if content_text(content).lstrip().startswith("<state_snapshot>"):
            message.snapshot = True
            self._say("session", "Conversation compressed")
            return
        parts = _parts(self._record.get("displayContent") or content)
        if any("functionResponse" in part for part in parts):
            return
        typed = []
        for text in (part["text"] for part in parts if "text" in part):
            if text.startswith(_REFERENCED_FILES):
                break
            if command := user_command(text, message.timestamp, self._key, self._shell):
                message.said.append(command)
            elif text != _NUDGE and not text.lstrip().startswith(_INJECTED):
                typed.append(text)
        if typed:
            self._prompt(typed, subagent)

    def _prompt(self, texts: list[str], subagent: bool) -> None:
        if subagent:
            self._say("task", "\n".join(texts))
        elif typed := [text for text in texts if not text.startswith(_NOTICES)]:
            prompt = prompt_event("\n".join(typed), timestamp=self._message.timestamp, key=self._key)
            self._message.said.append(prompt)
        else:
            self._say("session", "\n".join(texts))

    def _reply(self) -> None:
        record, problems = self._record, self._message.problems
        if record.keys().isdisjoint(("content", "thoughts", "toolCalls")):
            raise KeyError("content")
        for thought in record.get("thoughts") or ():
            problems += guarded(self._thought, thought, what="a thought")
        parts = self._known_parts(record.get("content") or "")
        if text := "".join(part.get("text", "") for part in parts if not part.get("thought")):
            self._say("agent_message", text)
        calls = record.get("toolCalls", [])
        if not isinstance(calls, list | None):
            problems.append(Skipped(reason="the tool calls of a reply are not a list"))
            return
        for numbered in enumerate(calls or ()):
            problems += guarded(self._call, numbered, what="a tool call")

    def _thought(self, thought: Record) -> tuple[()]:
        self._say("agent_reasoning", content_text([thought.get("subject"), thought.get("description")]))
        return ()

    def _call(self, numbered: tuple[int, Record]) -> Iterator[Skipped]:
        position, call = numbered
        calls = self._message.calls
        name = call["id"] if call.get("id") and call["id"] not in calls else f"#{position}"
        calls[name] = list(tool_events(call, self._message.timestamp, self._key, self._shell))
        if is_garbled(call):
            yield Skipped(reason="the arguments or the result of a tool call have an unexpected shape")

    def _known_parts(self, content: object) -> list[Record]:
        parts = _parts(content)
        for part in parts:
            if part and _PART_KINDS.isdisjoint(part):
                self._message.problems.append(Skipped(reason="a message has an unknown part; upgrade the plugin"))
        return parts


def _parts(content: object) -> list[Record]:
    if isinstance(content, str):
        return [{"text": content}]
    parts: list[Any] = content if isinstance(content, list) else [content]
    if not all(isinstance(part, str | dict) for part in parts):
        raise TypeError("content is neither text nor parts")
    return [{"text": part} if isinstance(part, str) else part for part in parts]
