"""Events as `traces show` and `traces search` print them."""

from collections.abc import Iterator

from beacon_core.learning.endings import Ending
from beacon_core.learning.runs import true_status
from beacon_core.model.event import Event
from beacon_core.system.output import indented, row
from beacon_core.text.cleaning import count, cut_middle, one_line
from beacon_core.traces.search import EventHit
from beacon_core.traces.views import event_title

# Bytes shown of each text of an event, from its start and its end.
_MESSAGE_OR_FAILURE = 1500
_DETAIL = 500
_CHANGES_NAMED = 5


def event_lines(event: Event, ending: Ending | None, started_in: str, *, whole: bool) -> Iterator[str]:
    """Yield a heading, then each text that says more than it, then how a failure ended."""
    title = event_title(event)
    texts = [each for each in (event.text, event.command, event.arguments, event.diff, event.output) if each != title]
    if event.text and event.text != title:
        title = ""  # It is only the start of the text that follows.
    yield row(f"#{event.number}", event.type, title + _facts(event, started_in))
    limit = _MESSAGE_OR_FAILURE if event.text or true_status(event) == "failed" else _DETAIL
    for text in texts:
        yield from indented(text if whole else cut_middle(text, limit))
    if ending:
        yield f"    {_ending_line(ending, event.cwd or started_in)}"


def hit_lines(hit: EventHit, ending: Ending | None) -> Iterator[str]:
    event = hit.event
    yield f"    #{event.number} {event.type}{_facts(event, event.cwd)}: {hit.snippet}"
    if ending:
        yield f"        {_ending_line(ending, event.cwd)}"


def _ending_line(ending: Ending, failed_in: str) -> str:
    passed, changes = ending.passed, ending.changes
    line = f"-> passed at #{passed.number}: {one_line(event_title(passed), 100)}{_facts(passed, failed_in)}"
    if not changes:
        return line
    named = [f"#{each.number} {_short_name(each)}" for each in changes[-_CHANGES_NAMED:]]
    if len(changes) > _CHANGES_NAMED:
        named.insert(0, "…")
    return f"{line}, after {count(len(changes), 'change')}: {', '.join(named)}"


def _short_name(event: Event) -> str:
    return one_line(event.command, 40) or event.path.replace("\\", "/").rpartition("/")[2]


def _facts(event: Event, usual_folder: str) -> str:
    """Return in brackets how a call ended and where it ran, or "" if neither is unusual."""
    facts = []
    if event.exit_code:
        facts.append(f"exit {event.exit_code}")
    elif (status := true_status(event)) not in ("ok", "unknown"):
        facts.append(status if status == event.status else "failed, though it exited 0")
    if event.cwd not in ("", usual_folder):
        facts.append(f"in {event.cwd}")
    if event.escalated:
        facts.append("outside the sandbox")
    return f" [{', '.join(facts)}]" if facts else ""
