"""Gathering what waits for review. This is all that review knows of suggestions."""

from collections.abc import Collection

from attrs import frozen

from beacon_core import App
from beacon_core.builtin.review.queue import Item
from beacon_core.toolkit.history import Finding, Index, ProjectPatterns, best_first, drafts, overview, recurring
from beacon_core.toolkit.memory import Store
from beacon_core.toolkit.text import count


@frozen
class Queue:
    items: list[Item]
    """Pending candidates, best first, then suggestions."""
    patterns: ProjectPatterns


def gather(app: App, index: Index, store: Store, project_ids: Collection[str] | None) -> Queue:
    patterns = recurring.find_patterns(app, index, store, project_ids)
    waiting = (each for each in store.unapproved_candidates(project_ids) if each.state == "candidate")
    pending = [Item.of(each) for each in best_first(waiting)]
    return Queue(pending + [_suggested(index, each) for each in patterns.open], patterns)


def _suggested(index: Index, suggestion: Finding) -> Item:
    draft = suggestion.pattern.draft
    assert draft is not None
    evidence = tuple(drafts.evidence_of(index, suggestion))
    return Item(
        lesson=draft,
        project=suggestion.project,
        evidence=evidence,
        origin=f"suggested by {count(suggestion.sessions, 'session')} ({', '.join(suggestion.harnesses)})",
        spread=overview.spread(suggestion),
        propose=lambda reviewer: reviewer.create(draft, suggestion.project, evidence, suggestion),
    )
