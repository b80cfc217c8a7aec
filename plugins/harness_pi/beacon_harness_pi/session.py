"""One session file as a trace."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from attrs import evolve

from beacon_core import Event, Item, Record, TraceInfo, as_typed, read_jsonl, read_templates, report_unknown
from beacon_harness_pi.messages import message_items
from beacon_harness_pi.tree import Tree

_FILE_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+Z_([^/\\]+)\.jsonl(?:\.gz|\.zst)?\Z")
_RUN_NAME = re.compile(r"subagent-.+-[0-9a-f]{8}(?:-\d+)?")
_NOTES = {"compaction": "The conversation was compacted.", "branch_summary": "Summary of a branch that was left:"}
# What extensions store or send, and edits of the model's context.
_NOT_CONVERSATION = frozenset(("custom", "custom_message", "context_edit"))


def read_session(path: Path) -> Iterator[Item]:
    session = _Session(path)
    yield from read_jsonl(path, session.convert)
    yield from session.tree.rewinds()


def _id_in(path: str) -> str:
    named = _FILE_NAME.search(path)
    return named[1] if named else ""


class _Session:
    def __init__(self, path: Path) -> None:
        self.tree = Tree()
        self._announced = False
        self._id = _id_in(path.name)
        """From the name only until the header is read, so that a damaged header does not lose the session."""
        self._model = self._cwd = ""
        self._path = path.absolute()
        # The subagent extension keeps its runs in a folder that is named as their parent's file is.
        self._parent = next(filter(None, (_id_in(f"{each.name}.jsonl") for each in self._path.parents)), "")
        self._is_subagent = bool(self._parent)

    def convert(self, record: Record) -> Iterator[Item]:
        kind = record.get("type")
        if kind == "session":
            yield from self.tree.rewinds()
            self.tree = Tree()
            yield self._header(record)
        elif not self._id or not self.tree.add(record):
            return
        elif kind == "message":
            yield from self._message(record)
        elif kind == "session_info":
            yield (info := TraceInfo(session_id=self._id, title=record.get("name") or ""))
            self._is_subagent |= bool(_RUN_NAME.fullmatch(info.title))
        elif kind in _NOTES:
            yield self._placed(Event(type="session", text=f"{_NOTES[kind]} {record.get('summary') or ''}"), record, 0)
        elif kind not in _NOT_CONVERSATION:
            yield from report_unknown(record)

    def _header(self, record: Record) -> TraceInfo:
        info = TraceInfo(
            session_id=record["id"],
            cwd=record["cwd"],
            started_at=record.get("timestamp") or "",
            forked_from=_id_in(record.get("parentSession") or ""),
            parent_id=self._parent,
        )
        self._cwd = info.cwd
        self._id, self._model, self._announced = info.session_id, "", True
        return info

    def _message(self, record: Record) -> Iterator[Item]:
        message = record["message"]
        model = self._model or message.get("model") or ""
        if model != self._model or not self._announced:
            yield TraceInfo(session_id=self._id, model=model)
            self._model, self._announced = model, True
        for index, item in enumerate(message_items(message)):
            yield self._placed(item, record, index) if isinstance(item, Event) else item

    @cached_property
    def _templates(self) -> dict[str, str]:
        own = [each.parent / "prompts" for each in self._path.parents if each.name == "sessions"][:1]
        return read_templates([*own, Path(self._cwd, ".pi", "prompts")])

    def _placed(self, event: Event, record: Record, index: int) -> Event:
        if event.type == "user_message" and self._is_subagent:
            event = evolve(event, type="task")
        elif event.type == "user_message":
            event = evolve(event, text=as_typed(event.text, self._templates))
        # A fork copies ids and times. An id alone, 8 hex digits, would collide between unrelated sessions.
        entry, moment = record.get("id"), record.get("timestamp") or ""
        event = evolve(event, timestamp=moment, key=f"{entry}:{moment}:{index}" if entry and moment else "")
        self.tree.events += 1
        return event
