"""Which pattern a lesson is about. One made from a pattern says so; for any other, its evidence does."""

from collections import defaultdict
from collections.abc import Iterable

from beacon_core.learning import symptoms
from beacon_core.learning.evidence import is_narrow
from beacon_core.memory.ranking.vocabulary import telling_terms
from beacon_core.model.memory import Candidate, Memory
from beacon_core.model.pattern import Finding
from beacon_core.model.trace import event_id


class Links:
    """Over the findings of one project."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        findings = list(findings)
        self._by_name = {name: finding for finding in findings for name in finding.names}
        self._by_name |= {name: finding for finding in findings for name in (finding.name, finding.id)}
        self._by_clue: dict[str, list[Finding]] = defaultdict(list)
        self._events: dict[str, set[str]] = {}
        self._failures: dict[str, set[str]] = {}
        for finding in findings:
            occurrences = finding.pattern.occurrences
            events = {event_id(each.trace_id, number) for each in occurrences for number in each.events}
            self._events[finding.id] = events
            self._failures[finding.id] = {event_id(each.trace_id, each.events[0]) for each in occurrences}
            for clue in {*events, *map(symptoms.key, finding.pattern.signatures)}:
                self._by_clue[clue].append(finding)

    def pattern_of(self, record: Candidate | Memory) -> Finding | None:
        """Return the pattern that the lesson names, or else the one that its evidence shows, if any."""
        if found := self._by_name.get(record.pattern):
            return found
        cited = {name for each in record.evidence if is_narrow(each) for name in each.event_ids}
        clues = [*cited, *(symptoms.key(each) for each in (record.signature, *record.other_signatures) if each)]
        related = {finding.id: finding for clue in clues for finding in self._by_clue.get(clue, ())}
        if not related:
            return None
        # The run that follows one pattern's failure may be the failure of another.
        related = {name: each for name, each in related.items() if cited & self._failures[name]} or related
        # A failure may show several patterns, and a lesson that cites it may be about none of them.
        quotes = (quote.text for each in record.evidence for quote in each.quotes)
        said = telling_terms(" ".join((record.lesson.title, record.lesson.body, *quotes)))
        likeness = {name: _likeness(said, finding) for name, finding in related.items()}
        best = max(likeness, key=lambda name: (likeness[name], related[name].score, name))
        if likeness[best]:
            return related[best]
        whole = [finding for name, finding in related.items() if cited and cited <= self._events[name]]
        return whole[0] if len(whole) == 1 else None


def _likeness(said: set[str], finding: Finding) -> float:
    draft = finding.pattern.draft
    words = telling_terms(f"{finding.pattern.label} {draft.title if draft else ''}")
    return len(said & words) / (len(words) + 1)
