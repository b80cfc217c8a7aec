"""Gathering what waits for review. This is all that review knows of suggestions."""

from collections.abc import Collection

from attrs import frozen

from beacon_core.memory import drafts
from beacon_core.memory.drafted import best_first
from beacon_core.memory.queue import Item
from beacon_core.memory.store import Store
from beacon_core.model.pattern import Finding
from beacon_core.services import digest, patterns
from beacon_core.services.app import Beacon
from beacon_core.services.patterns import Survey
from beacon_core.text.cleaning import count
from beacon_core.traces.index import Index


@frozen
class Queue:
    items: list[Item]
    """Pending candidates, best first, then suggestions."""
    survey: Survey


def gather(beacon: Beacon, index: Index, store: Store, project_ids: Collection[str] | None) -> Queue:
    survey = patterns.survey(beacon, index, store, project_ids)
    waiting = (each for each in store.unapproved_candidates(project_ids) if each.state == "candidate")
    pending = [Item.of(each) for each in best_first(waiting)]
    return Queue(pending + [_suggested(index, each) for each in survey.open], survey)


def _suggested(index: Index, suggestion: Finding) -> Item:
    draft = suggestion.pattern.draft
    assert draft is not None
    evidence = tuple(drafts.evidence_of(index, suggestion))
    return Item(
        lesson=draft,
        project=suggestion.project,
        evidence=evidence,
        origin=f"suggested by {count(suggestion.sessions, 'session')} ({', '.join(suggestion.harnesses)})",
        spread=digest.spread(suggestion),
        propose=lambda reviewer: reviewer.create(draft, suggestion.project, evidence, suggestion),
    )
