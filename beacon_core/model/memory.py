"""A lesson under review (a candidate) and an approved one (a memory)."""

import hashlib
from typing import Literal, get_args

from attrs import frozen

from beacon_core.model.project import Project

Kind = Literal["workflow", "correction", "debugging_pattern", "gotcha", "convention"]
State = Literal["candidate", "approved", "rejected", "superseded"]
KINDS: tuple[str, ...] = get_args(Kind)
STATES: tuple[str, ...] = get_args(State)


@frozen(kw_only=True)
class Lesson:
    """The text that a person reviews."""

    kind: str
    title: str
    body: str
    applicability: str = ""
    tags: tuple[str, ...] = ()


@frozen(kw_only=True)
class Excerpt:
    """A redacted copy of one event, kept because harnesses delete their transcripts."""

    number: int
    type: str
    text: str
    status: str = ""
    exit_code: int | None = None
    output: str = ""


@frozen(kw_only=True)
class Evidence:
    trace_id: str
    event_ids: tuple[str, ...] = ()
    summary: str = ""
    """The trace's title: the task that produced the lesson."""
    excerpts: tuple[Excerpt, ...] = ()


@frozen(kw_only=True)
class Candidate:
    id: str
    state: State = "candidate"
    lesson: Lesson
    project: Project
    evidence: tuple[Evidence, ...] = ()
    signature: str = ""
    """Of the error or correction that it is about, when that is known."""
    created_at: str
    updated_at: str
    memory_id: str = ""
    source_evaluation_id: str = ""
    approved_at: str = ""
    rejected_at: str = ""
    superseded_at: str = ""
    superseded_by: str = ""
    review_reason: str = ""


@frozen(kw_only=True)
class Memory:
    id: str
    candidate_id: str
    lesson: Lesson
    project: Project
    evidence: tuple[Evidence, ...] = ()
    signature: str = ""
    """Of the error or correction that it is about, when that is known."""
    created_at: str
    updated_at: str
    superseded_by: str = ""


@frozen(kw_only=True)
class Review:
    """One step in the history of a candidate and its memory."""

    action: Literal["created", "approved", "rejected", "superseded", "edited"]
    at: str
    reason: str = ""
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
    """The original Beacon's id scheme."""
    return f"{prefix}_{hashlib.sha256(chr(0).join(parts).encode()).hexdigest()[:32]}"
