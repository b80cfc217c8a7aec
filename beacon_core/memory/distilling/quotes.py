"""Checking that a draft's quotes are really in this project's history, and keeping them as its evidence."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from attrs import evolve, frozen

from beacon_core.errors import BeaconError
from beacon_core.learning.digest.conversation import Clean, call_line, is_distilling
from beacon_core.learning.digest.replies import GAP
from beacon_core.learning.drafts import Citation
from beacon_core.learning.evidence import evidence_from, excerpt
from beacon_core.learning.runs import true_status
from beacon_core.memory.distilling.project_history import ProjectHistory
from beacon_core.model.event import Event
from beacon_core.model.memory import Evidence, Quote
from beacon_core.model.trace import event_id
from beacon_core.text.cleaning import one_line

_SHORTEST = 6
"""Bytes. Less is found in nearly any text, and proves nothing unless it is the whole message."""
_LONGEST = 2_000
_SPEAKERS = {
    "user_message": "person",
    "task": "task",
    "agent_message": "agent",
    "agent_reasoning": "agent",
    "session": "note",
}


@frozen
class _Found:
    source: str
    """The id of its trace or note."""
    event: Event
    quote: Quote


class Quotes:
    def __init__(self, history: ProjectHistory) -> None:
        self._history = history
        self.whole_text = lru_cache(16)(self._whole_text)

    def evidence(self, citations: Sequence[Citation], *, is_correction: bool) -> tuple[Evidence, ...]:
        """Return the cited events with their quotes, or raise `BeaconError` with what is wrong with each."""
        found, problems = [], []
        for citation in dict.fromkeys(citations):
            try:
                found.append(self._find(citation))
            except BeaconError as error:
                problems.append(str(error))
        if problems:
            raise BeaconError("; and ".join(problems))
        if is_correction:
            _require_the_person(found)
        by_source: dict[str, list[_Found]] = defaultdict(list)
        for each in found:
            by_source[each.source].append(each)
        return tuple(self._evidence(source, own) for source, own in by_source.items())

    def _evidence(self, source: str, found: Sequence[_Found]) -> Evidence:
        # An excerpt says that its command failed even if a pipe hid that.
        cited = {each.event.number: evolve(each.event, status=true_status(each.event)) for each in found}
        events = [cited[number] for number in sorted(cited)]
        if trace := self._history.traces.get(source):
            evidence = evidence_from(trace, events)
        else:
            excerpts = tuple(map(excerpt, events))
            summary = "A note in a harness's own memory"
            evidence = Evidence(trace_id=source, event_ids=(event_id(source, 1),), summary=summary, excerpts=excerpts)
        return evolve(evidence, quotes=tuple(each.quote for each in found))

    def _find(self, citation: Citation) -> _Found:
        wanted, _, number = citation.event.strip().rpartition("#")
        if not (wanted and number.isdecimal() and len(number) < 10):
            raise BeaconError(f"`{citation.event[:100]}` is not an event; write the heading's id, then #number")
        source, quote = self._source(wanted), _comparable(citation.quote)
        name = f"{wanted}#{number}"
        event = next(iter(self._events(source, int(number))), None)
        if not event or event.number != int(number):
            raise BeaconError(f"{name} does not exist; use a number from the digest")
        if event.rewound:
            raise BeaconError(f"the person took back the turn that holds {name}; cite what stood")
        if is_distilling(event):
            raise BeaconError(f"{name} is part of an earlier distilling; cite the event that it quotes")
        is_too_short = len(quote.encode()) < _SHORTEST and (not quote or quote != event.text.strip())
        if is_too_short or len(quote) > _LONGEST:
            raise BeaconError(f"the quote from {name} is too {'short' if is_too_short else 'long'}; give one sentence")
        if not (speaker := _speaker(event, quote, self._cleaner(source))):
            raise BeaconError(f"“{one_line(quote, 60)}” is not in {name}; {self._advice(source, event, quote)}")
        return _Found(source, event, Quote(number=event.number, text=self._history.redact(quote), speaker=speaker))

    def _source(self, wanted: str) -> str:
        if wanted.startswith("note:"):
            if wanted not in self._history.notes:
                raise BeaconError(f"this project has no {wanted}; copy the id from its heading")
            return wanted
        trace = self._history.index.find(wanted)
        if trace.id not in self._history.traces:
            raise BeaconError(f"{trace.id} is a session of another project; cite this project's sessions")
        return trace.id

    def _events(self, source: str, start: int = 1) -> Iterable[Event]:
        if source in self._history.traces:
            return self._history.index.events(source, start)
        return [Event(type="session", text=self._history.notes[source], number=1)]

    def _cleaner(self, source: str) -> Clean:
        trace = self._history.traces.get(source)
        return self._history.cleaner(trace) if trace else self._history.clean

    def _advice(self, source: str, event: Event, quote: str) -> str:
        if event.type in ("tool_call", "mcp") and not event.output:
            return "a fetched page or other tool output is not kept, and is not the person; quote a line of the digest"
        if GAP in quote or "…" in quote or "..." in quote:
            return "a quote is one unbroken span, so give each piece as its own quote"
        holders = (each for each in self._events(source) if quote in _comparable(_everything(each)))
        if other := next(holders, None):
            return f"it is in #{other.number}, so cite that"
        return "copy a span of that line exactly, with its Markdown and its typing mistakes"

    def _whole_text(self, source: str) -> str:
        """Return all that a session or note holds, but for what a digest brought into it."""
        return "\n".join(_everything(each) for each in self._events(source) if not is_distilling(each))


def _speaker(event: Event, quote: str, clean: Clean) -> str:
    """Return whose words these are, or "" if the event lacks them, both as it is stored and as a digest shows it."""

    def holds(*texts: str) -> bool:
        stored = [each for each in texts if each]
        return any(quote in _comparable(each) for each in (*stored, *map(clean, stored)))

    if event.text:
        return _SPEAKERS.get(event.type, "tool") if holds(event.text) else ""
    if holds(event.command, event.arguments, event.path, event.diff):
        return "agent"
    as_shown = call_line(event, clean, quote.partition(" -> failed: ")[2]).text
    return "tool" if holds(event.output) or quote in _comparable(as_shown) else ""


def _require_the_person(found: Sequence[_Found]) -> None:
    if outputs := [each for each in found if each.quote.speaker == "tool"]:
        name = event_id(outputs[0].source, outputs[0].event.number)
        raise BeaconError(
            f"a correction quotes the person, and the quote from {name} is a tool's output; "
            "quote `person:` lines instead, or use another kind"
        )
    if not any(each.quote.speaker == "person" for each in found):
        raise BeaconError("a correction quotes the person; quote a `person:` line, or use another kind")


def _comparable(text: str) -> str:
    """Return the text with single spaces and composed accents, which a model that copies it may change."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _everything(event: Event) -> str:
    return "\n".join(filter(None, (event.text, event.command, event.arguments, event.path, event.diff, event.output)))
