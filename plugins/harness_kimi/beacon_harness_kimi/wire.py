"""One agent's `wire.jsonl` as a trace."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from beacon_core import (
    Event,
    Item,
    Record,
    Rewind,
    TraceInfo,
    content_text,
    json_text,
    place_events,
    read_jsonl,
    report_unknown,
    timestamp,
)
from beacon_harness_kimi.calls import Calls
from beacon_harness_kimi.layout import MAIN, agent_of, describe
from beacon_harness_kimi.messages import message_items, part_items, starts_turn

# These hold text that the `context.*` records have too, or that nobody typed.
_REPEATS = frozenset(("turn.steer", "prompt.steered", "agent.message.appended", "plugin.session_start"))


def read_wire(path: Path) -> Iterator[Item]:
    return read_jsonl(path, _Wire(path).convert)


class _Wire:
    def __init__(self, path: Path) -> None:
        self._agent = agent_of(path)
        self._calls = Calls()
        self._described = False
        self._has_model = False
        self._inherited = self._agent.name != MAIN
        """A forked subagent's log, and that of `/btw`, repeats the parent's messages before its first turn."""
        self._created = ""
        self._records = self._events = 0
        self._turns: list[int] = []
        """For each turn that stands, the number of events before it."""

    def convert(self, record: Record) -> Iterator[Item]:
        self._records += 1
        kind = record["type"]
        if kind not in _RECORDS:
            if kind not in _REPEATS:
                yield from report_unknown(record)
            return
        if not self._described:
            self._described = True
            yield from describe(self._agent)
        items = _RECORDS[kind](self, record)
        for item in place_events(items, time=record.get("time"), key=self._key(record)):
            self._events += isinstance(item, Event)
            yield item

    def _key(self, record: Record) -> str:
        """A fork copies lines unchanged. Migrated messages have no time, and only their place to tell them apart."""
        if "time" not in record:
            return f"{self._created}:{self._agent.name}:{self._records}" if self._created else ""
        body = record.get("event") or record.get("message") or {}
        identity = body.get("uuid") or body.get("id") or json_text(body.get("content"))
        return f"{record['time']}:{self._agent.name}:{record['type']}:{identity}"

    def metadata(self, record: Record) -> Iterator[Item]:
        self._created = timestamp(record["created_at"])
        yield TraceInfo(session_id=self._agent.id, started_at=self._created)

    def profile(self, record: Record) -> Iterator[Item]:
        folder = record.get("cwd") or record.get("environmentDisclosure", {}).get("cwd")
        yield TraceInfo(session_id=self._agent.id, cwd=folder or "")

    def request(self, record: Record) -> Iterator[Item]:
        if not self._has_model:
            self._has_model = True
            yield TraceInfo(session_id=self._agent.id, model=record.get("model") or "")

    def prompt(self, record: Record) -> Iterable[Item]:
        self._inherited = False
        return ()

    def message(self, record: Record) -> Iterator[Item]:
        if self._inherited:
            return
        if starts_turn(record["message"]):
            self._turns.append(self._events)
        yield from message_items(record["message"], self._calls)

    def loop_event(self, record: Record) -> Iterable[Item]:
        event, self._inherited = record["event"], False
        match event["type"]:
            case "content.part":
                return part_items(event["part"])
            case "tool.call":
                return self._calls.start(event["toolCallId"], event["name"], event.get("args"))
            case "tool.result":
                text, failed = content_text(event["result"]["output"]), bool(event["result"].get("isError"))
                return self._calls.finish(event["toolCallId"], text, failed)
        return report_unknown(event, "a loop event")

    def task_ended(self, record: Record) -> Iterable[Item]:
        return self._calls.end_task(record["info"], record.get("outputTail") or "")

    def cancel(self, record: Record) -> Iterator[Item]:
        if record.get("target") != "queued" and record.get("reason") != "aborted":
            yield Event(type="interruption")

    def turn_ended(self, record: Record) -> Iterator[Item]:
        if record["reason"] == "failed":
            yield Event(type="error", text=record.get("error", {}).get("message") or "The turn failed.")

    def undo(self, record: Record) -> Iterator[Item]:
        if record["count"] > 0 and (undone := self._turns[-record["count"] :]):
            del self._turns[-len(undone) :]
            yield Rewind(start=undone[0])

    def compaction(self, record: Record) -> Iterator[Item]:
        yield Event(type="session", text="The conversation was compacted.")

    def clear(self, record: Record) -> Iterator[Item]:
        yield Event(type="session", text="The conversation was cleared.")


_RECORDS: dict[str, Callable[[_Wire, Record], Iterable[Item]]] = {
    "metadata": _Wire.metadata,
    "profile.bind": _Wire.profile,
    "config.update": _Wire.profile,
    "llm.request": _Wire.request,
    "usage.record": _Wire.request,
    "turn.prompt": _Wire.prompt,
    "turn.cancel": _Wire.cancel,
    "turn.ended": _Wire.turn_ended,
    "task.terminated": _Wire.task_ended,
    "context.append_message": _Wire.message,
    "context.append_loop_event": _Wire.loop_event,
    "context.undo": _Wire.undo,
    "context.apply_compaction": _Wire.compaction,
    "context.clear": _Wire.clear,
}
