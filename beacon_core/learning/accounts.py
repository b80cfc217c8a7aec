"""Events in a line or two each, for a reader who has room only for what was decisive."""

from collections.abc import Sequence

from beacon_core.learning import runs, symptoms
from beacon_core.model.event import Event
from beacon_core.text.anonymising import anonymous
from beacon_core.text.cleaning import one_line
from beacon_core.text.shell import only_looks

_SPEAKERS = {"user_message": "user", "agent_message": "agent", "task": "task", "session": "note", "error": "error"}


def line(event: Event, root: str, width: int = 160, error: str = "") -> str:
    """Return an event's number and its `summary`."""
    return f"#{event.number} {summary(event, root, width, error)}"


def summary(event: Event, root: str, width: int, error: str = "") -> str:
    """Describe an event in a line. `error` is the decisive line of its output, where the caller knows it."""
    if event.type in runs.CALLS:
        said = one_line(anonymous(_call(event, root), root), width) + _outcome(event, root, width, error)
    elif text := one_line(anonymous(event.text[: 4 * width], root), width):
        said = f"{_SPEAKERS.get(event.type, 'agent')}: {text}"
    else:
        said = "user: (interrupted)"
    return f"{said} (rewound)" if event.rewound else said


def _outcome(event: Event, root: str, width: int, error: str) -> str:
    status = runs.true_status(event)
    if status in ("failed", "denied") or error:
        error = one_line(anonymous(error or symptoms.symptom(event.output).line, root), width + 40)
        outcome = " -> denied" if status == "denied" else " -> failed"
        return f"{outcome}: {error}" if error else outcome
    if runs.hides_outcome(event):
        return " -> exit status hidden"
    if status == "interrupted" or (status == "ok" and event.type != "file"):
        return f" -> {status}"
    return ""


def acts(event: Event) -> bool:
    """Whether it changes something, or tries to."""
    return event.type == "file" or (event.type == "command" and not only_looks(event.command, event.shell))


def answered(earlier: Sequence[Event]) -> list[Event]:
    """What a prompt that follows these events is an answer to: the call that was stopped, or else the last act."""
    stopped = [each for each in earlier[-3:] if each.status in ("denied", "interrupted")]
    turn = earlier[max((at + 1 for at, each in enumerate(earlier) if each.type == "user_message"), default=0) :]
    return (
        stopped[-1:]
        or [each for each in turn if acts(each)][-1:]
        or [each for each in turn if each.type == "agent_message"][-1:]
    )


def _call(event: Event, root: str) -> str:
    if event.type == "command":
        place = f"(in {event.cwd}) " if event.cwd and anonymous(event.cwd, root) != "." else ""
        return f"{place}{'(outside the sandbox) ' if event.escalated else ''}$ {event.command[:1000]}"
    if event.type == "file":
        added = next(
            (each[1:].strip() for each in event.diff.split("\n") if each[:1] == "+" and each[1:].strip("+ \t")), ""
        )
        return f"edit {event.path}" + (f": {added}" if added else "")
    return " ".join(filter(None, (event.server, event.tool, event.path or event.arguments[:400])))
