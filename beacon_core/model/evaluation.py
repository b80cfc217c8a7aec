"""What an evaluator or a writer is asked, and what it answers."""

from collections.abc import Mapping

from attrs import field, frozen

from beacon_core.model.event import Event
from beacon_core.model.project import Project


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
class Setting:
    """Becomes the flag `--<evaluator>-<name>`."""

    name: str
    help: str
    default: str = ""
    variables: tuple[str, ...] = ()
    """Environment variables, in order of precedence; by default `BEACON_<EVALUATOR>_<NAME>`."""
    secret: bool = False
    """Never printed or stored."""


@frozen(kw_only=True)
class Request:
    projection: Projection
    questions: tuple[Question, ...]
    rubric_version: str
    rubric_hash: str
    settings: Mapping[str, str] = field(factory=dict, repr=False)
    timeout: float = 10
    """Seconds for one attempt."""


@frozen(kw_only=True)
class Preview:
    payload: str = ""
    """The exact JSON body that would be sent."""
    cost_usd: float = 0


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


@frozen(kw_only=True)
class Evaluation:
    """A verdict as stored, with where it came from."""

    id: str
    project: Project
    trace_id: str
    trace_title: str
    harness: str
    session_id: str
    cwd: str = ""
    event_ids: tuple[str, ...] = ()
    """Of the events that the evaluator saw."""
    evaluator: str
    """Its name, then `:` and its destination if it has one."""
    rubric_version: str
    rubric_hash: str
    questions: tuple[Question, ...]
    verdict: Verdict
    cost_usd: float = 0
    fingerprint: str = ""
    """Equal when scoring again would ask the same thing."""
    status: str = "completed"
    created_at: str
    updated_at: str


@frozen(kw_only=True)
class Prompt:
    instructions: str
    text: str
    """One redacted part of a digest."""
    schema: Mapping[str, object]
    """The JSON Schema that the answer should follow."""
    max_output_tokens: int
    settings: Mapping[str, str] = field(factory=dict, repr=False)
    timeout: float = 300
    """Seconds for one attempt."""


@frozen(kw_only=True)
class Reply:
    json: str
    """As the model wrote it. Beacon parses and checks it."""
    problem: str = ""
    """Why it is no answer although it was paid for, as when it was cut off or refused."""
    model: str = ""
    usage: Usage = field(factory=Usage)
