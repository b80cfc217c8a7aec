"""The CLI's `store.db`: one chat, as blobs named by their hashes."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from attrs import evolve

from beacon_core import (
    BeaconError,
    Event,
    Item,
    Skipped,
    TraceInfo,
    guarded,
    open_database,
    parse_json,
    read_json,
    table_names,
    timestamp,
)
from beacon_harness_cursor import wire
from beacon_harness_cursor.copies import same_opening, with_keys
from beacon_harness_cursor.messages import message_items
from beacon_harness_cursor.silence import is_silent, unread
from beacon_harness_cursor.slugs import folders_above
from beacon_harness_cursor.store_history import DAMAGE, Blobs, history, simulated_prompts, with_rewound

PRIORITY = 2


def read_store(path: Path) -> Iterator[Item]:
    with open_database(path) as connection:
        if not table_names(connection) >= {"meta", "blobs"}:
            return
        connection.execute("BEGIN")
        items = list(guarded(partial(_chat, connection), path, what="the chat's index"))
    yield from items


def _chat(connection: sqlite3.Connection, path: Path) -> Iterator[Item]:
    info, root = _meta(connection, path)
    yield info
    if (sidecar := path.with_name("meta.json")).exists():
        try:
            yield TraceInfo(session_id=info.session_id, cwd=read_json(sidecar).get("cwd") or "")
        except (BeaconError, OSError, AttributeError, TypeError):
            yield Skipped(path=str(sidecar), reason="cannot read the chat's folder from it")
    blobs = Blobs(connection)
    items = list(_messages(blobs, wire.Message(blobs.data(root) if root else b""), info, path))
    yield from with_keys(items, partial(same_opening, info.parent_id or info.session_id, path.parent.parent.name))

    if is_silent(items) and any(_is_conversation(blobs, name) for name in blobs.json_names()):
        yield unread(info.session_id)
    events = (item for item in items if isinstance(item, Event))
    for folder in folders_above({each for event in events for each in (event.path, event.cwd)}):
        digest = hashlib.md5(folder.encode(errors="replace"), usedforsecurity=False).hexdigest()
        if digest == path.parent.parent.name:
            yield TraceInfo(session_id=info.session_id, cwd=folder)


def _meta(connection: sqlite3.Connection, path: Path) -> tuple[TraceInfo, str]:
    """The chat, and the name of its latest root."""
    ((encoded,),) = connection.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchall()
    meta = parse_json(bytes.fromhex(encoded))
    info = TraceInfo(
        session_id=meta.get("agentId") or path.parent.name,
        title=meta.get("name") or "",
        started_at=timestamp(meta.get("createdAt")),
        parent_id=(meta.get("subagentInfo") or {}).get("parentAgentId") or "",
        priority=PRIORITY,
    )
    return info, meta["latestRootBlobId"]


def _messages(blobs: Blobs, root: wire.Message, info: TraceInfo, path: Path) -> Iterator[Item]:
    kept = history(blobs, root)
    if kept.lost_archives:
        yield Skipped(reason=f"{kept.lost_archives} of the chat's lists of summarised messages cannot be read")
    shells = (blobs.outline(name).prompt.shell for name in kept.messages)
    shell = next((each for each in shells if each is not None), "")
    simulated = simulated_prompts(blobs, root)
    if first := next((name for name in kept.messages if blobs.outline(name).starts_turn), None):
        original = _original(path, info, first, blobs.outline(first).prompt.time)
        yield TraceInfo(session_id=info.session_id, forked_from=original)

    def message(name: str) -> Iterator[Item]:
        return message_items(
            info.session_id, bool(info.parent_id), blobs.message(name), shell=shell, simulated=simulated
        )

    for number, (name, rewound) in enumerate(with_rewound(blobs, kept), 1):
        for item in guarded(message, name, what=f"message {number}"):
            yield evolve(item, rewound=True) if rewound and isinstance(item, Event) else item


def _is_conversation(blobs: Blobs, name: str) -> bool:
    """A new chat already holds its system prompt and a description of the machine."""
    outline = blobs.outline(name)
    return outline.starts_turn or outline.role not in ("system", "user")


def _original(path: Path, info: TraceInfo, first_prompt: str, sent_at: str) -> str:
    """The chat that this one is a fork of, or "". No fork names it, but its first prompt is older than it is."""
    if not sent_at or not info.started_at:
        return ""
    # A prompt's time has no seconds.
    if datetime.fromisoformat(info.started_at) - datetime.fromisoformat(sent_at) <= timedelta(minutes=1):
        return ""
    holders = [info]
    for other in sorted(path.parent.parent.glob("*/store.db")):
        # Each of them reports its own damage.
        with suppress(BeaconError, OSError, *DAMAGE), open_database(other) as connection:
            if Blobs(connection).outline(first_prompt).starts_turn:
                holders.append(_meta(connection, other)[0])
    oldest = min(holders, key=lambda each: each.started_at).session_id
    return "" if oldest == info.session_id else oldest
