"""Prompts, replies and reasoning, each counted once.

Codex stores a message as the model sees it (a response item) and as the person sees it (an event, or in
0.177 a completed item). The person's view is the better one, but the oldest rollouts lack it.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from beacon_core import (
    Event,
    EventType,
    Item,
    Record,
    Skipped,
    TraceInfo,
    as_typed,
    content_text,
    prompt_event,
    report_unknown,
    shell_name,
    stable_hash,
)
from beacon_harness_codex.outcomes import command_outcome
from beacon_harness_codex.prompts import is_plan, slash_command, typed_block, typed_text
from beacon_harness_codex.thread import Thread
from beacon_harness_codex.turns import Turns

MODEL_VIEW = "response_item"
_MAX_UNCONFIRMED = 16
_CWD = re.compile(r"<cwd>((?:(?!<cwd>).)+)</cwd>|Current working directory: (.+)")
_SHELL = re.compile(r"<shell>([^<]+)</shell>")
_USER_SHELL = re.compile(r"<user_shell_command>\s*<command>(?>(.*?)</command>\s*<result>\n?)(.*)</result>", re.DOTALL)
_CIPHERTEXT = re.compile(r"[\w+/=-]{60,}")


class Twins:
    """Recognises a text that was just seen in another kind of record."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, set[str]]] = deque(maxlen=16)

    def is_new(self, view: str, text: str) -> bool:
        digest = stable_hash(text.strip())
        for seen, views in self._recent:
            if seen == digest and view not in views:
                views.add(view)
                return False
        self._recent.append((digest, {view}))
        return True

    def __contains__(self, text: str) -> bool:
        digest = stable_hash(text.strip())
        return any(seen == digest for seen, _ in self._recent)

    def clear(self) -> None:
        self._recent.clear()


class Voice:
    """The agent's replies, or its reasoning."""

    def __init__(self, kind: EventType) -> None:
        self.twins = Twins()
        self._kind = kind
        self._has_events = False

    def say(self, view: str, blocks: Iterable[object]) -> Iterator[Item]:
        # The model's view also has citation markup and compaction summaries, so it is only a fallback.
        if view != MODEL_VIEW:
            self._has_events = True
        elif self._has_events:
            return
        for block in blocks:
            if not (text := content_text([block])):
                yield from _unread(block)
            elif self.twins.is_new(view, text):
                yield Event(type=self._kind, text=text)


class Conversation:
    def __init__(self, thread: Thread) -> None:
        self.replies = Voice("agent_message")
        self.reasoning = Voice("agent_reasoning")
        self.user_commands = Twins()
        self.turns = Turns()
        self._thread = thread
        self._prompts = Twins()
        self._unconfirmed: list[Event] = []
        self._reviewing = False

    def begin_turn(self) -> None:
        self._prompts.clear()
        self.user_commands.clear()

    def settle(self) -> Iterable[Event]:
        """The agent has moved on, so prompts that no event repeated stand as they are."""
        waiting, self._unconfirmed = self._unconfirmed, []
        self._prompts.clear()
        return map(self._opening_turn, waiting) if waiting else ()

    def prompt(self, view: str, text: str) -> Iterator[Event]:
        if not text.strip() and self._prompts.is_new(view, ""):
            self.turns.begin()  # An image alone gives no event, but a rollback counts it.
        if not (text := typed_text(text)):
            return
        # A review's own prompt is stored as the person's, twice, but never as a response item (0.144).
        if self._reviewing and not self._unconfirmed:
            return
        self._unconfirmed.clear()
        self._reviewing = False
        if self._prompts.is_new(view, text):
            yield self._opening_turn(self._prompt_event(text))

    def prompt_item(self, item: Record) -> Iterator[Item]:
        text = content_text(item["content"])
        for block in item["content"] if not text else ():
            yield from _unread(block)
        yield from self.prompt("item", text)

    def sent_as_user(self, message: Record, moment: str) -> Iterator[Item]:
        content = message["content"]
        labels = message.get("internal_chat_message_metadata_passthrough") or {}
        kinds = labels.get("content_item_kinds")
        typed = []
        for block in content if isinstance(content, list) else [content]:
            text = content_text([block])
            if not text:
                yield from _unread(block)
            elif text.startswith("<user_shell_command>"):
                yield from self._user_command(text)
            elif text.startswith("<environment_context>"):
                yield from self._environment(text)
            elif not kinds or "user.text" in kinds:
                typed.append(typed_block(text))
        if (text := content_text(typed)) and text not in self._prompts:
            self._unconfirmed.append(self._prompt_event(text, moment))
            if len(self._unconfirmed) > _MAX_UNCONFIRMED:
                yield self._opening_turn(self._unconfirmed.pop(0))

    def from_agent(self, message: Record) -> Iterator[Event]:
        """A message between agents (0.145): a few header lines, then a payload that may be encrypted."""
        header, _, payload = content_text(message["content"]).partition("Payload:\n")
        if not header.startswith("Message Type: NEW_TASK"):
            yield Event(type="session", text=f"Message from {message.get('author', 'an agent')}: {payload}")
            return
        self.turns.begin()
        sealed = (block.get("encrypted_content") or "" for block in message["content"])
        payload += "".join(text for text in sealed if not _CIPHERTEXT.fullmatch(text))
        yield Event(type="task", text=payload.strip() or f"Encrypted task for {message.get('recipient', 'it')}")

    def begin_review(self, review: Record) -> Iterator[Event]:
        self._reviewing = True
        yield Event(type="session", text=f"/review {review.get('user_facing_hint') or ''}")

    def end_review(self, _: Record) -> tuple[()]:
        self._reviewing = False
        return ()

    def _environment(self, text: str) -> Iterator[TraceInfo]:
        if cwd := _CWD.search(text):
            yield TraceInfo(session_id=self._thread.id, cwd=(cwd[1] or cwd[2]).strip())
        if shell := _SHELL.search(text):
            self._thread.shell = shell_name(shell[1])

    def _opening_turn(self, prompt: Event) -> Event:
        self.turns.begin()
        return prompt

    def _prompt_event(self, text: str, moment: str = "") -> Event:
        # What the agent says next is new, even in the words of an earlier reply.
        self.replies.twins.clear()
        self.reasoning.twins.clear()
        if command := slash_command(text):
            return Event(type="session", text=command, timestamp=moment)
        # A person types a line or two after `codex exec`, and a script fills in a template.
        is_scripted = self._thread.is_exec and "\n\n" in text.strip()
        if self._thread.is_subagent or self._thread.is_unattended or is_scripted or is_plan(text):
            return Event(type="task", text=text, timestamp=moment)
        return prompt_event(as_typed(text, self._thread.templates), timestamp=moment)

    def _user_command(self, text: str) -> Iterator[Event]:
        if (match := _USER_SHELL.match(text)) and self.user_commands.is_new(MODEL_VIEW, match[1]):
            outcome = command_outcome(match[2].removesuffix("\n"))
            yield outcome.onto(Event(type="command", command=match[1].strip(), shell=self._thread.shell, by_user=True))


def _unread(block: object) -> list[Skipped]:
    """For a block that gave no text. An image has none, and a reply may be empty."""
    return report_unknown(block, "a block") if isinstance(block, dict) and block.get("text") != "" else []
