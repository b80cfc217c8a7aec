"""Suggestions for a project, less those that a person has already seen to."""

from collections.abc import Collection

from attrs import frozen

from beacon_core.learning import findings, suggestions, symptoms
from beacon_core.memory import drafts, lessons
from beacon_core.memory.ranking import telling_terms
from beacon_core.memory.store import Store
from beacon_core.model.episode import Suggestion
from beacon_core.model.memory import Candidate, Memory
from beacon_core.model.project import Project
from beacon_core.services.app import Beacon
from beacon_core.system import database
from beacon_core.traces.index import Index, Selection
from beacon_core.traces.projects import Scope


@frozen(kw_only=True)
class Survey:
    open: list[Suggestion]
    handled: list[Suggestion]
    """Already in review, decided or forgotten."""
    sessions: int
    harnesses: list[str]


def survey(beacon: Beacon, index: Index, store: Store, project_ids: Collection[str] | None) -> Survey:
    found = findings.load(index, set(index.ids(Selection(project_ids=project_ids))))
    for name, each in found.items():
        if each.error:
            beacon.warn(f"{name} could not be searched for lessons ({each.error}); please report this as a bug")
    scopes = beacon.scopes(store, index) | {"": Scope(Project(), frozenset([""]))}
    traces = index.traces([name for name, each in found.items() if each.episodes])
    sessions = [(trace, scopes.get(trace.project.id, scopes[""]).project, found[trace.id]) for trace in traces]
    result = Survey(open=[], handled=[], sessions=len(found), harnesses=sorted({name.split(":")[1] for name in found}))
    records: list[Candidate | Memory] = [*store.all(Candidate), *store.all(Memory)]
    taken = store.forgotten() | {record.id for record in records}
    for suggestion in suggestions.suggest(sessions):
        ids = scopes[suggestion.project.id].ids
        handled = any(drafts.suggested_id(each, suggestion) in taken for each in ids) or any(
            _covers(record, suggestion) for record in records if record.project.id in ids
        )
        (result.handled if handled else result.open).append(suggestion)
    return result


def find(beacon: Beacon, index: Index, store: Store, wanted: str) -> Suggestion:
    """By id or a unique prefix, in any project."""
    found = survey(beacon, index, store, None)
    by_id = {each.id: each for each in (*found.open, *found.handled)}
    matches = [name for name in by_id if name.startswith((wanted, f"suggestion_{wanted}"))]
    return by_id[database.only_match("suggestion", wanted, matches, "see `beacon memory suggest`")]


def _covers(record: Candidate | Memory, suggestion: Suggestion) -> bool:
    lesson, draft = record.lesson, suggestion.draft
    if (lesson.title, lesson.body) == (draft.title, draft.body):
        return True
    if symptoms.key(record.signature) == symptoms.key(suggestion.signature):
        # A lesson that cites a whole session has that session's error, whatever the lesson is about.
        return bool(telling_terms(f"{lesson.title} {lesson.body}") & telling_terms(f"{draft.title} {draft.body}"))
    if not suggestion.is_fix and suggestions.same_words(record.signature, suggestion.signature):
        return True
    # Drafts share their connecting words, so only a lesson in a person's own words is compared.
    return isinstance(record, Memory) and not record.signature and bool(lessons.similar(suggestion.draft, [record]))
