"""What a writer is asked, and what it answers."""

from collections.abc import Mapping

from attrs import field, frozen

from beacon_core.model.evaluation import Usage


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
