"""One transcript file: which trace each record belongs to, and what the records say about that trace."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from beacon_core import Event, Item, Lines, Record, Resumable, TraceInfo, open_source, report_unknown
from beacon_harness_claude.conversation import SYNTHETIC, Conversation
from beacon_harness_claude.turns import Turns, record_key

_OWN_NAME = re.compile(r"(agent-[\w@-]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl", re.IGNORECASE)
_MANAGED_WORKTREE = re.compile(r"(.+?)[/\\]\.claude[/\\]worktrees[/\\].")
_INLINE_AGENT = re.compile(rb'"isSidechain": ?true')

_CONVERSATION: dict[str, Callable[[Conversation, Record], Iterable[Item]]] = {
    "user": Conversation.user,
    "assistant": Conversation.assistant,
    "attachment": Conversation.attachment,
    "system": Conversation.system,
}
# These hold nothing new (`progress` repeats a subagent's own file), but show whose format this is.
_BOOKKEEPING = frozenset((
    "agent-color", "agent-name", "agent-setting", "api-request", "api-request-blob", "api-request-route",
    "api-request-shape", "atis-latch", "bridge-session", "call-started", "cost-state", "file-history-delta",
    "file-history-snapshot", "last-prompt", "mode", "permission-mode", "pr-link", "progress", "tag",
    "tools-used",
))  # fmt: skip
# Other programs use type names such as `user` and `summary` too.
_ID_FIELDS = frozenset(("sessionId", "uuid", "leafUuid", "messageId"))


def holds_one_agent(path: Path) -> bool:
    """Whether a file is free of inline subagents, which early versions wrote, and which may have run elsewhere."""
    if (named := _OWN_NAME.match(path.name)) and named[1].startswith("agent-"):
        return True
    edge = b""
    with open_source(path) as stream:
        while block := stream.read(1 << 18):
            if _INLINE_AGENT.search(block) or _INLINE_AGENT.search(edge + block[:32]):
                return False
            edge = block[-32:]
    return True


class Transcript(Resumable):
    def __init__(self, path: Path) -> None:
        # A continued session opens with records that carry the earlier session's id, so the file's
        # name decides. The records do only when the file has been renamed.
        named = _OWN_NAME.match(path.name)
        name = named[1] if named else path.name.partition(".jsonl")[0] or path.name
        self._main = Conversation(name, subagent=bool(named) and name.startswith("agent-"))
        self._named = bool(named)
        self._current: Conversation | None = None
        self._recognised = False
        self._inline: dict[str, Conversation] = {}
        self._chains: dict[str, str] = {}
        self._turns = Turns()
        self._events = 0
        """How many the main conversation has given."""
        self._has_attachments = False
        self._forked_from = ""
        self._titles: dict[str, str] = {}
        self._summaries: dict[int, str] = {}
        self._root = ""

    def read(self, lines: Lines) -> Iterable[Item]:
        return lines(self._convert)

    def _convert(self, record: Record) -> Iterable[Item]:
        kind = record.get("type")
        if "uuid" not in record and _ID_FIELDS.isdisjoint(record):
            return report_unknown(record) if self._recognised and kind not in _KNOWN else ()
        if kind in _CONVERSATION:
            return self._conversation_record(record, kind)
        if kind in _NOTES:
            _NOTES[kind](self, record)
        elif "parentUuid" in record:
            self._turns.link(record)
        if kind not in _KNOWN:
            return report_unknown(record) if self._recognised else ()
        self._recognised = True
        return ()

    def finish(self) -> Iterator[Item]:
        """The facts for which the last value counts, whereas the core keeps the first."""
        if not self._recognised:
            return
        # Summaries of other sessions are stored here too (1.0 to 2.1.36): ours end at one of our records.
        summaries = [text for leaf, text in self._summaries.items() if leaf in self._turns.of_record] or [""]
        title = self._titles.get("customTitle") or self._titles.get("aiTitle") or summaries[-1]
        # Naming the parent as its original lets the parent keep the records that a subagent copied.
        # It also tells Beacon that an internal agent, which starts from its parent's context, is meant to be empty.
        original = self._main.parent_id if self._main.copies_parent or self._main.junk else self._forked_from
        facts = {"title": title, "forked_from": original, "root": self._root}
        yield from self._describe(self._main, facts)
        yield from self._main.queue.flush()
        yield from self._turns.rewinds()

    def _conversation_record(self, record: Record, kind: str) -> Iterator[Item]:
        uuid = record.get("uuid")
        if uuid and record_key(uuid) in self._turns.of_record:
            return
        conversation = self._main
        if not self._is_routine(record, kind):
            facts = _FACTS[kind](record)
            conversation = self._conversation_of(record)
            known = conversation.facts
            if "cwd" not in known:
                facts |= _place(record)
            elif "worktree" in facts and record.get("cwd") != known["cwd"]:
                del facts["worktree"]  # It describes a folder that the session moved to.
            if conversation is not self._current or not facts.keys() <= known.keys():
                yield from self._describe(conversation, facts)
        self._recognised = True
        self._has_attachments |= kind == "attachment"
        items = () if conversation.junk else _CONVERSATION[kind](conversation, record)
        if conversation is not self._main:
            yield from items
            self._turns.link(record)
            return
        start, prompts = self._events, conversation.prompts
        for item in items:
            self._events += type(item) is Event
            yield item
        if conversation.prompts > prompts:
            # The prompt is its record's last event: those before it were queued in the turn before.
            self._turns.begin(record, self._events - 1)
        elif self._events > start:
            self._turns.extend(record, self._events)
        else:
            self._turns.link(record)

    def _is_routine(self, record: Record, kind: str) -> bool:
        """Whether it is the main conversation's and can tell nothing new about it, as nearly all are."""
        main = self._main
        return (
            "model" in main.facts
            and "cwd" in main.facts
            and kind != "attachment"
            and self._current is main
            and record.get("sessionId") == main.session_id
            and not (record.get("isSidechain") or "requestSessionId" in record or "forkedFrom" in record)
        )

    def _conversation_of(self, record: Record) -> Conversation:
        main = self._main
        session = _text(record, "sessionId")
        if main.subagent:
            main.parent_id = main.parent_id or session
            return main
        if not self._named and session:
            main.session_id, self._named = session, True
        if record.get("isSidechain"):
            return self._inline_agent(record)
        source = _text(record, "requestSessionId") or session
        if source != main.session_id and source:
            # A fork of a fork holds copies from each ancestor, the nearest last.
            self._forked_from = source
        elif isinstance(branched := record.get("forkedFrom"), dict):
            self._forked_from = _text(branched, "sessionId")
        return main

    def _inline_agent(self, record: Record) -> Conversation:
        agent = _text(record, "agentId")
        if not agent:
            # Agents that ran side by side are then told apart only by their chains of parentUuid.
            uuid = _text(record, "uuid")
            agent = self._chains.get(_text(record, "parentUuid")) or uuid or self._main.session_id
            if uuid:
                self._chains[uuid] = agent
        if agent not in self._inline:
            self._inline[agent] = Conversation(f"agent-{agent}", self._main.session_id, subagent=True)
        return self._inline[agent]

    def _describe(self, conversation: Conversation, facts: dict[str, Any]) -> Iterator[TraceInfo]:
        facts = facts | {"parent_id": conversation.parent_id}
        new = {name: value for name, value in facts.items() if value and name not in conversation.facts}
        if new or conversation is not self._current:
            yield TraceInfo(session_id=conversation.session_id, **new)
            conversation.facts |= new
            self._current = conversation

    def _note_queue(self, record: Record) -> None:
        if not self._has_attachments:
            self._main.queue.apply(record)

    def _note_title(self, record: Record) -> None:
        field = "customTitle" if "customTitle" in record else "aiTitle"
        self._titles[field] = _text(record, field)

    def _note_summary(self, record: Record) -> None:
        self._summaries[record_key(record["leafUuid"])] = _text(record, "summary")

    def _note_worktree(self, record: Record) -> None:
        state = record.get("worktreeSession") or {}
        managed = _MANAGED_WORKTREE.match(_text(state, "worktreePath"))
        self._root = self._root or (managed[1] if managed else _text(state, "originalCwd"))


_NOTES: dict[str, Callable[[Transcript, Record], None]] = {
    "queue-operation": Transcript._note_queue,
    "ai-title": Transcript._note_title,
    "custom-title": Transcript._note_title,
    "summary": Transcript._note_summary,
    "worktree-state": Transcript._note_worktree,
}
_KNOWN = _BOOKKEEPING.union(_NOTES)


def _text(record: Record, field: str) -> str:
    value = record.get(field) or ""
    if not isinstance(value, str):
        raise TypeError(f"{field} is not text")
    return value


def _place(record: Record) -> dict[str, Any]:
    cwd = _text(record, "cwd")
    branch = _text(record, "gitBranch")
    if branch == "HEAD":  # Detached, or not a repository.
        branch = ""
    facts = {"cwd": cwd, "branch": branch, "harness_version": _text(record, "version")}
    if managed := _MANAGED_WORKTREE.match(cwd):
        return facts | {"root": managed[1], "worktree": True}
    return facts


def _message_facts(record: Record) -> dict[str, Any]:
    message = record["message"]
    if "content" not in message:
        raise KeyError("content")  # Before any TraceInfo, so that a look-alike format is not claimed.
    model = _text(message, "model")
    return {"model": model} if model and model != SYNTHETIC else {}


def _attachment_facts(record: Record) -> dict[str, Any]:
    attachment = record["attachment"]
    in_worktree = attachment.get("type") == "environment" and attachment["snapshot"].get("isWorktree")
    return {"worktree": True} if in_worktree else {}


_FACTS: dict[str, Callable[[Record], dict[str, Any]]] = {
    "user": _message_facts,
    "assistant": _message_facts,
    "attachment": _attachment_facts,
    "system": lambda record: {},
}
