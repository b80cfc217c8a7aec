"""What waits for a person, and the decisions that they can make about each item."""

from collections.abc import Callable
from typing import Self

from attrs import asdict, frozen

from beacon_core import BeaconError, Evidence, Lesson, Memory, Project
from beacon_core.toolkit.memory import Candidate, Effects, Reviewer, Wording, lessons
from beacon_core.toolkit.text import count

_FIELDS = ("title", "kind", "applicability", "short", "tags", "paths")


@frozen(kw_only=True)
class Item:
    """A pending candidate, or a draft that becomes one only when it is decided."""

    lesson: Lesson
    project: Project
    evidence: tuple[Evidence, ...]
    origin: str
    """Where it comes from, in a few words."""
    propose: Callable[[Reviewer], Candidate]
    """Gives its candidate, storing that first if need be."""
    candidate: Candidate | None = None
    spread: str = ""
    """Of a suggestion: how its sessions lie in time."""

    @classmethod
    def of(cls, candidate: Candidate) -> Self:
        drafted = candidate.writer and f", written by {candidate.writer} from {count(candidate.sessions, 'session')}"
        return cls(
            lesson=candidate.lesson,
            project=candidate.project,
            evidence=candidate.evidence,
            origin=f"{candidate.id[:18]}{drafted}",
            propose=lambda reviewer: reviewer.store.find(Candidate, candidate.id),
            candidate=candidate,
        )

    @property
    def is_shared(self) -> bool:
        return bool(self.candidate and self.candidate.shared_id)

    @property
    def is_retirement(self) -> bool:
        return bool(self.candidate and self.candidate.retirement)


def approve(reviewer: Reviewer, item: Item, lesson: Lesson, shown: Effects, replacing: Memory | None) -> Candidate:
    with reviewer.store.transaction():
        approval = reviewer.approve(_candidate_id(reviewer, item), Wording(**asdict(lesson, recurse=False)))
        if approval.effects.redacted(reviewer.redact) != shown:
            raise BeaconError("what it would change is no longer what was shown; read it again")
        if replacing:
            reviewer.supersede(replacing.candidate_id, approval.memory.id)
    return approval.candidate


def reject(reviewer: Reviewer, item: Item, reason: str) -> Candidate:
    with reviewer.store.transaction():
        return reviewer.reject(_candidate_id(reviewer, item), reason)


def supersede(reviewer: Reviewer, item: Item, kept: Memory) -> Candidate:
    with reviewer.store.transaction():
        return reviewer.supersede(_candidate_id(reviewer, item), kept.id)


def _candidate_id(reviewer: Reviewer, item: Item) -> str:
    if not item.project.id:
        raise BeaconError(
            "its repository is unknown; use `beacon memory candidates create --suggestion` with --project"
        )
    candidate = item.propose(reviewer)
    if candidate.state != "candidate":
        raise BeaconError(f"{candidate.id} has been {candidate.state} since this review began; skip it")
    return candidate.id


def as_text(lesson: Lesson) -> str:
    """Return a lesson for an editor: a line for each field, a blank line, then the body."""
    texts = lessons.texts(lesson)
    return "".join(f"{name}: {texts[name]}\n" for name in _FIELDS) + f"\n{lesson.body}\n"


def from_text(text: str) -> Wording:
    header, _, body = text.lstrip("\ufeff").replace("\r\n", "\n").lstrip().partition("\n\n")
    fields = {}
    for line in header.split("\n"):
        name, _, value = line.partition(":")
        if name.strip().lower() not in _FIELDS:
            raise BeaconError(f"lines before the first blank one must start with {':, '.join(_FIELDS)}:")
        fields[name.strip().lower()] = value.strip()
    title, kind, applicability, short, tags, paths = (fields.get(name, "") for name in _FIELDS)
    return Wording(
        kind=kind,
        title=title,
        body=body,
        applicability=applicability,
        short=short,
        tags=tuple(tags.split(",")),
        paths=tuple(paths.split(", ")),  # A glob may hold a comma, as in `*.{ts,tsx}`.
    )
