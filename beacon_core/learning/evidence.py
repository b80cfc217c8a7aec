"""Copying the events that back a lesson out of a trace."""

from collections.abc import Iterable

from beacon_core.learning import runs, symptoms
from beacon_core.model.event import Event
from beacon_core.model.memory import Evidence, Excerpt
from beacon_core.model.trace import Trace, event_id
from beacon_core.text.cleaning import GAP, cut_middle

MAX_EXCERPTS = 24
MAX_EVENT_IDS = 2000
_EXCERPT_BYTES = 1200
_NARROW = 12


def evidence_from(trace: Trace, events: Iterable[Event]) -> Evidence:
    """Cites all of `events`, and keeps a copy of the most telling ones."""
    numbers: list[int] = []
    kept: list[Event] = []
    for event in events:
        numbers.append(event.number)
        kept.append(event)
        if len(kept) > 4 * MAX_EXCERPTS:
            kept = _most_telling(kept)
    if len(numbers) > MAX_EVENT_IDS:
        numbers = [event.number for event in _most_telling(kept)]
    return Evidence(
        trace_id=trace.id,
        event_ids=tuple(event_id(trace.id, number) for number in numbers),
        summary=trace.title,
        excerpts=tuple(map(excerpt, _most_telling(kept))),
    )


def is_narrow(evidence: Evidence) -> bool:
    """Whether it cites a few events. More are a whole session, and say nothing of what the lesson is about."""
    return len(evidence.event_ids) <= _NARROW


def signatures(evidence: Iterable[Evidence]) -> set[str]:
    """Return the signatures of the errors in the excerpts."""
    failures = (e for each in evidence for e in each.excerpts if e.type == "command" and e.status == "failed")
    return {symptoms.error_signature(each.output) for each in failures} - {""}


def sole_signature(evidence: Iterable[Evidence]) -> str:
    """Return the signature of the only error in the evidence, or "" if there are none or several."""
    found = signatures(evidence)
    return found.pop() if len(found) == 1 else ""


def excerpt(event: Event) -> Excerpt:
    text = event.text or event.command or "\n".join(filter(None, (event.tool, event.path, event.diff)))
    status, output = runs.true_status(event), cut_middle(event.output, _EXCERPT_BYTES)
    if status == "failed" and (error := symptoms.symptom(event.output).line) not in output:
        output = f"{error}{GAP}{cut_middle(event.output, _EXCERPT_BYTES - 400)}"
    return Excerpt(
        number=event.number,
        type=event.type,
        text=cut_middle(text, _EXCERPT_BYTES),
        status="" if status == "unknown" else status,
        exit_code=event.exit_code,
        output=output,
    )


def _most_telling(events: list[Event]) -> list[Event]:
    def worth(event: Event) -> tuple[int, int]:
        if event is events[0] or event is events[-1]:
            return 4, event.number
        if event.type == "user_message" or event.status in ("failed", "denied"):
            return 3, event.number
        return {"command": 2, "file": 2, "agent_message": 1}.get(event.type, 0), event.number

    return sorted(sorted(events, key=worth)[-MAX_EXCERPTS:], key=lambda event: event.number)
