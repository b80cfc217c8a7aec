"""Sessions, messages and parts as events, whichever store they came from."""

import re
from collections.abc import Iterator
from functools import partial

from beacon_core import (
    BeaconError,
    Event,
    EventType,
    Item,
    Record,
    Skipped,
    TraceInfo,
    content_text,
    guarded,
    timestamp,
)
from beacon_harness_opencode.calls import tool_events

# `opencode run` quotes an argument that has a space, and escapes only its quotes. 1.1.65 adds a newline.
_RUN_ARGUMENT = re.compile(r'"((?:[^"]|(?<=\\)")*)"\n?')
_USER_SHELL = "The following tool was executed by the user"
# A skill run as a command is stored as user text, without the synthetic flag.
_SKILL_BODY = re.compile(r"^Base directory for this skill: .+\nRelative paths in this skill", re.MULTILINE)
_REPLIES: dict[str, EventType] = {"text": "agent_message", "reasoning": "agent_reasoning"}
_FACTS = ("directory", "worktree", "version", "title", "parentID", "forkSessionID")
_COMPACTED = "The conversation was compacted"


class Conversation:
    """Give it one session's messages in order."""

    def __init__(self, session: Record, priority: int = 0) -> None:
        if not session["id"] or not isinstance(session["id"], str):
            raise BeaconError("the session has no usable id; restore it")
        self._garbled = [key for key in _FACTS if not isinstance(session.get(key), str | None)]
        session = session | dict.fromkeys(self._garbled)
        cwd = session.get("directory") or ""
        root = session.get("worktree") or ""
        place = cwd.replace("\\", "/") + "/"
        linked = "/opencode/worktree/" in place
        # A project is a root commit, which unrelated checkouts can share. Outside git its worktree is "/".
        inside = place.startswith(root.replace("\\", "/") + "/")
        self.info = TraceInfo(
            session_id=session["id"],
            harness_version=session.get("version") or "",
            title=session.get("title") or "",
            started_at=_time(session),
            cwd=cwd,
            root=root if inside or linked else "",
            worktree=linked,
            parent_id=session.get("parentID") or "",
            forked_from=session.get("forkSessionID") or "",
            priority=priority,
        )
        self._by_user = False

    def opening(self) -> Iterator[Item]:
        yield self.info
        for key in self._garbled:
            yield Skipped(reason=f"the {key} of session {self.info.session_id} is not text")

    def message(self, message: Record, parts: list[Record]) -> Iterator[Item]:
        """A message of any version before 2."""
        if not isinstance(parts, list) or not isinstance(message["role"], str):
            raise TypeError("not a message")
        moment = _time(message)
        if message["role"] == "user":
            self._by_user = False
            yield from self._prompt(parts, moment)
        elif message["role"] == "assistant":
            # The summary that follows a compaction repeats the conversation, and is no reply.
            yield from self._reply(message, [] if message.get("summary") is True else parts, moment)
            yield from self._model(message.get("modelID"))

    def message_v2(self, kind: str, message: Record) -> Iterator[Item]:
        moment = _time(message)
        if kind == "user":
            yield self._said(_typed(message["text"]), moment)
        elif kind == "assistant":
            yield from self._reply(message, message["content"], moment)
            yield from self._model((message.get("model") or {}).get("id"))
        elif kind == "compaction":
            yield Event(type="session", text=_COMPACTED, timestamp=moment)

    def _prompt(self, parts: list[Record], moment: str) -> Iterator[Item]:
        texts: list[str] = []

        def convert(part: Record) -> Iterator[Item]:
            kind = _kind(part)
            if kind == "compaction":
                yield Event(type="session", text=_COMPACTED, timestamp=moment)
            elif kind == "text" and part.get("synthetic"):
                self._by_user = self._by_user or part["text"].startswith(_USER_SHELL)
            elif kind == "text" and (part.get("ignored") or _SKILL_BODY.search(part["text"])):
                yield Event(type="session", text=part["text"], timestamp=moment)
            elif kind == "text":
                texts.append(_typed(part["text"]))

        for part in parts:
            yield from guarded(convert, part, what=f"a part of session {self.info.session_id}")
        if texts:
            yield self._said("\n".join(texts), moment)

    def _said(self, text: str, moment: str) -> Event:
        return Event(type="task" if self.info.parent_id else "user_message", text=text, timestamp=moment)

    def _reply(self, message: Record, parts: list[Record], moment: str) -> Iterator[Item]:
        for part in parts:
            yield from guarded(partial(self._part, moment), part, what=f"a part of session {self.info.session_id}")
        self._by_user = False
        if error := message.get("error"):
            name = error.get("name") or error.get("type") or "error"
            if name in ("MessageAbortedError", "aborted"):
                yield Event(type="interruption", timestamp=moment)
            else:
                yield Event(type="error", text=(error.get("data") or error).get("message") or name, timestamp=moment)

    def _part(self, moment: str, part: Record) -> Iterator[Item]:
        kind = _kind(part)
        if kind == "tool":
            moment = _time(part["state"]) or _time(part) or moment
            yield from tool_events(part, moment, by_user=self._by_user)
        elif kind in _REPLIES and not part.get("synthetic"):
            yield Event(type=_REPLIES[kind], text=content_text(part["text"]), timestamp=_time(part) or moment)

    def _model(self, model: str | None) -> Iterator[TraceInfo]:
        if model:
            yield TraceInfo(session_id=self.info.session_id, model=model)


def _kind(part: Record) -> str:
    if not isinstance(kind := part["type"], str):
        raise TypeError("a part's type is not text")
    return kind


def _typed(text: str) -> str:
    quoted = _RUN_ARGUMENT.fullmatch(text)
    return quoted[1].replace('\\"', '"') if quoted and " " in text else text


def _time(record: Record) -> str:
    time = record.get("time")
    return timestamp(time.get("created") or time.get("start")) if isinstance(time, dict) else ""
