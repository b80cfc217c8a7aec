"""Sessions, messages and parts as events, whichever store they came from."""

import re
from collections.abc import Iterator
from functools import cached_property, partial

from beacon_core import (
    BeaconError,
    Event,
    EventType,
    Item,
    Record,
    Skipped,
    TraceInfo,
    as_typed,
    content_text,
    guarded,
    parse_if_json,
    prompt_event,
    report_unknown,
    timestamp,
)
from beacon_harness_opencode.calls import tool_events, user_command
from beacon_harness_opencode.revert import Revert
from beacon_harness_opencode.settings import command_templates

# `opencode run` quotes an argument that has a space, and escapes only its quotes. 1.1.65 adds a newline.
_RUN_ARGUMENT = re.compile(r'"((?:[^"]|(?<=\\)")*)"\n?')
_USER_SHELL = "The following tool was executed by the user"
# A skill run as a command is stored as user text, without the synthetic flag.
_SKILL_BODY = re.compile(r"^Base directory for this skill: .+\nRelative paths in this skill", re.MULTILINE)
# Plugins put a banner of instructions, such as `[search-mode]`, and a rule above the typed words.
_MODE_BANNER = re.compile(r"[\[<][a-z-]{1,30}-mode[\]>]\n.*?\n\n---\n\n", re.DOTALL)
_INIT = "Create or update `AGENTS.md` for this repository.\n"
# `opencode run` and its GitHub action make their sessions with this rule, since nobody is there to answer.
_NO_QUESTIONS = {"permission": "question", "action": "deny", "pattern": "*"}
_BOOKKEEPING = frozenset(("step-start", "step-finish", "patch", "snapshot", "file", "agent", "subtask", "retry"))
_KEY_TEXT = 200
_FOR_THE_MODEL_V2 = frozenset(("synthetic", "system", "skill"))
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
        rules = parse_if_json(session.get("permission"))
        self._is_unattended = isinstance(rules, list) and _NO_QUESTIONS in rules
        self._by_user = False
        self._revert = Revert(session.get("revert"))
        self._first_moment = self._moment = ""
        # Subagents that start together may say the same at the same time, and are never copies.
        self._may_be_copied = not self.info.parent_id or bool(self.info.forked_from)

    def opening(self) -> Iterator[Item]:
        yield self.info
        for key in self._garbled:
            yield Skipped(reason=f"the {key} of session {self.info.session_id} is not text")

    def message(self, message_id: object, message: Record, parts: list[Record]) -> Iterator[Item]:
        """A message of any version before 2."""
        return self._revert.marked(message_id, self._message(message, parts))

    def message_v2(self, message_id: str, kind: str, message: Record) -> Iterator[Item]:
        return self._revert.marked(message_id, self._message_v2(kind, message))

    def _message(self, message: Record, parts: list[Record]) -> Iterator[Item]:
        if not isinstance(parts, list):
            raise TypeError("its parts are not a list")
        moment = self._enter(message)
        if message["role"] == "user":
            self._by_user = False
            yield from self._prompt(parts, moment)
        elif message["role"] == "assistant":
            # The summary that follows a compaction repeats the conversation, and is no reply.
            yield from self._reply(message, [] if message.get("summary") is True else parts, moment)
            yield from self._model(message.get("modelID"))
        else:
            raise ValueError("its role is unknown")

    def _message_v2(self, kind: str, message: Record) -> Iterator[Item]:
        moment = self._enter(message)
        if kind == "user":
            yield self._said(_typed(message["text"]), moment)
        elif kind == "assistant":
            yield from self._reply(message, message["content"], moment)
            yield from self._model((message.get("model") or {}).get("id"))
        elif kind == "compaction":
            yield self._event("session", _COMPACTED, moment)
        elif kind == "shell":
            yield user_command(message, moment, self._key(message["command"]))
        elif kind not in _FOR_THE_MODEL_V2:
            yield from report_unknown(message | {"type": kind}, f"a message of session {self.info.session_id}")

    def _enter(self, message: Record) -> str:
        self._moment = _time(message)
        self._first_moment = self._first_moment or self._moment
        return self._moment

    def _key(self, content: str) -> str:
        """A fork's copies get new ids in every store, but keep their times to the millisecond."""
        known = self._moment and self._may_be_copied
        return f"{self._first_moment}:{self._moment}:{content[:_KEY_TEXT]}" if known else ""

    def _event(self, kind: EventType, text: str, moment: str) -> Event:
        return Event(type=kind, text=text, timestamp=moment, key=self._key(text))

    def _prompt(self, parts: list[Record], moment: str) -> Iterator[Item]:
        texts: list[str] = []

        def convert(part: Record) -> Iterator[Item]:
            kind = _kind(part)
            if kind == "compaction":
                yield self._event("session", _COMPACTED, moment)
            elif kind == "text" and part.get("synthetic"):
                self._by_user = self._by_user or part["text"].startswith(_USER_SHELL)
            elif kind == "text" and (part.get("ignored") or _SKILL_BODY.search(part["text"])):
                yield self._event("session", part["text"], moment)
            elif kind == "text":
                texts.append(_typed(part["text"]))
            else:
                yield from self._unknown(part)

        for part in parts:
            yield from guarded(convert, part, what=f"a part of session {self.info.session_id}")
        if texts:
            yield self._said("\n".join(texts), moment)

    def _said(self, text: str, moment: str) -> Event:
        # A person types a line or two after `opencode run`, and a script fills in a template.
        if self.info.parent_id or (self._is_unattended and "\n\n" in text.strip()):
            return self._event("task", text, moment)
        if banner := _MODE_BANNER.match(text):
            text = text[banner.end() :]
        typed = "/init" if text.startswith(_INIT) else as_typed(text, self._templates)
        return prompt_event(typed, timestamp=moment, key=self._key(text))

    @cached_property
    def _templates(self) -> dict[str, str]:
        return command_templates(self.info.cwd, self.info.root)

    def _reply(self, message: Record, parts: list[Record], moment: str) -> Iterator[Item]:
        for part in parts:
            yield from guarded(partial(self._part, moment), part, what=f"a part of session {self.info.session_id}")
        self._by_user = False
        if error := message.get("error"):
            name = error.get("name") or error.get("type") or "error"
            if name in ("MessageAbortedError", "aborted"):
                yield self._event("interruption", "", moment)
            else:
                yield self._event("error", (error.get("data") or error).get("message") or name, moment)

    def _part(self, moment: str, part: Record) -> Iterator[Item]:
        kind = _kind(part)
        if kind == "tool":
            moment = _time(part["state"]) or _time(part) or moment
            key = self._key(str(part.get("callID") or part.get("id")))
            yield from tool_events(part, moment, key, by_user=self._by_user)
        elif kind not in _REPLIES:
            yield from self._unknown(part)
        elif not part.get("synthetic"):
            yield self._event(_REPLIES[kind], content_text(part["text"]), _time(part) or moment)

    def _unknown(self, part: Record) -> list[Skipped]:
        return [] if part["type"] in _BOOKKEEPING else report_unknown(part, f"a part of session {self.info.session_id}")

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
