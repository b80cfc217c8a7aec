"""A memory as search terms. They are stored in its record, so that a recall need not work them out again."""

from collections import Counter
from typing import Any, NamedTuple

from beacon_core.model.memory import Lesson, Memory
from beacon_core.text.terms import terms, terms_version

KEY = "terms"
"""Of the stored form, in a memory's record."""
_VERSION = "1"
"""Raise it whenever `document_of` gives other results."""
_EVIDENCE_WEIGHT = 0.7


# Records on recall's path are named tuples, since an attrs class takes about a millisecond to define.
class Document(NamedTuple):
    """A memory's fields, each as its search terms with a space between them."""

    title: str
    applicability: str
    tags: str
    body: str
    tasks: str
    """Of the sessions that it came from."""
    errors: str
    """The signatures of the errors that it is about."""
    error_keys: str
    """Not terms, but the same signatures as `symptoms.key` gives them."""

    @property
    def texts(self) -> tuple[str, ...]:
        return self.title, self.applicability, self.tags, self.body, self.tasks, self.errors

    def lesson_terms(self) -> set[str]:
        return set(f"{self.title} {self.applicability} {self.tags} {self.body}".split())

    def weights(self) -> dict[str, float]:
        """Return how often each term occurs. A heading counts double the body, and evidence less."""
        headings = f"{self.title} {self.applicability} {self.tags}".split()
        weights: dict[str, Any] = Counter(headings * 2 + self.body.split())
        for term in f"{self.tasks} {self.errors}".split():
            weights[term] += _EVIDENCE_WEIGHT
        return weights


def document_of(memory: Memory) -> Document:
    from beacon_core.learning import symptoms

    lesson = memory.lesson
    signatures = [each for each in (memory.signature, *memory.other_signatures) if each]
    errors = " ".join(each for each in signatures if not each.startswith(("sha256:", symptoms.SAID)))
    return Document(
        title=_spaced_terms(lesson.title),
        applicability=_spaced_terms(lesson.applicability),
        tags=_spaced_terms(" ".join(_own_tags(lesson))),
        body=_spaced_terms(lesson.body),
        tasks=_spaced_terms(" ".join(dict.fromkeys(each.summary for each in memory.evidence))),
        # Once each, or twenty spellings of one error would outweigh the lesson.
        errors=" ".join(dict.fromkeys(terms(errors))),
        error_keys=" ".join(dict.fromkeys(map(symptoms.key, signatures))),
    )


def text_of(lesson: Lesson) -> str:
    return " ".join((lesson.title, lesson.applicability, *lesson.tags, lesson.body))


def _own_tags(lesson: Lesson) -> tuple[str, ...]:
    """Return its tags without the default ones, which say nothing about the lesson."""
    return lesson.tags[3:] if lesson.tags[:2] == ("beacon", lesson.kind) else lesson.tags


def stored_form(memory: Memory) -> list[str]:
    return [_version(), *document_of(memory)]


def from_stored(form: list[str] | None) -> Document | None:
    """Return the stored terms, or None if there are none or other rules made them."""
    return Document._make(form[1:]) if form and form[0] == _version() else None


def _version() -> str:
    return f"{_VERSION}.{terms_version()}"


def _spaced_terms(text: str) -> str:
    return " ".join(terms(text))
