"""Streams one rollout. Each record is read by its own shape, since a resume can change the format."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from beacon_core import Event, Item, Lines, Record, Resumable, Skipped, guarded, report_unknown
from beacon_harness_codex import imports
from beacon_harness_codex.calls import Calls
from beacon_harness_codex.conversation import MODEL_VIEW, Conversation
from beacon_harness_codex.thread import Thread

_Handler: TypeAlias = Callable[[Record], Iterable[Item]]
_TABLES = ("_records", "_response_items", "_events", "_items")
_BARE_METADATA = frozenset(("id", "timestamp", "instructions", "git", "cwd", "model"))
_MODEL_ACTIONS = frozenset(
    ("reasoning", "function_call", "custom_tool_call", "local_shell_call", "web_search_call", "agent_message")
)
# Passed over: they repeat other records, or serve the model alone.
_REPEATS = (
    "token_count", "web_search_end", "view_image_tool_call", "dynamic_tool_call_request", "raw_response_item",
    "agent_reasoning_raw_content", "agent_message_delta", "tool_search_call", "image_generation_call",
    "additional_tools", "CollabAgentToolCall", "DynamicToolCall", "HookPrompt",
)  # fmt: skip


class Rollout(Resumable):
    def __init__(self, path: Path) -> None:
        self._path = str(path)
        self._thread = Thread(path)
        self._talk = Conversation(self._thread)
        self._calls = Calls(self._thread, self._talk.user_commands)
        self._has_imports = False
        self._make_tables()

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _TABLES}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._make_tables()

    def _make_tables(self) -> None:
        thread, talk, calls = self._thread, self._talk, self._calls
        self._records: dict[object, _Handler] = {
            "session_meta": thread.describe,
            "turn_context": self._turn_context,
            "response_item": self._response_item,
            "event_msg": self._event,
            "compacted": lambda _: [Event(type="session", text="Context compacted")],
        }
        self._response_items: dict[object, _Handler] = {
            "message": self._message,
            "agent_message": talk.from_agent,
            "reasoning": lambda item: talk.reasoning.say(MODEL_VIEW, item.get("summary") or ()),
            "function_call": calls.function_call,
            "custom_tool_call": calls.custom_call,
            "local_shell_call": calls.local_shell_call,
            "web_search_call": calls.web_search,
            "function_call_output": calls.output,
            "custom_tool_call_output": calls.output,
        }
        self._events: dict[object, _Handler] = {
            "item_completed": self._item,
            "user_message": lambda event: talk.prompt("event", event["message"]),
            "agent_message": lambda event: self._reply("event", [event["message"]]),
            "agent_reasoning": lambda event: self._after_pending(talk.reasoning.say("event", [event["text"]])),
            "exec_command_end": calls.command_report,
            "patch_apply_end": calls.patch_report,
            "mcp_tool_call_end": calls.mcp_report,
            "task_started": self._turn_started,
            "task_complete": lambda _: self._after_pending(()),
            "turn_aborted": self._turn_aborted,
            "entered_review_mode": talk.begin_review,
            "exited_review_mode": talk.end_review,
            "thread_rolled_back": self._rolled_back,
            "error": lambda event: self._after_pending([Event(type="error", text=event["message"])]),
        }
        self._items: dict[object, _Handler] = {
            "UserMessage": talk.prompt_item,
            "AgentMessage": lambda item: self._reply("item", item["content"]),
            "Plan": lambda item: self._reply("item", [item["text"]]),
            "Reasoning": lambda item: self._after_pending(talk.reasoning.say("item", item["summary_text"])),
            "FileChange": calls.patch_report,
            "McpToolCall": calls.mcp_report,
            "EnteredReviewMode": talk.begin_review,
            "ExitedReviewMode": talk.end_review,
        }
        for handlers in (self._response_items, self._events, self._items):
            handlers.update(dict.fromkeys(_REPEATS, lambda _: ()))

    def read(self, lines: Lines) -> Iterator[Item]:
        return self._stamped(lines(self._convert))

    def finish(self) -> Iterator[Item]:
        yield from self._stamped(self._after_pending(self._calls.ledger.close()))
        if self._has_imports and self._thread.id:
            yield from imports.original_of(Path(self._path), self._thread.id)

    def _stamped(self, items: Iterable[Item]) -> Iterator[Item]:
        thread, turns = self._thread, self._talk.turns
        for item in items:
            if isinstance(item, Event):
                turns.events += 1
                self._has_imports = self._has_imports or thread.imported
                yield item if item.key else thread.stamp(item)
                continue
            if not thread.id and isinstance(item, Skipped):
                thread.lost_start = True
            yield item

    def _convert(self, record: Record) -> Iterable[Item]:
        kind, thread = record.get("type"), self._thread
        if "payload" not in record:
            return self._bare(record)
        if (handler := self._records.get(kind)) is None:
            return report_unknown(record) if thread.id else ()
        if (ordinal := record.get("ordinal")) is not None:
            self._calls.scripts.commands_are_reported = True
            if thread.first_ordinal and ordinal < thread.first_ordinal:
                return ()
        if isinstance(moment := record.get("timestamp"), str):
            thread.moment = moment
        payload = record["payload"]
        if not isinstance(payload, dict):
            raise TypeError("a payload must be an object")
        if thread.id and payload.get("type") == "token_count":  # A quarter of all records.
            return ()
        if thread.in_copied_turn and kind != "turn_context" and payload.get("type") != "task_started":
            return ()
        if thread.id or kind == "session_meta":
            return handler(payload)
        return self._unnamed(handler, payload)

    def _unnamed(self, handler: _Handler, payload: Record) -> Iterator[Item]:
        yield self._thread.assume()
        yield from handler(payload)

    def _bare(self, record: Record) -> Iterable[Item]:
        """Until September 2025 there was no envelope: one line of metadata, then response items."""
        if self._thread.id:
            if record.get("type") in self._records:
                raise KeyError("payload")
            return self._response_item(record)
        if {"id", "timestamp"} <= record.keys() <= _BARE_METADATA:
            return self._thread.describe(record)
        return ()

    def _response_item(self, item: Record) -> Iterable[Item]:
        if (handler := self._response_items.get(kind := item.get("type"))) is None:
            return report_unknown(item)
        if kind in _MODEL_ACTIONS:
            return self._act(handler, item)
        return handler(item)

    def _event(self, event: Record) -> Iterable[Item]:
        handler = self._events.get(event.get("type"))
        return handler(event) if handler else report_unknown(event)

    def _item(self, event: Record) -> Iterable[Item]:
        item = event["item"]
        if item["type"] == "CommandExecution":
            return self._calls.command_report(item, event.get("started_at_ms"))
        handler = self._items.get(item["type"])
        return handler(item) if handler else report_unknown(item)

    def _act(self, handler: _Handler, item: Record) -> Iterator[Item]:
        yield from self._after_pending(())
        yield from handler(item)

    def _after_pending(self, items: Iterable[Item]) -> Iterator[Item]:
        """Put first whatever was held back in case a better record of it followed."""
        yield from self._calls.scripts.release()
        yield from self._talk.settle()
        yield from items

    def _message(self, message: Record) -> Iterable[Item]:
        if message["role"] == "user":
            return self._talk.sent_as_user(message, self._thread.moment)
        if message["role"] == "assistant":
            content = message["content"]
            return self._reply(MODEL_VIEW, content if isinstance(content, list) else [content])
        if message["role"] not in ("developer", "system"):
            raise ValueError("its role is unknown")
        return ()

    def _reply(self, view: str, blocks: list[object]) -> Iterator[Item]:
        return self._after_pending(self._talk.replies.say(view, blocks))

    def _turn_started(self, event: Record) -> Iterator[Item]:
        yield from self._after_pending(())
        self._thread.enter_turn(event.get("turn_id"))
        self._talk.begin_turn()
        self._calls.ledger.begin_turn()

    def _turn_context(self, context: Record) -> Iterable[Item]:
        self._thread.enter_turn(context.get("turn_id"))
        return () if self._thread.in_copied_turn else self._thread.context(context)

    def _rolled_back(self, event: Record) -> Iterator[Item]:
        yield from self._after_pending(())
        yield from guarded(self._talk.turns.roll_back, event.get("num_turns"), what="a rollback")
        yield Event(type="session", text="Earlier turns were rolled back")

    def _turn_aborted(self, event: Record) -> Iterator[Item]:
        yield from self._after_pending(self._calls.ledger.interrupt())
        # The other reasons, `replaced` and `review_ended`, are Codex's own doing.
        if event.get("reason", "interrupted") == "interrupted":
            yield Event(type="interruption")
