"""One thing that happened in a session."""

import re
from collections.abc import Iterable
from typing import Literal, get_args

from attrs import fields, frozen

EventType = Literal[
    "user_message",
    "agent_message",
    "agent_reasoning",
    "task",
    "command",
    "file",
    "tool_call",
    "mcp",
    "interruption",
    "session",
    "error",
]
Status = Literal["ok", "failed", "interrupted", "denied", "unknown"]
Operation = Literal["create", "modify", "delete"]

EVENT_TYPES: frozenset[str] = frozenset(get_args(EventType))
STATUSES: frozenset[str] = frozenset(get_args(Status))
OPERATIONS: frozenset[str] = frozenset(get_args(Operation))
MEMORY_ID = re.compile(r"memory_[0-9a-f]{32}")
"""As it stands in the output of a call that recalled a lesson."""


class UnknownValueError(ValueError):
    """Says what is valid, and never what was given, which may have come from a harness's file."""

    def __init__(self, field: str, valid: Iterable[str]) -> None:
        super().__init__(f"{field} must be one of {', '.join(valid)}")


@frozen(kw_only=True, slots=False)  # For `stored_event`.
class Event:
    """Which fields apply depends on `type`.

    user_message     `text` that a person typed; never injected text
    agent_message    `text` of a reply; agent_reasoning likewise
    task             `text` that a parent agent gave this subagent
    command          a shell `command`, its `cwd` and `shell` if known, `by_user` when the person ran it,
                     and `escalated` when it asked to run outside the harness's sandbox
    file             an edit: `path`, `operation`, `diff`
    tool_call        any other `tool`, such as a read or a search: `arguments`, and `path` if it has one
    mcp              `server`, `tool`, `arguments`
    interruption     the person stopped the turn
    session          `text` of a note, such as a compaction or a slash command
    error            `text` of a failure of the harness or its model

    The four kinds of call also have `status`, `output` and (commands) `exit_code`. Give them here, or
    later in a `Result` with the same `call_id`.
    """

    type: EventType
    timestamp: str = ""
    text: str = ""
    command: str = ""
    cwd: str = ""
    shell: str = ""
    """`powershell` or `cmd`; empty for a POSIX shell, or when the harness does not say."""
    by_user: bool = False
    escalated: bool = False
    path: str = ""
    operation: Operation = "modify"
    diff: str = ""
    server: str = ""
    tool: str = ""
    arguments: str = ""
    status: Status = "unknown"
    exit_code: int | None = None
    output: str = ""
    call_id: str = ""
    key: str = ""
    """An id that stays the same when a fork copies this event, and is otherwise unique across all of
    the harness's sessions. Only the first trace to hold a key keeps the event. Usually empty."""
    rewound: bool = False
    """The person took this turn back. It stays in the trace, and nothing is learnt from it."""
    imported: bool = False
    """The harness copied this from another harness's session; see `TraceInfo.imported_from`."""
    number: int = 0
    """Position in the trace, from 1. The core assigns it."""

    def __attrs_post_init__(self) -> None:
        if self.type not in EVENT_TYPES:
            raise UnknownValueError("an event's type", get_args(EventType))
        if self.operation not in OPERATIONS:
            raise UnknownValueError("an event's operation", get_args(Operation))
        _check_outcome(self.status, self.exit_code)
        require_text(
            self.timestamp, self.text, self.command, self.cwd, self.shell, self.path, self.diff,
            self.server, self.tool, self.arguments, self.output, self.call_id, self.key,
        )  # fmt: skip


_DEFAULTS = {each.name: each.default for each in fields(Event)}


def stored_event(row: dict[str, object], number: int) -> Event:
    """Return an event from fields that were checked when read, in a quarter of the time of `Event(**row)`."""
    event, values = object.__new__(Event), _DEFAULTS | row
    values["number"] = number
    object.__setattr__(event, "__dict__", values)
    return event


@frozen(kw_only=True)
class Result:
    """The outcome of every earlier event with this `call_id`.

    A later result replaces an earlier one, as when a background command ends; if it has no output, the
    earlier output stays. A result that matches no call is ignored.
    """

    call_id: str
    status: Status
    exit_code: int | None = None
    output: str = ""

    def __attrs_post_init__(self) -> None:
        _check_outcome(self.status, self.exit_code)
        require_text(self.call_id, self.output)


@frozen(kw_only=True)
class Rewind:
    """Marks events as `rewound` after they were yielded, for a file that tells of a rewind only later.

    `start` and `stop` slice the events yielded so far for the current trace: `start=-3` is the last three.
    """

    start: int
    stop: int | None = None


def exit_status(exit_code: int | None) -> Status:
    """Return the status that an exit code proves. No code proves nothing."""
    return "unknown" if exit_code is None else "failed" if exit_code else "ok"


def require_text(*values: object) -> None:
    """Raise unless every value is text, so that a garbled record fails on its own line."""
    for value in values:
        if not isinstance(value, str):
            raise TypeError(f"expected text, found {type(value).__name__}")


def _check_outcome(status: object, exit_code: object) -> None:
    if status not in STATUSES:
        raise UnknownValueError("a status", get_args(Status))
    if exit_code is not None and (type(exit_code) is not int or abs(exit_code) > 2**32):
        raise TypeError("an exit code must be a whole number")
