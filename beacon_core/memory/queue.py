"""What waits for a person, and the decisions that they can make about each item."""

from attrs import asdict, frozen

from beacon_core.errors import BeaconError
from beacon_core.memory.lessons import Wording
from beacon_core.memory.review import Reviewer
from beacon_core.model.memory import Evidence, Lesson, Memory
from beacon_core.model.pattern import Finding
from beacon_core.model.project import Project

_FIELDS = ("title", "kind", "applicability", "tags")


@frozen(kw_only=True)
class Item:
    """A pending candidate, or a suggestion that becomes one only when it is decided."""

    lesson: Lesson
    project: Project
    evidence: tuple[Evidence, ...]
    candidate_id: str = ""
    suggestion: Finding | None = None


def approve(reviewer: Reviewer, item: Item, lesson: Lesson, replacing: Memory | None = None) -> Memory:
    with reviewer.store.transaction():
        memory = reviewer.approve(_candidate(reviewer, item), Wording(**asdict(lesson, recurse=False))).memory
        if replacing:
            reviewer.supersede(replacing.candidate_id, memory.id)
    return memory


def reject(reviewer: Reviewer, item: Item) -> None:
    with reviewer.store.transaction():
        reviewer.reject(_candidate(reviewer, item))


def give_way(reviewer: Reviewer, item: Item, kept: Memory) -> None:
    with reviewer.store.transaction():
        reviewer.supersede(_candidate(reviewer, item), kept.id)


def _candidate(reviewer: Reviewer, item: Item) -> str:
    if not item.project.id:
        raise BeaconError(
            "its repository is unknown; use `beacon memory candidates create --suggestion` with --project"
        )
    return item.candidate_id or reviewer.create(item.lesson, item.project, item.evidence, item.suggestion).id


def as_text(lesson: Lesson) -> str:
    """For an editor: a line for each field, a blank line, then the body."""
    values = (lesson.title, lesson.kind, lesson.applicability, ", ".join(lesson.tags))
    return "".join(f"{name}: {value}\n" for name, value in zip(_FIELDS, values, strict=True)) + f"\n{lesson.body}\n"


def from_text(text: str) -> Lesson:
    header, _, body = text.lstrip("\ufeff").replace("\r\n", "\n").lstrip().partition("\n\n")
    fields = {}
    for line in header.split("\n"):
        name, _, value = line.partition(":")
        if name.strip().lower() not in _FIELDS:
            raise BeaconError(f"lines before the first blank one must start with {':, '.join(_FIELDS)}:")
        fields[name.strip().lower()] = value.strip()
    title, kind, applicability, tags = (fields.get(name, "") for name in _FIELDS)
    return Lesson(kind=kind, title=title, body=body, applicability=applicability, tags=tuple(tags.split(",")))
