"""What one line of the log (schema 1.0) says, and who wrote it."""

import hashlib
from datetime import UTC, datetime

from attrs import frozen

from beacon_core import Event, Record, TraceInfo, json_text
from beacon_harness_runtime_log.events import event_of
from beacon_harness_runtime_log.fields import text

_HARNESSES = {
    "claude": "claude_code",
    "claude-code": "claude_code",
    "codex": "codex_cli",
    "codex-cli": "codex_cli",
    "copilot": "copilot_cli",
    "gemini": "gemini_cli",
    "gemini-cli": "gemini_cli",
    "pi": "pi_cli",
    "qwen": "qwen_code",
    "vscode": "vscode_copilot",
}


@frozen(kw_only=True)
class Line:
    info: TraceInfo
    has_session: bool
    trace: str
    time: float
    sequence: int
    """-1 when there is none, since those lines come first among equal times."""
    writer: tuple[str, str]
    """The harness's name as written, and the collection method."""
    action: str
    event: Event | None
    """None for a line, such as a metric, that only gives facts about its session."""


def is_log_record(record: Record) -> bool:
    """Writers must set `vendor`, but the original's readers do not ask for it."""
    event = record.get("event")
    return record.get("vendor") == "beacon" or (isinstance(event, dict) and "action" in event)


def parse_line(record: Record) -> Line | None:
    """None for a line that is neither an event nor part of a session. Raises on a malformed one."""
    if not (action := text(record, "event.action")):
        raise ValueError("no action")
    moment = datetime.fromisoformat(record["timestamp"])
    name, method = text(record, "harness.name"), text(record, "harness.collection_method")
    harness = _HARNESSES.get(name.lower(), name)
    session, trace = text(record, "session.id"), text(record, "trace.id")
    event = event_of(record, action, harness, method)
    if not (event or session):
        return None
    sequence = record.get("sequence")
    return Line(
        info=TraceInfo(
            session_id=session or (f"trace-{trace}" if trace else f"event-{_event_id(record)}"),
            harness=harness,
            harness_version=text(record, "harness.version"),
            model=text(record, "model"),
            cwd=text(record, "session.working_directory") or _folder(text(record, "repository")),
            branch=text(record, "branch"),
            # A harness's own files say more than the log does, and the start may have been rotated away.
            priority=-1,
            partial=True,
        ),
        has_session=bool(session),
        trace=trace,
        time=moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(),
        sequence=-1 if sequence is None else int(sequence),
        writer=(name, method),
        action=action,
        event=event,
    )


def _event_id(record: Record) -> str:
    """Old logs have no ids, and a line's number changes meaning when the log rotates."""
    return text(record, "event.id") or hashlib.sha256(json_text(record).encode(errors="replace")).hexdigest()[:32]


def _folder(repository: str) -> str:
    """`repository` is normally the working directory, but nothing stops it being a name or a URL."""
    return repository if repository.startswith(("/", "\\")) or repository[1:2] == ":" else ""
