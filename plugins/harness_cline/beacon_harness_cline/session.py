"""One `*.messages.json` as a trace."""

from collections.abc import Generator, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from attrs import evolve, frozen

from beacon_core import (
    Event,
    Item,
    Record,
    Source,
    TraceInfo,
    guarded,
    place_events,
    read_json,
    read_sidecar,
    timestamp,
)
from beacon_harness_cline.calls import Calls
from beacon_harness_cline.layout import manifest_path, messages_path, original_of, restores_of
from beacon_harness_cline.messages import message_items
from beacon_harness_cline.task import read_task, task_items

# Ends the messages that the extension copied from the task of the same id when it resumed it.
_CONVERTED = "Warning: this is a legacy conversation"


@frozen(kw_only=True)
class _Restore:
    """The time between the last message that a restored session kept and the restoring."""

    start: str
    end: str

    def drops(self, message: Record) -> bool:
        return self.start < _time(message) < self.end


def read_source(source: Source) -> Iterator[Item]:
    document = read_json(source.path)
    if isinstance(document, list):
        yield from read_task(source.path, document)
    elif isinstance(document, dict) and isinstance(document.get("messages"), list):
        yield from guarded(partial(_session_items, source), document, what="the session")


def _session_items(source: Source, document: Record) -> Iterator[Item]:
    session, origin = document["sessionId"], document.get("origin") or {}
    is_subagent = document.get("agent", "lead") != "lead"
    parent = origin.get("parentThreadId") or source.path.parent.name if is_subagent else ""
    yield TraceInfo(session_id=session, parent_id=parent, harness_version=origin.get("version") or "")
    manifest = yield from read_sidecar(manifest_path(source.path.parent))
    yield from guarded(partial(_described, session, is_subagent), manifest, what="the session's manifest")
    messages = document["messages"]
    # A converted message has no id to be a key, so it is left to the session that was resumed.
    if (converted := _converted_count(messages)) and not original_of(manifest):
        yield from task_items(session, messages[: converted - 1])
    messages = messages[converted:]
    original, imported_at = _import_of(manifest)
    yield TraceInfo(session_id=session, imported_from=original)
    imported = len(list(takewhile(lambda each: _time(each) < imported_at, messages)))
    restores = []
    for folder in restores_of(source):
        restores += yield from _read_restore(folder)
    calls = Calls(_shell(origin, manifest))
    is_task = is_subagent or origin.get("mode") == "automation"  # A schedule or an event started it.

    def convert(message: Record) -> Iterator[Item]:
        # Forks and restored sessions copy both of these.
        key = f"{message['id']}:{message.get('ts')}" if message.get("id") else ""
        rewound = any(each.drops(message) for each in restores)
        return place_events(message_items(message, calls, is_task), time=message.get("ts"), key=key, rewound=rewound)

    for position, message in enumerate(messages):
        for item in guarded(convert, message, what="a message"):
            yield evolve(item, imported=True) if position < imported and isinstance(item, Event) else item


def _described(session: str, is_subagent: bool, manifest: Record) -> Iterator[Item]:
    metadata = manifest.get("metadata") or {}
    git = metadata.get("git") or {}
    yield TraceInfo(
        session_id=session,
        cwd=manifest.get("cwd") or "",
        model=manifest.get("model") or "",
        remote_url=git.get("url") or "",
        branch=git.get("branch") or "",
        title=metadata.get("title") or "",
        started_at=timestamp(manifest.get("started_at")),
        forked_from="" if is_subagent else original_of(manifest),
    )


def _converted_count(messages: list[Record]) -> int:
    for position, message in enumerate(messages, 1):
        match message:
            case {"role": "user", "content": str(text) | [{"text": str(text)}]} if text.startswith(_CONVERTED):
                return position
    return 0


def _import_of(manifest: Record) -> tuple[str, str]:
    """The session of Claude Code, Codex or OpenCode that this one began as, and when Cline imported it."""
    match manifest:
        case {"metadata": {"importedFrom": {"sourceSessionId": str(original), "importedAt": time}}}:
            return original, timestamp(time)
    return "", ""


def _read_restore(folder: Path) -> Generator[Item, None, list[_Restore]]:
    end = timestamp((yield from read_sidecar(manifest_path(folder))).get("started_at"))
    match (yield from read_sidecar(messages_path(folder))):
        case {"messages": list(messages)}:
            times = (_time(each) for each in messages)
            return [_Restore(start=max((each for each in times if each < end), default=""), end=end)]
    return []


def _time(message: object) -> str:
    return timestamp(message.get("ts")) if isinstance(message, dict) else ""


def _shell(origin: Record, manifest: Record) -> str:
    """The CLI runs PowerShell on Windows. The extension runs the editor's terminal profile, and does not say which."""
    folder = str(manifest.get("cwd"))
    on_windows = not folder.startswith("/") and PureWindowsPath(folder).drive
    return "powershell" if on_windows and origin.get("source") == "cli" else ""
