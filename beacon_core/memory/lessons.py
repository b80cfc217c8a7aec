"""The text of a lesson: checking it, changing it and comparing it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import TypeVar

from attrs import asdict, evolve, frozen

from beacon_core.errors import BeaconError
from beacon_core.model.memory import KINDS, Candidate, Lesson, Memory
from beacon_core.model.visible import visible
from beacon_core.text.cleaning import count, plain
from beacon_core.text.regex import lazy
from beacon_core.text.terms import terms
from beacon_core.traces import projects

LIMITS = {"title": 300, "applicability": 1_000, "body": 20_000, "tag": 100, "short": 300, "path": 300, "reason": 4_000}
"""In characters."""
MAX_TAGS = 32
NEAR_DUPLICATE = 0.6
PLACEHOLDER = "no lesson text was extracted"
"""In the body of a candidate that only an evaluator's scores put up for review."""
_QUOTED = lazy(r"""`[^`]+`|"[^"]+"|\B'[^']+'\B""")
R = TypeVar("R", Candidate, Memory)


@frozen(kw_only=True)
class Wording:
    """What a reviewer changes; None leaves a field as it is."""

    kind: str | None = None
    title: str | None = None
    body: str | None = None
    applicability: str | None = None
    tags: tuple[str, ...] | None = None
    short: str | None = None
    paths: tuple[str, ...] | None = None
    keep: tuple[str, ...] | None = None

    def over(self, lesson: Lesson) -> Lesson:
        changes = {name: value for name, value in asdict(self, recurse=False).items() if value is not None}
        return evolve(lesson, **changes)

    def texts(self) -> dict[str, str]:
        """The free text as it was typed, by field."""
        typed = {"title": self.title, "applicability": self.applicability, "body": self.body, "short": self.short}
        return {name: text for name, text in (typed | {"tags": ", ".join(self.tags or ())}).items() if text}


def bounded(name: str, text: str) -> str:
    if len(text) > LIMITS[name]:
        raise BeaconError(f"the {name} has {len(text):,} characters and the limit is {LIMITS[name]:,}; shorten it")
    return text


def redacted(lesson: Lesson, redact: Callable[[str], str]) -> Lesson:
    redact = sparing(lesson.keep, redact)
    tags = (" ".join(redact(tag).split()) for tag in lesson.tags)
    return Lesson(
        kind=lesson.kind,
        title=" ".join(redact(lesson.title).split()),
        body=redact(lesson.body).rstrip().lstrip("\n"),
        applicability=" ".join(redact(lesson.applicability).split()),
        tags=tuple(dict.fromkeys(filter(None, tags))),
        short=" ".join(redact(lesson.short).split()),
        paths=tuple(dict.fromkeys(filter(None, (redact(path).strip() for path in lesson.paths)))),
        keep=tuple(each for each in lesson.keep if each and each in "\n".join(texts(lesson).values())),
    )


def sparing(keep: Iterable[str], redact: Callable[[str], str]) -> Callable[[str], str]:
    """Return `redact`, but leaving each of `keep` as it is wherever it stands as whole words."""
    if not (kept := sorted(filter(None, keep), key=len, reverse=True)):
        return redact
    between = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, kept))})(?!\w)")
    return lambda text: "".join(
        piece if place % 2 else redact(piece) for place, piece in enumerate(between.split(plain(text)))
    )


def checked(lesson: Lesson, redact: Callable[[str], str]) -> Lesson:
    """Return the lesson redacted and tidied, or raise if it may not be stored."""
    if lesson.kind not in KINDS:
        raise BeaconError(f"unknown kind {lesson.kind[:40]!r}; use one of {', '.join(KINDS)}")
    if len(lesson.tags) > MAX_TAGS:
        raise BeaconError(f"the lesson has {len(lesson.tags)} tags and the limit is {MAX_TAGS}; drop some")
    texts = {"title": lesson.title, "body": lesson.body, "applicability": lesson.applicability, "short": lesson.short}
    for name, text in texts.items():
        bounded(name, text)
    for tag in lesson.tags:
        bounded("tag", tag)
    for path in lesson.paths:
        bounded("path", path)
    lesson = redacted(lesson, redact)
    for name, text in (("title", lesson.title), ("body", lesson.body)):
        if not text:
            raise BeaconError(f"the lesson's {name} is empty; give one with --{name}")
    return lesson


def alterations(typed: Mapping[str, str], redact: Callable[[str], str]) -> tuple[str, ...]:
    """Return a sentence for each way in which storing these texts, which are by field, changes them."""
    seen = {name: visible(text) for name, text in typed.items()}
    notes = []
    if lost := {name: len(typed[name]) - len(text) for name, text in seen.items() if text != typed[name]}:
        notes.append(f"removed {count(sum(lost.values()), 'invisible character')} from its {' and '.join(lost)}")
    if hidden := [name for name, text in seen.items() if redact(text) != plain(text)]:
        notes.append(f"redaction changed its {' and '.join(hidden)}")
    return tuple(notes)


def texts(lesson: Lesson) -> dict[str, str]:
    """Every field as text, in the order that they are shown."""
    fields = {"title": lesson.title, "kind": lesson.kind, "applicability": lesson.applicability}
    lists = {"tags": ", ".join(lesson.tags), "paths": ", ".join(lesson.paths)}
    return fields | lists | {"short": lesson.short, "body": lesson.body}


def differences(one: Lesson, other: Lesson) -> list[str]:
    """The fields that differ by more than white space or the order of tags."""
    left, right = (texts(evolve(each, tags=sorted(each.tags))) for each in (one, other))
    return [name for name in left if left[name].split() != right[name].split()]


def merged(lesson: Lesson, other: Lesson, fields: Iterable[str]) -> Lesson:
    """`lesson`, with these fields taken from `other`."""
    return evolve(lesson, **{name: getattr(other, name) for name in fields})


def similar(lesson: Lesson, memories: Iterable[Memory], least: float = NEAR_DUPLICATE) -> list[Memory]:
    """The memories that say much the same, closest first."""
    scored = [(score, memory) for memory in memories if (score := likeness(lesson, memory.lesson)) >= least]
    return [memory for _, memory in sorted(scored, key=lambda pair: -pair[0])]


class Wordings:
    """An index of lessons' words, for finding near-duplicates among many."""

    def __init__(self, lessons: Iterable[Lesson]) -> None:
        self._lessons = list(lessons)
        self._title_sizes: list[int] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        for place, lesson in enumerate(self._lessons):
            title, whole = _terms(lesson)
            self._title_sizes.append(len(title))
            for term in whole:
                self._holders[term].append(place)

    def has_near_duplicate(self, lesson: Lesson) -> bool:
        title, whole = _terms(lesson)
        sizes, shared = self._title_sizes, Counter(chain.from_iterable(self._holders.get(term, ()) for term in whole))
        # Only those that share enough terms for it, whether by the whole or by the titles.
        hopeful = (
            place for place, count in shared.items() if 2 * count >= NEAR_DUPLICATE * (len(title) + sizes[place])
        )
        return any(likeness(lesson, self._lessons[place]) >= NEAR_DUPLICATE for place in hopeful)


def likeness(one: Lesson, other: Lesson) -> float:
    """Return the share of words in common, from 0 to 1. It is halved if each title names what the other lacks."""
    (title, whole), (other_title, other_whole) = _terms(one), _terms(other)
    score = max(_overlap(whole, other_whole), 0.7 * _overlap(title, other_title))
    return score / 2 if score and _names_more(one, other_whole) and _names_more(other, whole) else score


def _names_more(lesson: Lesson, other_terms: Sequence[str]) -> bool:
    """Whether its title quotes a name or a command that is not among `other_terms`."""
    return not set(terms(" ".join(_QUOTED.findall(lesson.title)))).issubset(other_terms)


@lru_cache(32768)  # A server compares the same lessons again after each change to one of them.
def _terms(lesson: Lesson) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the distinct terms of the title, and of the title and body."""
    title = set(terms(lesson.title))
    return tuple(title), tuple(title.union(terms(lesson.body)))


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


def _overlap(one: Sequence[str], other: Sequence[str]) -> float:
    return 2 * len(set(one).intersection(other)) / (len(one) + len(other)) if one and other else 0.0


def redacted_memory(memory: R, redact: Callable[[str], str]) -> R:
    """Return a memory or candidate with today's redaction, which may hide more than that at its approval."""
    evidence = tuple(
        evolve(
            each,
            summary=redact(each.summary),
            excerpts=tuple(evolve(e, text=redact(e.text), output=redact(e.output)) for e in each.excerpts),
            quotes=tuple(evolve(quote, text=redact(quote.text)) for quote in each.quotes),
        )
        for each in memory.evidence
    )
    project = projects.redacted(memory.project, redact)
    return evolve(memory, lesson=redacted(memory.lesson, redact), evidence=evidence, project=project)
