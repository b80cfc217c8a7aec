"""Which pattern a lesson is about. One made from a pattern says so; for any other, its evidence does."""

from collections import defaultdict
from collections.abc import Iterable

from beacon_core.learning import symptoms
from beacon_core.memory.ranking import telling_terms
from beacon_core.model.memory import Candidate, Memory
from beacon_core.model.pattern import Finding
from beacon_core.model.trace import event_id

_NARROW = 12
"""Evidence of more events than this is a whole session, and says nothing of what the lesson is about."""


class Links:
    """Over the findings of one project."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._by_name = {finding.name: finding for finding in findings}
        self._by_clue: dict[str, list[Finding]] = defaultdict(list)
        for finding in self._by_name.values():
            pattern = finding.pattern
            events = (event_id(each.trace_id, each.events[0]) for each in pattern.occurrences)
            rule = [pattern.key.lower()] if pattern.kind == "check" else []
            for clue in {*events, *map(symptoms.key, pattern.signatures), *rule}:
                self._by_clue[clue].append(finding)

    def pattern_of(self, record: Candidate | Memory) -> Finding | None:
        if found := self._by_name.get(record.pattern):
            return found
        clues = [symptoms.key(each) for each in (record.signature, *record.other_signatures) if each]
        clues += [name for each in record.evidence if len(each.event_ids) <= _NARROW for name in each.event_ids]
        clues += [word.strip("`:,.()") for word in record.lesson.title.lower().split() if len(word) > 6]
        related = {finding.id: finding for clue in clues for finding in self._by_clue.get(clue, ())}
        if not related:
            return None
        # A failure may show several patterns, and a lesson that cites it may be about none of them.
        said = telling_terms(f"{record.lesson.title} {record.lesson.body}")
        likeness = {name: _likeness(said, finding) for name, finding in related.items()}
        best = max(likeness, key=lambda name: (likeness[name], related[name].score))
        return related[best] if likeness[best] else None


def _likeness(said: set[str], finding: Finding) -> float:
    draft = finding.pattern.draft
    words = telling_terms(f"{finding.pattern.label} {draft.title if draft else ''}")
    return len(said & words) / (len(words) + 1)
