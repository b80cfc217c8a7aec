"""One session file as a trace."""

import re
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from beacon_core import Event, Item, Record, TraceInfo, read_jsonl
from beacon_harness_pi.messages import message_items
from beacon_harness_pi.tree import abandoned_entries

_FILE_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+Z_([^/\\]+)\.jsonl(?:\.gz|\.zst)?\Z")
_NOTES = {"compaction": "The conversation was compacted.", "branch_summary": "Summary of a branch that was left:"}


def read_session(path: Path) -> Iterator[Item]:
    session = _Session(path)
    yield from read_jsonl(path, session.convert)
    if session.announced and session.left_out:
        yield Event(type="session", text=f"Messages left out because they are off the live branch: {session.left_out}")


def _id_in(path: str) -> str:
    named = _FILE_NAME.search(path)
    return named[1] if named else ""


class _Session:
    def __init__(self, path: Path) -> None:
        self.announced = False
        self.left_out = 0
        self._id = _id_in(path.name)
        """From the name only until the header is read, so that a damaged header does not lose the session."""
        self._abandoned = abandoned_entries(path)
        self._position = -1
        self._model = ""

    def convert(self, record: Record) -> Iterator[Item]:
        self._position += 1
        kind = record.get("type")
        if kind == "session":
            yield self._header(record)
        elif not self._id:
            return
        elif self._position in self._abandoned:
            self.left_out += kind == "message"
        elif kind == "message":
            yield from self._message(record)
        elif kind == "session_info":
            yield TraceInfo(session_id=self._id, title=record.get("name") or "")
        elif kind in _NOTES:
            yield _placed(Event(type="session", text=f"{_NOTES[kind]} {record.get('summary') or ''}"), record, 0)

    def _header(self, record: Record) -> TraceInfo:
        info = TraceInfo(
            session_id=record["id"],
            cwd=record["cwd"],
            started_at=record.get("timestamp") or "",
            forked_from=_id_in(record.get("parentSession") or ""),
        )
        self._id, self._model, self.announced = info.session_id, "", True
        return info

    def _message(self, record: Record) -> Iterator[Item]:
        message = record["message"]
        model = self._model or message.get("model") or ""
        if model != self._model or not self.announced:
            yield TraceInfo(session_id=self._id, model=model)
            self._model, self.announced = model, True
        for index, item in enumerate(message_items(message)):
            yield _placed(item, record, index) if isinstance(item, Event) else item


def _placed(event: Event, record: Record, index: int) -> Event:
    # A fork copies ids and times. An id alone, 8 hex digits, would collide between unrelated sessions.
    entry, moment = record.get("id"), record.get("timestamp") or ""
    return evolve(event, timestamp=moment, key=f"{entry}:{moment}:{index}" if entry and moment else "")
