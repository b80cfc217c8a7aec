"""A moment in one session that may hold a lesson."""

from typing import Literal

from attrs import frozen

from beacon_core.model.event import Event
from beacon_core.model.memory import Lesson


@frozen(kw_only=True)
class Episode:
    kind: Literal["fix", "correction"]
    score: float
    """From 0 to 1: how likely it is to be worth keeping. It is a rule of thumb, not a probability."""
    events: tuple[Event, ...]
    """A fix: the failure, what changed and the pass. A correction: the act, and the words."""
    signature: str
    """Equal for episodes about the same problem."""
    steps: int
    """Commands and edits that it cost."""
    draft: Lesson
