"""A lesson under review (a candidate) and an approved one (a memory).

These records cannot hold invisible text: it is dropped as they are built, whether from a flag, a file, a plugin or
a row that an earlier release stored. So what a reviewer is shown is all that an agent is served.
"""

import hashlib
from collections.abc import Iterable
from typing import Literal, get_args

from attrs import field, frozen

from beacon_core.model.project import Project
from beacon_core.model.visible import visible

Kind = Literal["workflow", "correction", "debugging_pattern", "gotcha", "convention"]
State = Literal["candidate", "approved", "rejected", "superseded"]
KINDS: tuple[str, ...] = get_args(Kind)
STATES: tuple[str, ...] = get_args(State)


def _each_visible(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(visible, texts))


@frozen(kw_only=True)
class Lesson:
    """The text that a person reviews."""

    kind: str
    title: str = field(converter=visible)
    body: str = field(converter=visible)
    applicability: str = field(default="", converter=visible)
    tags: tuple[str, ...] = field(default=(), converter=_each_visible)
    short: str = field(default="", converter=visible)
    """One line that stands for the whole lesson in a pin."""
    paths: tuple[str, ...] = field(default=(), converter=_each_visible)
    """Globs, from the repository's root, of the files that it is about. With none, it is about all of them."""
    keep: tuple[str, ...] = field(default=(), converter=_each_visible)
    """Pieces of its text that a person has said are no secret. Redaction leaves them."""

    @property
    def digest(self) -> str:
        """Changes with the wording, but not with white space or the order of tags."""
        parts = (self.kind, self.title, self.applicability, self.body, *sorted(self.tags))
        if self.short or self.paths:
            parts = (*parts, "short", self.short, "paths", *sorted(self.paths))
        return record_id("lesson", *(" ".join(part.split()) for part in parts))[-16:]


@frozen(kw_only=True)
class Reference:
    """A path, or a runner's target, script or task, that a lesson cites and that existed when it was approved."""

    kind: str
    name: str = field(converter=visible)
    folder: str = field(default="", converter=visible)
    """Of the file that defines the target, script or task, from the repository's root."""

    def __str__(self) -> str:
        """As shared files hold it, such as `path scripts/seed.sh` or `script lint web`."""
        return f"{self.kind} {self.name} {self.folder}".strip()


@frozen(kw_only=True)
class Excerpt:
    """A redacted copy of one event, kept because harnesses delete their transcripts."""

    number: int
    type: str
    text: str = field(converter=visible)
    status: str = ""
    exit_code: int | None = None
    output: str = field(default="", converter=visible)


@frozen(kw_only=True)
class Quote:
    """Words that a draft's writer gave as its grounds, and that were found in the event."""

    number: int
    text: str = field(converter=visible)
    speaker: str = ""
    """`person`, `agent`, `task`, `tool` or `note`."""


@frozen(kw_only=True)
class Mark:
    """Something about a draft that its reviewer should look at before approving it."""

    kind: str
    text: str = field(converter=visible)


@frozen(kw_only=True)
class Evidence:
    trace_id: str = field(converter=visible)
    event_ids: tuple[str, ...] = ()
    summary: str = field(default="", converter=visible)
    """The trace's title: the task that produced the lesson."""
    excerpts: tuple[Excerpt, ...] = ()
    quotes: tuple[Quote, ...] = ()


@frozen(kw_only=True)
class Candidate:
    id: str
    state: State = "candidate"
    lesson: Lesson
    project: Project
    evidence: tuple[Evidence, ...] = ()
    signature: str = field(default="", converter=visible)
    """Of the error or correction that it is about, when that is known."""
    references: tuple[Reference, ...] = ()
    created_at: str
    updated_at: str
    memory_id: str = ""
    source_evaluation_id: str = ""
    approved_at: str = ""
    rejected_at: str = ""
    superseded_at: str = ""
    superseded_by: str = ""
    review_reason: str = field(default="", converter=visible)
    pattern: str = ""
    """The name of the pattern that it was made from."""
    other_signatures: tuple[str, ...] = ()
    """Of that pattern's other errors."""
    shared_id: str = ""
    """For an imported file: the id that its memory has throughout the team."""
    retires: tuple[str, ...] = ()
    """The ids of the memories that it supersedes once it is approved."""
    shared_path: str = field(default="", converter=visible)
    """For an imported file: where it is, from the repository's root."""
    alterations: tuple[str, ...] = ()
    """For an imported file: how the lesson differs from what its author wrote."""
    retirement: bool = False
    """It adds no lesson, and only asks whether to retire those in `retires`."""
    replacement: str = ""
    """For a retirement: the memory that takes their place, if any does."""
    writer: str = field(default="", converter=visible)
    """For a model's draft: `agent`, or the name and model of a writer plugin."""
    marks: tuple[Mark, ...] = ()
    worth: int = 2
    """From 1 to 3, as its writer judged it."""
    sessions: int = 0
    """For a model's draft: how many its quotes and its patterns come from, as Beacon counted them."""


@frozen(kw_only=True)
class Memory:
    id: str
    candidate_id: str
    lesson: Lesson
    project: Project
    evidence: tuple[Evidence, ...] = ()
    signature: str = field(default="", converter=visible)
    """Of the error or correction that it is about, when that is known."""
    references: tuple[Reference, ...] = ()
    created_at: str
    updated_at: str
    superseded_by: str = ""
    """The memory that replaced it or, if none did, the candidate that retired it."""
    other_signatures: tuple[str, ...] = ()
    """Of the other errors in its evidence or its pattern."""
    pattern: str = ""
    """The name of the pattern that it was made from."""

    @property
    def withdrawn(self) -> bool:
        """Retired with nothing in its place, because its shared file was deleted."""
        return self.superseded_by.startswith("candidate_")


@frozen(kw_only=True)
class Review:
    """One step in the history of a candidate and its memory."""

    action: Literal["created", "approved", "rejected", "superseded", "edited", "reopened", "retired", "restored"]
    at: str
    reason: str = field(default="", converter=visible)
    lesson: Lesson | None = None
    """The text as this step left it, when the step set any."""
    replacement: str = ""


@frozen(kw_only=True)
class Match:
    """A ranker's verdict on one memory."""

    memory_id: str
    score: float
    strong: bool = False
    why: str = ""


def record_id(prefix: str, *parts: str) -> str:
    """Return an id made from `parts` as the original Beacon makes them."""
    return f"{prefix}_{hashlib.sha256(chr(0).join(parts).encode()).hexdigest()[:32]}"
