"""One chat as a trace, and a trace for each of its subagents."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from beacon_core import (
    Event,
    Item,
    Record,
    TraceInfo,
    guarded,
    place_events,
    prompt_event,
    read_json,
    read_jsonl,
    read_sidecar,
    timestamp,
    uri_path,
)
from beacon_harness_vscode.change_log import ChangeLog
from beacon_harness_vscode.response import Response
from beacon_harness_vscode.terminal import Terminals

_CANCELLED = 2
"""Of `modelState.value`."""


def read_chat(path: Path) -> Iterator[Item]:
    log = ChangeLog()
    if ".jsonl" in path.name.lower():
        yield from read_jsonl(path, log.apply)
    elif isinstance(document := read_json(path), dict):
        log.chat = document
    if isinstance(log.chat.get("requests"), list):
        yield from guarded(partial(_chat_items, path), log, what="the chat")


def _chat_items(path: Path, log: ChangeLog) -> Iterator[Item]:
    chat = log.chat
    # `Chat: Export Chat` leaves the id out.
    session = chat.get("sessionId") or path.name.partition(".")[0]
    yield TraceInfo(
        session_id=session, title=chat.get("customTitle") or "", started_at=timestamp(chat.get("creationDate"))
    )
    workspace = yield from read_sidecar(path.parent.parent / "workspace.json")
    reader = _Reader(session, uri_path(workspace.get("folder")), timestamp(chat.get("creationDate")))
    requests = [(each, False) for each in chat["requests"]] + [(each, True) for each in log.removed.values()]
    # First, since only a request that has ended names the folder, and relative paths need it.
    for request, _ in requests:
        yield from guarded(reader.describe, request, what="a request")
    if log.removed:
        requests.sort(key=lambda pair: _started(pair[0]))
    for request, removed in requests:
        yield from guarded(partial(reader.request_items, removed=removed), request, what="a request")


class _Reader:
    def __init__(self, session: str, folder: str, created: str) -> None:
        self._session = session
        self._folder = folder
        self._created = created
        self._terminals = Terminals()

    def describe(self, request: Record) -> Iterator[Item]:
        metadata = _metadata(request)
        self._folder = self._folder or _only_folder(metadata.get("cacheKey") or "")
        # A fork names no original, but the answers that it copied are older than it and name their own chat.
        copied = "" < _started(request) < self._created and metadata.get("sessionId") != self._session
        yield TraceInfo(
            session_id=self._session,
            cwd=self._folder,
            model=(request.get("modelId") or "").rpartition("/")[2],
            harness_version=(request.get("agent") or {}).get("extensionVersion") or "",
            forked_from=metadata.get("sessionId") or "" if copied else "",
        )

    def request_items(self, request: Record, removed: bool) -> Iterator[Item]:
        response = Response(_metadata(request), self._terminals)
        response.read(request.get("response") or [], stopped=_was_stopped(request))
        key, place = (
            _key(request),
            partial(place_events, time=_started(request), rewound=removed or _is_undone(request)),
        )
        yield from place([*self._opening(request), *response.items, *_ending(request)], key=key)
        for call, items in response.subagents.items():
            yield TraceInfo(session_id=f"{self._session}:{call}", parent_id=self._session, cwd=self._folder)
            yield from place(items, key=f"{key}:{call}" if key else "")
            yield TraceInfo(session_id=self._session)

    def _opening(self, request: Record) -> Iterator[Item]:
        text = _prompt(request)
        if request.get("isSystemInitiated"):
            yield from self._terminals.notified(text)
            yield Event(type="session", text=request.get("systemInitiatedLabel") or text)
        # `confirmation` is the label of a button that was pressed, such as "Try Again".
        elif any(request.get(flag) for flag in ("confirmation", "hiddenFromTranscript", "requestHiddenFromTranscript")):
            yield Event(type="session", text=text)
        else:
            yield prompt_event(text)


def _prompt(request: Record) -> str:
    message = request["message"]
    text: str = message if isinstance(message, str) else message["text"]
    return text


def _ending(request: Record) -> Iterator[Item]:
    error = (request.get("result") or {}).get("errorDetails")
    if _was_stopped(request):
        yield Event(type="interruption")
    elif error:
        yield Event(type="error", text=error["message"])


def _was_stopped(request: Record) -> bool:
    return bool(request.get("isCanceled")) or (request.get("modelState") or {}).get("value") == _CANCELLED


def _is_undone(request: Record) -> bool:
    """Undone, and kept until the next prompt in case of a redo. With `afterUndoStop`, only its last edits are."""
    undone = request.get("shouldBeRemovedOnSend")
    return bool(request.get("isHidden") or (undone and not undone.get("afterUndoStop")))


def _metadata(request: Record) -> Record:
    return (request.get("result") or {}).get("metadata") or {}


def _started(request: Record) -> str:
    """A fork gives its copies a new `timestamp`, and leaves `responseTimestamp` as it was."""
    return timestamp(request.get("responseTimestamp") or request.get("timestamp"))


def _key(request: Record) -> str:
    """A fork also gives its copies new ids, but not those inside `result`."""
    if request.get("responseTimestamp"):
        return f"{request['responseTimestamp']}:{_prompt(request)}"
    return _metadata(request).get("responseId") or request.get("requestId") or ""


def _only_folder(folders: str) -> str:
    """Copilot lists the window's folders as URIs, with commas between them."""
    return "" if folders.count("://") > 1 else uri_path(folders)
