"""Files in `agent-transcripts`. They hold no results, so every outcome stays unknown."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from attrs import evolve

from beacon_core import Event, Item, Record, TraceInfo, json_text, open_source, read_jsonl
from beacon_harness_cursor.copies import same_opening, with_keys
from beacon_harness_cursor.messages import ROLES, message_items, turn_failure
from beacon_harness_cursor.plain_text import read_plain_text
from beacon_harness_cursor.silence import is_silent, unread
from beacon_harness_cursor.slugs import slug_folder

_SUFFIXES = re.compile(r"(\.(jsonl|txt))?(\.(gz|zst))?$", re.IGNORECASE)
_COMPARED_BYTES = 1 << 16


def read_transcript(path: Path) -> Iterator[Item]:
    session = _SUFFIXES.sub("", path.name) or path.name
    parent = path.parent.parent.name if path.parent.name == "subagents" else ""
    slug = next((each.parent.name for each in path.parents if each.name == "agent-transcripts"), "")
    info = TraceInfo(session_id=session, parent_id=parent, forked_from=parent if _copies_parent(path) else "")
    roles: set[str] = set()
    if _is_plain_text(path):
        items = read_plain_text(path, info)
    else:
        items = read_jsonl(path, partial(_record, evolve(info, priority=1), roles))
    paths: set[str] = set()
    silent = True
    for item in with_keys(items, partial(same_opening, parent or session, slug)):
        if isinstance(item, Event):
            paths.update((item.path, item.cwd))
        silent = silent and is_silent([item])
        yield item
    # Some IDE chats leave only turn markers.
    if silent and roles - {"system"}:
        yield unread(session)
    if paths and slug:
        yield TraceInfo(session_id=session, cwd=slug_folder(slug, paths))


def _copies_parent(path: Path) -> bool:
    """Whether this is a forked subagent, which starts with its parent's first message."""
    folder = path.parent.parent
    parent = folder / f"{folder.name}.jsonl"
    if path.parent.name != "subagents" or not parent.is_file():
        return False
    with suppress(OSError, EOFError), open_source(path) as own, open_source(parent) as other:
        return own.readline(_COMPARED_BYTES) == other.readline(_COMPARED_BYTES)
    return False


def _is_plain_text(path: Path) -> bool:
    with open_source(path) as stream:
        start = stream.readline(64).strip()
    return start in (b"user:", b"assistant:") or (".txt" in path.suffixes and not start.startswith(b"{"))


def _record(info: TraceInfo, roles: set[str], record: Record) -> Iterator[Item]:
    """One line. If it is a message, its role is added to `roles`."""
    if record.get("role") in ROLES:
        roles.add(record["role"])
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
            yield turn_failure(json_text(record.get("error")))
    elif record.get("type") == "error":
        # Other harnesses write this type too, so it does not prove that the file is Cursor's.
        yield turn_failure(json_text(record.get("error") or record.get("message")))
    elif "message" in record and "type" not in record:
        raise ValueError("a message has no known role")
