"""Stored records as they may be shown today: a pattern added since a review hides more than was hidden then."""

from collections.abc import Callable, Iterable

from attrs import evolve

from beacon_core.learning import symptoms
from beacon_core.memory import lessons
from beacon_core.model.memory import Review


def shown_memory(memory: lessons.R, redact: Callable[[str], str]) -> lessons.R:
    shown = lessons.redacted_memory(memory, redact)
    references = tuple(evolve(each, name=redact(each.name), folder=redact(each.folder)) for each in memory.references)
    signature = memory.signature
    # A signature is a line of the evidence in lower case and without its numbers, where a pattern may not know it.
    if signature and not signature.startswith(symptoms.SAID):
        hides_more = shown.evidence != memory.evidence or redact(signature) != signature
        signature = symptoms.key(signature) if hides_more else signature
    return evolve(shown, references=references, signature=signature)


def shown_history(history: Iterable[Review], redact: Callable[[str], str]) -> list[Review]:
    return [
        evolve(step, reason=redact(step.reason), lesson=step.lesson and lessons.redacted(step.lesson, redact))
        for step in history
    ]
