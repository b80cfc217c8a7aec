"""The text of a lesson: checking it, changing it and comparing it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from attrs import asdict, evolve, frozen

from beacon_core.errors import BeaconError
from beacon_core.model.memory import KINDS, Candidate, Lesson, Memory
from beacon_core.text.terms import terms
from beacon_core.traces import projects

LIMITS = {"title": 300, "applicability": 1_000, "body": 20_000, "tag": 100, "reason": 4_000}
"""In characters."""
MAX_TAGS = 32
NEAR_DUPLICATE = 0.6
PLACEHOLDER = "no lesson text was extracted"
"""In the body of a candidate that only an evaluator's scores put up for review."""
R = TypeVar("R", Candidate, Memory)


@frozen(kw_only=True)
class Wording:
    """What a reviewer changes; None leaves a field as it is."""

    kind: str | None = None
    title: str | None = None
    body: str | None = None
    applicability: str | None = None
    tags: tuple[str, ...] | None = None

    def over(self, lesson: Lesson) -> Lesson:
        changes = {name: value for name, value in asdict(self, recurse=False).items() if value is not None}
        return evolve(lesson, **changes)


def bounded(name: str, text: str) -> str:
    if len(text) > LIMITS[name]:
        raise BeaconError(f"the {name} has {len(text):,} characters and the limit is {LIMITS[name]:,}; shorten it")
    return text


def redacted(lesson: Lesson, redact: Callable[[str], str]) -> Lesson:
    tags = (" ".join(redact(tag).split()) for tag in lesson.tags)
    return Lesson(
        kind=lesson.kind,
        title=" ".join(redact(lesson.title).split()),
        body=redact(lesson.body).rstrip().lstrip("\n"),
        applicability=" ".join(redact(lesson.applicability).split()),
        tags=tuple(dict.fromkeys(filter(None, tags))),
    )


def checked(lesson: Lesson, redact: Callable[[str], str]) -> Lesson:
    """The lesson as it may be stored."""
    if lesson.kind not in KINDS:
        raise BeaconError(f"unknown kind {lesson.kind[:40]!r}; use one of {', '.join(KINDS)}")
    if len(lesson.tags) > MAX_TAGS:
        raise BeaconError(f"the lesson has {len(lesson.tags)} tags and the limit is {MAX_TAGS}; drop some")
    texts = {"title": lesson.title, "body": lesson.body, "applicability": lesson.applicability}
    for name, text in (*texts.items(), *(("tag", tag) for tag in lesson.tags)):
        bounded(name, text)
    lesson = redacted(lesson, redact)
    for name, text in (("title", lesson.title), ("body", lesson.body)):
        if not text:
            raise BeaconError(f"the lesson's {name} is empty; give one with --{name}")
    return lesson


def similar(lesson: Lesson, memories: Iterable[Memory], least: float = NEAR_DUPLICATE) -> list[Memory]:
    """The memories that say much the same, closest first."""
    title, body = set(terms(lesson.title)), set(terms(lesson.body))
    scored = []
    for memory in memories:
        other_title, other_body = set(terms(memory.lesson.title)), set(terms(memory.lesson.body))
        score = max(_overlap(title | body, other_title | other_body), 0.7 * _overlap(title, other_title))
        if score >= least:
            scored.append((score, memory))
    return [memory for _, memory in sorted(scored, key=lambda pair: -pair[0])]


def containing(records: Iterable[R], query: str, kind: str = "") -> list[R]:
    """The records of this kind in which every word of `query` is a substring."""
    words = query.casefold().split()
    return [
        record
        for record in records
        if kind in ("", record.lesson.kind) and (not words or all(map(_text(record).__contains__, words)))
    ]


def _text(record: Candidate | Memory) -> str:
    lesson, state = record.lesson, getattr(record, "state", "")
    return " ".join(
        (record.id, state, lesson.kind, lesson.title, lesson.body, lesson.applicability, *lesson.tags)
    ).casefold()


def _overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0.0


def redacted_memory(memory: Memory, redact: Callable[[str], str]) -> Memory:
    """With today's redactors, which may hide more than those at the time of approval did."""
    evidence = tuple(
        evolve(
            each,
            summary=redact(each.summary),
            excerpts=tuple(evolve(e, text=redact(e.text), output=redact(e.output)) for e in each.excerpts),
        )
        for each in memory.evidence
    )
    project = projects.redacted(memory.project, redact)
    return evolve(memory, lesson=redacted(memory.lesson, redact), evidence=evidence, project=project)
