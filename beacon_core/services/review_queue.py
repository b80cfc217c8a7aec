"""Gathering what waits for review. This is all that review knows of suggestions."""

from collections.abc import Collection

from attrs import frozen

from beacon_core.memory import drafts
from beacon_core.memory.queue import Item
from beacon_core.memory.store import Store
from beacon_core.model.episode import Suggestion
from beacon_core.model.memory import Candidate
from beacon_core.services import suggestions
from beacon_core.services.app import Beacon
from beacon_core.services.suggestions import Survey
from beacon_core.text.cleaning import count
from beacon_core.traces.index import Index


@frozen
class Queue:
    items: list[Item]
    """Pending candidates, then suggestions."""
    survey: Survey


def gather(beacon: Beacon, index: Index, store: Store, project_ids: Collection[str] | None) -> Queue:
    survey = suggestions.survey(beacon, index, store, project_ids)
    pending = [Item.of(each) for each in store.all(Candidate, project_ids) if each.state == "candidate"]
    return Queue(pending + [_suggested(index, each) for each in survey.open], survey)


def _suggested(index: Index, suggestion: Suggestion) -> Item:
    evidence = tuple(drafts.evidence_of(index, suggestion))
    return Item(
        lesson=suggestion.draft,
        project=suggestion.project,
        evidence=evidence,
        origin=f"suggested by {count(suggestion.sessions, 'session')} ({', '.join(suggestion.harnesses)})",
        propose=lambda reviewer: reviewer.create(suggestion.draft, suggestion.project, evidence, suggestion),
    )
