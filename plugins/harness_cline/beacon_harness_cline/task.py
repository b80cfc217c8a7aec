"""The older format, `tasks/<id>/api_conversation_history.json`: the messages as the model was sent them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from attrs import frozen

from beacon_core import (
    Event,
    Item,
    Record,
    Skipped,
    TraceInfo,
    content_text,
    guarded,
    parse_if_json,
    place_events,
    timestamp,
)
from beacon_harness_cline.calls import answer_events
from beacon_harness_cline.messages import blocks_of, other_block_items
from beacon_harness_cline.task_calls import REPLIES, split_reply, task_call_events, task_result

_HEADING = re.compile(r"\[\w+(?:\]| .*?\]) Result:[ \n]?", re.DOTALL)
# Typed words are in one of four tags. Files and output may hold those too, so what precedes the tag counts.
_TYPED = r"<(task|feedback|answer|user_message)>\n(.*?)\n</\1>"
_OPENS_TYPED = re.compile(_TYPED, re.DOTALL)
_LEADS = (
    "provided the following feedback:",
    "attempt completion again.",
    "for task continuation:",
    "<response> parameter):",
    "</explicit_instructions>",
)
_INTRODUCES_TYPED = re.compile(rf"(?:{'|'.join(map(re.escape, _LEADS))})\s*{_TYPED}", re.DOTALL)
_MENTION = re.compile(r"'([^'\n]+)' \(see below for (?:file|folder) content\)")
_FOLDER = re.compile(r"^# Current Working Directory \((.+)\) Files$", re.MULTILINE)
_REMOTE = re.compile(r'^ +"origin: ([^"]+)",?$', re.MULTILINE)
_THOUGHT = re.compile(r"<thinking>(.*?)(?:</thinking>|\Z)", re.DOTALL)


@frozen(kw_only=True)
class _Call:
    id: str
    name: str
    arguments: Record


def read_task(path: Path, messages: list[Any]) -> Iterator[Item]:
    if messages and not any(isinstance(each, dict) and "role" in each for each in messages):
        return
    stem = path.name.partition(".")[0]
    task = path.parent.name if stem == "api_conversation_history" else stem
    # The id is the time at which it began, and the only one in tasks whose messages have no `ts`.
    yield TraceInfo(session_id=task, started_at=timestamp(int(task)) if task.isdecimal() else "")
    yield from task_items(task, messages)


def task_items(task: str, messages: Iterable[Record]) -> Iterator[Item]:
    reader = _Task(task)
    for message in messages:
        yield from guarded(reader.convert, message, what="a message")


class _Task:
    def __init__(self, task: str) -> None:
        self._id = task
        self._count = 0
        self._waiting: list[_Call] = []

    def convert(self, message: Record) -> Iterable[Item]:
        readers = {"user": self._user, "assistant": self._assistant}
        if message["role"] not in readers:
            return [Skipped(reason="a message has an unknown role")]
        return place_events(readers[message["role"]](message), time=message.get("ts"))

    def _assistant(self, message: Record) -> Iterator[Item]:
        self._waiting.clear()
        if model := (message.get("modelInfo") or {}).get("modelId"):
            yield TraceInfo(session_id=self._id, model=model)
        for block in blocks_of(message):
            if block["type"] == "tool_use":
                yield from self._start(block["id"], block["name"], block["input"])
            elif block["type"] == "text":
                for piece in split_reply(block["text"]):
                    yield from _prose(piece) if isinstance(piece, str) else self._start("", *piece)
            else:
                yield from other_block_items(block)

    def _start(self, call_id: str, name: str, arguments: Record) -> Iterator[Item]:
        self._count += 1
        call = _Call(id=call_id or f"call {self._count}", name=name, arguments=arguments)
        self._waiting.append(call)
        return task_call_events(call.id, name, arguments)

    def _user(self, message: Record) -> Iterator[Item]:
        heading = ""
        for block in blocks_of(message):
            if block["type"] == "tool_result":
                yield from self._finish(block["tool_use_id"], _result_text(block.get("content")))
            elif block["type"] != "text":
                yield from other_block_items(block)
            elif _HEADING.fullmatch(block["text"]):
                heading = block["text"]  # Older versions put the result in the next block.
            else:
                yield from self._text(heading + block["text"])
                heading = ""

    def _text(self, text: str) -> Iterator[Item]:
        if _HEADING.match(text):
            yield from self._finish("", text)
        elif text.startswith("<environment_details>"):
            folder, remote = _FOLDER.search(text), _REMOTE.search(text)
            yield TraceInfo(
                session_id=self._id, cwd=folder[1] if folder else "", remote_url=remote[1] if remote else ""
            )
        elif typed := _typed(text):
            yield Event(type="user_message", text=typed)

    def _finish(self, call_id: str, text: str) -> Iterator[Item]:
        """Calls that were written as XML have no ids, and are answered in order."""
        call = next((each for each in self._waiting if call_id in ("", each.id)), None)
        if call is None:
            return
        self._waiting.remove(call)
        if heading := _HEADING.match(text):
            text = text[heading.end() :]
        result = task_result(call.id, call.name, text)
        yield result
        # The person may also type while refusing a call, or while a command is still running.
        if (call.name in REPLIES or result.status in ("denied", "unknown")) and (typed := _typed(text)):
            yield from answer_events(typed, call.arguments)


def _prose(text: str) -> Iterator[Item]:
    text, interrupted, _ = text.partition("[Response interrupted by user")
    for position, piece in enumerate(_THOUGHT.split(text)):
        if piece.strip():
            yield Event(type="agent_reasoning" if position % 2 else "agent_message", text=piece)
    if interrupted:
        yield Event(type="interruption")


def _typed(text: str) -> str:
    """Cline rewrites each `@path` in a prompt, and appends the file."""
    found = _OPENS_TYPED.match(text) or _INTRODUCES_TYPED.search(text)
    return _MENTION.sub(r"@\1", found[2]) if found else ""


def _result_text(content: Any) -> str:
    """Resuming a task in the newer format turns a list of blocks into its JSON."""
    blocks = parse_if_json(content)
    return content_text(blocks if isinstance(blocks, list) else content)
