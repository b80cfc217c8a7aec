"""Files in `agent-transcripts`. They hold no results, so every outcome stays unknown."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import Event, Item, Record, TraceInfo, json_text, open_source, read_jsonl
from beacon_harness_cursor.messages import ROLES, message_items
from beacon_harness_cursor.plain_text import read_plain_text
from beacon_harness_cursor.slugs import slug_folder

_SUFFIXES = re.compile(r"(\.(jsonl|txt))?(\.(gz|zst))?$", re.IGNORECASE)


def read_transcript(path: Path) -> Iterator[Item]:
    session = _SUFFIXES.sub("", path.name) or path.name
    parent = path.parent.parent.name if path.parent.name == "subagents" else ""
    if _is_plain_text(path):
        info = TraceInfo(session_id=session, parent_id=parent)
        items = read_plain_text(path, info)
    else:
        items = read_jsonl(path, partial(_record, TraceInfo(session_id=session, parent_id=parent, priority=1)))
    paths: set[str] = set()
    for item in items:
        if isinstance(item, Event):
            paths.update((item.path, item.cwd))
        yield item
    slug = next((each.parent.name for each in path.parents if each.name == "agent-transcripts"), "")
    if paths and slug:
        yield TraceInfo(session_id=session, cwd=slug_folder(slug, paths))


def _is_plain_text(path: Path) -> bool:
    with open_source(path) as stream:
        start = stream.readline(64).strip()
    return start in (b"user:", b"assistant:") or (".txt" in path.suffixes and not start.startswith(b"{"))


def _record(info: TraceInfo, record: Record) -> Iterator[Item]:
    if record.get("role") in ROLES:
        content = record["message"]["content"]
        if not isinstance(content, str | list):
            raise TypeError("content is neither text nor a list")
        yield info
        yield from message_items(info.session_id, bool(info.parent_id), {"role": record["role"], "content": content})
    elif record.get("type") == "turn_ended":
        yield info
        if record.get("status") == "aborted":
            yield Event(type="interruption")
        elif record.get("status") == "error":
            yield Event(type="error", text=json_text(record.get("error")) or "The turn ended with an error.")
    elif record.get("type") == "error":
        # Other harnesses write this type too, so it does not prove that the file is Cursor's.
        yield Event(type="error", text=json_text(record.get("error") or record.get("message")) or "An error.")
    elif "message" in record and "type" not in record and not isinstance(record.get("role"), str):
        raise ValueError("a message has no role")
