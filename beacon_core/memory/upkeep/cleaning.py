"""Redacting what `memory.db` holds again, once the redactors hide more than they did when it was written."""

from collections.abc import Callable

from attrs import evolve

from beacon_core.errors import BeaconError
from beacon_core.memory.showing import shown_history, shown_memory
from beacon_core.memory.storage.store import Store
from beacon_core.model.evaluation import Evaluation
from beacon_core.model.memory import Candidate, Memory

_ORDINARY = "Run the 12 quick tests with `make check`, before a job moves src/fuzzy_box.py to Python 3.11."


def clean(store: Store, redact: Callable[[str], str]) -> list[str]:
    """Erase what `redact` hides from every record, in the caller's transaction. Return the ids of those changed."""
    changed: list[str] = []
    for memory in store.all(Memory):
        if (cleaned := evolve(shown_memory(memory, redact), project=memory.project)) != memory:
            store.put(cleaned)
            changed.append(memory.id)
    changed += [each.memory_id or each.id for each in store.all(Candidate) if _clean_candidate(store, each, redact)]
    for evaluation in store.all(Evaluation):
        if (scored := _cleaned_evaluation(evaluation, redact)) != evaluation:
            store.put(scored)
            changed.append(evaluation.id)
    # This cannot be undone, so a mistyped pattern must not cost anyone their lessons.
    if changed and redact(_ORDINARY) != _ORDINARY:
        raise BeaconError("a redaction pattern matches ordinary words; narrow it")
    return list(dict.fromkeys(changed))


def _clean_candidate(store: Store, candidate: Candidate, redact: Callable[[str], str]) -> bool:
    """Redact a candidate and its history, and return whether anything changed."""
    cleaned = evolve(
        shown_memory(candidate, redact),
        project=candidate.project,
        review_reason=redact(candidate.review_reason),
        marks=tuple(evolve(mark, text=redact(mark.text)) for mark in candidate.marks),
    )
    history = store.history(candidate.id)
    if (cleaned, steps := shown_history(history, redact)) == (candidate, history):
        return False
    store.put(cleaned)
    store.query("DELETE FROM beacon_reviews WHERE candidate_id = ?", candidate.id)
    for step in steps:
        store.log(candidate.id, step)
    return True


def _cleaned_evaluation(evaluation: Evaluation, redact: Callable[[str], str]) -> Evaluation:
    answers = tuple(evolve(each, reason=redact(each.reason)) for each in evaluation.verdict.answers)
    verdict = evolve(evaluation.verdict, answers=answers)
    return evolve(evaluation, trace_title=redact(evaluation.trace_title), cwd=redact(evaluation.cwd), verdict=verdict)
