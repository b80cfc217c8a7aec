"""Which of the errors in a lesson's evidence it is about. Recall calls the lesson a strong match for those."""

from collections.abc import Sequence

from beacon_core.learning.evidence import is_narrow, signatures
from beacon_core.memory.ranking.vocabulary import telling_terms
from beacon_core.memory.storage.documents import text_of
from beacon_core.model.memory import Evidence, Lesson


def signatures_about(lesson: Lesson, evidence: Sequence[Evidence]) -> set[str]:
    """Return the errors among a few cited events, and those of a whole session that the lesson has a word of.

    If the evidence shows a single error, a word of the command that failed will do.
    """
    said, shown = telling_terms(text_of(lesson)), signatures(evidence)
    commands = " ".join(one.text for each in evidence for one in each.excerpts if one.status == "failed")
    context = commands if len(shown) == 1 else ""
    named = {each for each in shown if said & telling_terms(f"{each} {context}")}
    return named | signatures(filter(is_narrow, evidence))


def signature_about(lesson: Lesson, evidence: Sequence[Evidence]) -> str:
    """Return the one error that the lesson is about, or "" if there are several or none."""
    found = signatures_about(lesson, evidence)
    return found.pop() if len(found) == 1 else ""
