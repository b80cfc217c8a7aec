"""The records of one agent, the main one or a subagent, as events."""

from collections.abc import Iterator
from typing import Any

from beacon_core import Event, EventType, Item, Record, Result, content_text, report_unknown
from beacon_harness_claude import results
from beacon_harness_claude.background import Background
from beacon_harness_claude.calls import call_event
from beacon_harness_claude.markup import inside, without_context
from beacon_harness_claude.prompt_queue import PromptQueue
from beacon_harness_claude.prompts import classify, person_event

SYNTHETIC = "<synthetic>"
"""The `model` of a reply that the program wrote itself."""

_REPLIES: dict[str, EventType] = {"text": "agent_message", "thinking": "agent_reasoning"}
# Agents that the program starts for its own ends name their purpose in their id.
_INTERNAL_AGENTS = ("agent-acompact-", "agent-aprompt_suggestion-")
# A `/btw` question and a forked subagent start from a copy of their parent's records, uuids and all.
_SIDE_QUESTION = "agent-aside_question-"
_FORK_NOTICE = "<fork-boilerplate>"
# The ways in that have no person at them.
_UNATTENDED = ("sdk-py", "mcp", "claude-code-github-action")
# Tools that the API runs itself, such as web search, and their `*_tool_result` blocks are left out.
_SERVER_BLOCKS = ("server_tool_use", "_tool_result")


class Conversation:
    def __init__(self, session_id: str, parent_id: str = "", *, subagent: bool = False) -> None:
        self.session_id = session_id
        self.parent_id = parent_id
        self.subagent = subagent
        self.junk = session_id.startswith(_INTERNAL_AGENTS)
        self.copies_parent = session_id.startswith(_SIDE_QUESTION)
        self.prompts = 0
        """How many turns have been opened. Words typed into a running turn open none."""
        self.facts: dict[str, Any] = {}
        """The `TraceInfo` fields that have been yielded."""
        self.queue = PromptQueue()
        self._background = Background()
        self._commands: set[str] = set()
        self._paths: set[str] = set()
        self._user_command = ""
        self._prompted = False
        self._last_prompt: Event | None = None

    def assistant(self, record: Record) -> Iterator[Item]:
        if self.queue.delivered:
            yield from self.queue.flush()
        message = record["message"]
        if record.get("isApiErrorMessage"):
            yield _said("error", content_text(message["content"]), record, 0)
            return
        if message.get("model") == SYNTHETIC:
            return
        for index, block in enumerate(_blocks(message["content"])):
            kind = block["type"]
            if kind == "tool_use":
                event = call_event(
                    block,
                    timestamp=record.get("timestamp") or "",
                    key=_key(record, index),
                    cwd=self._moved_to(record),
                    known_paths=self._paths,
                )
                if event.type == "command":
                    self._commands.add(event.call_id)
                self._background.watch(block)
                yield event
            elif kind in _REPLIES:
                if text := block[kind]:
                    yield _said(_REPLIES[kind], text, record, index)
            elif not kind.endswith(_SERVER_BLOCKS):
                yield from report_unknown(block, "a block")

    def user(self, record: Record) -> Iterator[Item]:
        texts: list[tuple[int, str]] = []
        has_result = False
        for index, block in enumerate(_blocks(record["message"]["content"])):
            if block["type"] == "tool_result":
                has_result = True
                yield from self._tool_result(block, record, index)
            elif block["type"] == "text":
                # Beside a result, this is a note that the person added when approving the call (2.1.19).
                texts.append((index, block["text"]))
            else:
                yield from report_unknown(block, "a block")
        if texts and not record.get("isCompactSummary"):
            for item in self._texts(texts, record, marks=record):
                self.prompts += not has_result and item is self._last_prompt
                yield item

    def attachment(self, record: Record) -> Iterator[Item]:
        attachment = record["attachment"]
        if attachment.get("type") == "queued_command":
            yield from self._texts([(0, content_text(attachment["prompt"]))], record, marks=attachment)

    def system(self, record: Record) -> Iterator[Item]:
        subtype = record.get("subtype")
        if subtype == "compact_boundary":
            yield _said("session", record.get("content") or "Conversation compacted", record, 0)
        elif subtype == "local_command":
            text = record["content"]
            if text.startswith("<command-") and (meaning := classify(text)):
                yield _said("session", meaning[1], record, 0)

    def _tool_result(self, block: Record, record: Record, index: int) -> Iterator[Item]:
        call_id = block["tool_use_id"]
        shell = call_id in self._commands
        self._commands.discard(call_id)
        details = record.get("toolUseResult")
        if not isinstance(details, dict):
            details = {}
        text = results.output_of(block)
        if block.get("is_error"):
            yield results.failure(call_id, text, record, shell=shell)
            if words := results.rejection_words(text):
                yield _typed(words, record, index)
        elif not shell:
            yield Result(call_id=call_id, status="ok", output=text)
            if "answers" in details and "questions" in details:
                yield _said("user_message", "\n".join(results.typed_answers(details)), record, index)
        elif not self._background.start(call_id, text, details):
            yield results.command_success(call_id, text, details)
        if job := self._background.answer(block):
            yield job

    def _texts(self, texts: list[tuple[int, str]], record: Record, marks: Record) -> Iterator[Item]:
        """`marks` is the object whose fields say where the text came from."""
        origin = (marks.get("origin") or {}).get("kind")
        injected = (
            marks.get("isMeta")
            or marks.get("promptSource") == "system"
            or marks.get("commandMode", "prompt") != "prompt"
        )
        from_agent = origin not in (None, "human")
        typed = origin == "human" or marks.get("promptSource") in ("typed", "queued")
        prompt: dict[int, str] = {}
        for index, text in texts:
            text = text.lstrip()
            self.copies_parent |= self.subagent and text.startswith(_FORK_NOTICE)
            if not typed and "<task-notification>" in text and _is_notification(text):
                yield from self._background.notify(text)
            if text.startswith(("<bash-input>", "<bash-stdout>", "<bash-stderr>")):
                yield from self._shell_escape(text, record, index)
            elif not injected and (meaning := classify(text, typed=typed, plan="planContent" in marks)):
                if meaning[0] == "user_message":
                    prompt[index] = meaning[1]
                else:
                    yield from self.queue.flush()
                    yield _said(*meaning, record, index)
        if prompt and (self.subagent or not from_agent):
            text, index = "\n".join(prompt.values()), min(prompt)
            is_task = origin != "human" and (self.subagent or self._is_from_a_program(text, record, marks))
            yield from self._prompt(_said("task", text, record, index) if is_task else _typed(text, record, index))

    def _is_from_a_program(self, text: str, record: Record, marks: Record) -> bool:
        if marks.get("scheduledTaskId") or marks.get("turnOrigin") == "scheduled":
            return True
        entrypoint = record.get("entrypoint")
        # Until `entrypoint` came (after 2.1.75), only the queue shows `-p`: at a terminal, no first prompt waits in it.
        if entrypoint == "sdk-cli" or (not entrypoint and self.queue.was_used and not self._prompted):
            # A person types a line or two after `claude -p`, and a script fills in a template.
            return "\n\n" in text.strip()
        # The TypeScript SDK serves scripts, which mostly send one prompt, and editors, where a person goes on typing.
        return entrypoint in _UNATTENDED or (entrypoint == "sdk-ts" and not self._prompted)

    def _prompt(self, event: Event) -> Iterator[Event]:
        # 2.0.30 starts agents with this prompt, only to fill the prompt cache.
        if self.subagent and not self._prompted and event.text == "Warmup":
            self.junk = True
            return
        self._prompted = True
        self._last_prompt = event if event.type != "session" else None
        self.queue.recorded(event.text)
        yield from self.queue.flush()
        yield event

    def _shell_escape(self, text: str, record: Record, index: int) -> Iterator[Item]:
        if text.startswith("<bash-input>"):
            key = _key(record, index)
            self._user_command = key or "bash-input"
            yield Event(
                type="command",
                timestamp=record.get("timestamp") or "",
                key=key,
                call_id=self._user_command,
                command=inside(text, "bash-input").strip(),
                cwd=self._moved_to(record),
                by_user=True,
            )
        if self._user_command and ("<bash-stdout>" in text or "<bash-stderr>" in text):
            yield results.user_command_result(self._user_command, text)
            self._user_command = ""

    def _moved_to(self, record: Record) -> str:
        cwd: str = record.get("cwd") or ""
        return "" if cwd == self.facts.get("cwd") else cwd


def _blocks(content: str | list[Record]) -> list[Record]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if not isinstance(content, list):
        raise TypeError("content is neither text nor a list")
    return content


def _is_notification(text: str) -> bool:
    """Some versions add a line after the element."""
    return text.startswith("<task-notification>") or not without_context(text)


def _typed(text: str, record: Record, index: int) -> Event:
    return person_event(text, record.get("timestamp") or "", _key(record, index))


def _key(record: Record, index: int) -> str:
    """Forks copy records with their uuid. A record may hold several blocks, each its own event."""
    uuid = record.get("uuid")
    return f"{uuid}:{index}" if uuid else ""


def _said(kind: EventType, text: str, record: Record, index: int) -> Event:
    return Event(type=kind, text=text, timestamp=record.get("timestamp") or "", key=_key(record, index))
