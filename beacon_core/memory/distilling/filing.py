"""The one door by which a model's drafts come in: each is checked and marked, and their part is recorded as read."""

from collections.abc import Sequence
from functools import cached_property

from attrs import Factory, evolve, frozen

from beacon_core.errors import BeaconError
from beacon_core.learning import drafts
from beacon_core.learning.digest.parts import PartId
from beacon_core.learning.evidence import sole_signature
from beacon_core.memory import lessons
from beacon_core.memory.distilling import marks, readings
from beacon_core.memory.distilling.drafted import Drafted
from beacon_core.memory.distilling.project_history import ProjectHistory
from beacon_core.memory.distilling.quotes import Quotes
from beacon_core.memory.patterns.stated import Statements
from beacon_core.memory.repository.contents import Repository
from beacon_core.memory.repository.statements import Statement
from beacon_core.memory.review import candidate_of
from beacon_core.model.memory import Candidate, Evidence
from beacon_core.model.pattern import Finding
from beacon_core.text.cleaning import one_line

_MOST_SIGNATURES = 20
_SHORTEST_PATTERN_ID = 4


@frozen
class Refusal:
    title: str
    reason: str


@frozen
class Filed:
    created: list[Candidate] = Factory(list)
    """With those that an earlier sending of the same batch made."""
    refused: list[Refusal] = Factory(list)


class Filing:
    def __init__(self, history: ProjectHistory) -> None:
        self._history = history
        self._quotes = Quotes(history)
        self._redact = history.beacon.registry.redaction(lasting=True)

    def file(self, items: Sequence[object], part: PartId | None, writer: str) -> Filed:
        """Store the drafts that pass and mark `part` as read, in one transaction."""
        history, filed = self._history, Filed()
        if part and not part.is_of(history.scope.ids):
            raise BeaconError("that part is another project's, so nothing was stored; give the digest's --project too")
        # The checks read files and sessions, so they come before the lock is taken.
        checked: list[tuple[Candidate, str]] = []
        for item in items:
            try:
                draft = drafts.parse_draft(item)
                checked.append((self._candidate(draft, writer), draft.replaces or ""))
            except BeaconError as error:
                filed.refused.append(self._refusal(drafts.title_of(item), error))
        with history.beacon.reviewer() as reviewer, reviewer.store.transaction():
            drafted = Drafted(reviewer, history.scope.project, history.sessions_among)
            for candidate, replaces in checked:
                try:
                    filed.created.append(drafted.add(candidate, replaces))
                except BeaconError as error:
                    filed.refused.append(self._refusal(candidate.lesson.title, error))
            if part:
                readings.mark_read(reviewer.store, part)
        return evolve(filed, created=list({each.id: each for each in filed.created}.values()))

    def _candidate(self, draft: drafts.Draft, writer: str) -> Candidate:
        """Return the draft as a candidate that has no id or time yet."""
        if not (draft.title.strip() and draft.body.strip()):
            raise BeaconError("`title` and `body` may not be empty; write the lesson")
        lesson = lessons.checked(draft.lesson, self._redact)
        evidence = self._quotes.evidence(draft.evidence, is_correction=lesson.kind == "correction")
        findings = [self._finding(each) for each in draft.patterns or ()]
        signatures = [each for finding in findings for each in finding.pattern.signatures][:_MOST_SIGNATURES]
        trace_ids = {each.trace_id for finding in findings for each in finding.pattern.occurrences}
        sources = dict.fromkeys(each.trace_id for each in (*evidence, *self._carried_over(draft.replaces)))
        found = (
            *marks.unfounded(lesson, list(map(self._quotes.whole_text, sources)), self._repository, self._statements),
            *marks.risky(lesson),
            *marks.second_hand(evidence),
            *marks.stated(lesson, self._statements),
        )
        return Candidate(
            id="",
            lesson=lesson,
            project=self._history.scope.project,
            evidence=evidence,
            signature=signatures[0] if signatures else sole_signature(evidence),
            other_signatures=tuple(signatures[1:]),
            pattern=findings[0].name if findings else "",
            writer=writer,
            worth=draft.worth or 2,
            sessions=self._history.sessions_among(trace_ids | {each.trace_id for each in evidence}),
            marks=tuple(evolve(each, text=self._history.redact(each.text)) for each in found),
            created_at="",
            updated_at="",
        )

    def _carried_over(self, replaces: str | None) -> list[Evidence]:
        """Return the evidence of the replaced lesson that can still be read. A wrong id is refused later."""
        history = self._history
        try:
            earlier = candidate_of(history.store, replaces).evidence if replaces else ()
        except BeaconError:
            return []
        return [each for each in earlier if each.trace_id in history.traces or each.trace_id in history.notes]

    def _finding(self, wanted: str) -> Finding:
        start = wanted.strip().removeprefix("pattern_")
        found = [each for each in self._history.findings if each.id.removeprefix("pattern_").startswith(start)]
        if len(found) != 1 or len(start) < _SHORTEST_PATTERN_ID:
            raise BeaconError(f"`{wanted[:40]}` names no one pattern of this project; copy its id, or leave it out")
        return found[0]

    def _refusal(self, title: str, error: BeaconError) -> Refusal:
        return Refusal(one_line(self._history.clean(title), 300), self._history.clean(str(error)))

    @cached_property
    def _repository(self) -> Repository | None:
        return Repository(self._history.root) if self._history.root else None

    @cached_property
    def _statements(self) -> list[Statement]:
        history = self._history
        return Statements(history.beacon, history.index, history.store, history.root).of(history.scope)
