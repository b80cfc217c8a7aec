"""What an evaluator is asked, and what it answers."""

from attrs import field, frozen

from beacon_core.model.event import Event


@frozen(kw_only=True)
class Question:
    """A yes/no question, worded so that yes is good."""

    id: str
    prompt: str
    yes: str
    no: str


@frozen(kw_only=True)
class Projection:
    """The bounded, redacted view of a trace that gets scored. Gaps in the event numbers are omissions."""

    trace_id: str
    title: str
    harness: str
    repository: str
    event_count: int
    """Of the whole trace."""
    events: tuple[Event, ...]


@frozen(kw_only=True)
class Answer:
    id: str
    probability: float
    confidence: float | None = None
    reason: str = ""


@frozen(kw_only=True)
class Usage:
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


@frozen(kw_only=True)
class Verdict:
    answers: tuple[Answer, ...]
    model: str = ""
    """The model that answered, which is not always the one asked for."""
    usage: Usage = field(factory=Usage)
