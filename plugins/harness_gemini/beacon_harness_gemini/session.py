"""One session file: a JSON document (0.36), or a JSONL log of updates to such a document (0.72)."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from beacon_core import (
    BeaconError,
    Item,
    Record,
    Skipped,
    TraceInfo,
    guarded,
    open_source,
    read_json,
    read_jsonl,
    report_unknown,
)
from beacon_harness_gemini.layout import launch_folder
from beacon_harness_gemini.messages import TYPES, read_message
from beacon_harness_gemini.timeline import Timeline


def read_session(path: Path) -> Iterator[Item]:
    session = _Session(path)
    if _is_indented(path):
        try:
            document = read_json(path)
        except BeaconError as error:
            yield Skipped(reason=str(error))
            return
        if isinstance(document, dict):
            yield from guarded(session.apply, document)
    else:
        yield from read_jsonl(path, session.apply)
    yield from session.finish()


def _is_indented(path: Path) -> bool:
    """Whether this is a document spread over lines. One on a single line reads as a log of one record."""
    try:
        with open_source(path) as stream:
            return stream.read(256).lstrip().partition(b"\n")[0].strip() in (b"{", b"[")
    except (EOFError, zlib.error):
        return False  # The line reader reports the damage.


class _Session:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._timeline = Timeline()
        self._info: TraceInfo | None = None
        self._nested = self._path.parent.parent.name == "chats"
        self._subagent = False
        self._model = self._title = self._shell = ""
        self._is_log = self._has_reply = False

    def apply(self, record: Record) -> Iterator[Item]:
        """Take in a record. Later ones revise it, so only what is wrong with it is yielded now."""
        if "$set" in record:
            update = record["$set"]
            self._is_log = True
            self._note_summary(update)
            if "messages" in update:
                yield from self._replace(update["messages"])
        elif "$patch" in record:
            # Its `updates` restate, for the model, what the messages already hold.
            if record["$patch"].get("removeIds"):
                self._timeline.end_compression()
        elif "$rewindTo" in record:
            self._timeline.rewind(record["$rewindTo"])
        elif "sessionId" in record and "projectHash" in record:
            self._header(record)
            for number, message in enumerate(_listed(record.get("messages", [])), 1):
                yield from guarded(self._message, message, what=f"message {number}")
        elif "id" in record or record.get("type") == "gemini":
            yield from self._message(record)
        elif self._info:
            yield from report_unknown(record)

    def finish(self) -> Iterator[Item]:
        info = self._info
        if info is None:
            if not self._has_reply:
                return
            yield Skipped(reason="the session's header is missing, so its id is taken from the file's name")
            info = TraceInfo(session_id=self._path.name.partition(".json")[0], cwd=launch_folder(self._path, "", []))
        # Resuming a document continues it in a log and leaves the document behind.
        yield evolve(info, model=self._model, title=self._title, priority=int(self._is_log and bool(self._info)))
        yield from self._timeline.items()

    def _header(self, header: Record) -> None:
        if self._info:
            if header["sessionId"] != self._info.session_id:
                raise ValueError("a second session in one file")
            return
        self._subagent = header.get("kind") == "subagent"
        self._is_log = "messages" not in header
        self._note_summary(header)
        self._info = TraceInfo(
            session_id=header["sessionId"],
            started_at=header.get("startTime") or "",
            cwd=launch_folder(self._path, header["projectHash"], header.get("directories") or []),
            parent_id=self._path.parent.name if self._subagent and self._nested else "",
        )
        # On Windows every command goes to PowerShell (0.72).
        self._shell = "powershell" if self._info.cwd[1:2] == ":" or self._info.cwd.startswith("\\\\") else ""

    def _note_summary(self, fields: Record) -> None:
        if isinstance(summary := fields.get("summary"), str):
            self._title = summary

    def _message(self, message: Record) -> list[Skipped]:
        """Shaped as a converter, so that `guarded` can report a malformed message."""
        if message["type"] not in TYPES:
            return report_unknown(message) if self._info else []
        subagent = self._subagent if self._info else self._nested
        self._timeline.add(message["id"], read_message(message, subagent=subagent, shell=self._shell))
        self._has_reply |= message["type"] == "gemini"
        if not self._model and isinstance(model := message.get("model"), str):
            self._model = model
        return []

    def _replace(self, messages: object) -> Iterator[Item]:
        ids = []

        def keep(message: Record) -> list[Skipped]:
            is_known = message["id"] in self._timeline
            ids.append(message["id"])
            return [] if is_known else self._message(message)

        for message in _listed(messages):
            yield from guarded(keep, message, what="a message")
        self._timeline.keep_only(ids)


def _listed(messages: object) -> list[Record]:
    if not isinstance(messages, list):
        raise TypeError("messages is not a list")
    return messages
