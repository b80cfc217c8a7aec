"""Moments in a session that may hold a lesson, and the suggestions made of them."""

from typing import Literal

from attrs import frozen

from beacon_core.model.event import Event
from beacon_core.model.memory import Lesson
from beacon_core.model.project import Project


@frozen(kw_only=True)
class Episode:
    kind: Literal["fix", "correction"]
    score: float
    """From 0 to 1: how likely it is to be worth keeping. It is a rule of thumb, not a probability."""
    events: tuple[Event, ...]
    """A fix: the failure, what changed and the pass. A correction: the act, the words and what followed."""
    signature: str
    """Equal for episodes about the same problem."""
    steps: int
    """Commands and edits that it cost."""
    draft: Lesson


@frozen(kw_only=True)
class Citation:
    trace_id: str
    numbers: tuple[int, ...]


@frozen(kw_only=True)
class Finding:
    """An episode as the index keeps it."""

    kind: str
    score: float
    signature: str
    steps: int
    draft: Lesson
    citations: tuple[Citation, ...]


@frozen(kw_only=True)
class Findings:
    """Of one session together with its subagents."""

    episodes: tuple[Finding, ...] = ()
    signatures: tuple[str, ...] = ()
    """Of every error that it met, fixed or not."""
    recalled: tuple[str, ...] = ()
    """The ids of the memories that Beacon handed to it."""
    error: str = ""
    """Why the session could not be analysed."""


@frozen(kw_only=True)
class Suggestion:
    id: str
    draft: Lesson
    score: float
    signature: str
    is_fix: bool
    sessions: int
    harnesses: tuple[str, ...]
    project: Project
    citations: tuple[Citation, ...]
    """Those of the episode that the draft came from are first."""
