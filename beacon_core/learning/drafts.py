"""A batch of drafts, as a model sends it."""

from typing import Annotated, Any, Literal

import msgspec

from beacon_core.errors import BeaconError
from beacon_core.model.memory import Kind, Lesson

MOST_QUOTES = 20


class Citation(msgspec.Struct, frozen=True):
    event: str
    quote: str


class Draft(msgspec.Struct, frozen=True, kw_only=True):
    # Evidence comes first, so that a model that follows the schema quotes before it concludes.
    evidence: Annotated[list[Citation], msgspec.Meta(min_length=1, max_length=MOST_QUOTES)]
    kind: Kind
    title: str
    body: str
    applicability: str | None = None
    short: str | None = None
    tags: list[str] | None = None
    paths: list[str] | None = None
    patterns: list[str] | None = None
    replaces: str | None = None
    worth: Literal[1, 2, 3] | None = None

    @property
    def lesson(self) -> Lesson:
        return Lesson(
            kind=self.kind,
            title=self.title,
            body=self.body,
            applicability=self.applicability or "",
            short=self.short or "",
            tags=tuple(self.tags or ()),
            paths=tuple(self.paths or ()),
        )


class Batch(msgspec.Struct, frozen=True):
    lessons: list[Any]
    """Not yet drafts, so that one malformed draft costs only itself."""
    part: str | None = None


def parse_batch(text: str) -> Batch:
    try:
        return msgspec.json.decode(text, type=Batch)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BeaconError(f'the batch is unreadable ({error}); send JSON like {{"part": "…", "lessons": []}}') from None


def parse_draft(item: object) -> Draft:
    try:
        return msgspec.convert(item, Draft)
    except msgspec.ValidationError as error:
        raise BeaconError(
            f"{error}; a draft needs `kind` (workflow, correction, debugging_pattern, gotcha or convention), `title`, "
            f'`body`, and `evidence` with 1 to {MOST_QUOTES} of {{"event", "quote"}}; any `worth` is 1, 2 or 3'
        ) from None


def title_of(item: object) -> str:
    """Return what names a draft in a refusal, however malformed the draft is."""
    return str(item.get("title", "")) if isinstance(item, dict) else ""


def batch_schema() -> dict[str, Any]:
    """Return the JSON Schema of a writer's answer, in the strict form: every key required, and no others."""
    _, components = msgspec.json.schema_components([Draft])
    for each in components.values():
        each |= {"required": list(each["properties"]), "additionalProperties": False}
        for field in each["properties"].values():
            field.pop("default", None)
    lessons = {"type": "array", "items": {"$ref": "#/$defs/Draft"}}
    return {
        "type": "object",
        "properties": {"lessons": lessons},
        "required": ["lessons"],
        "additionalProperties": False,
        "$defs": components,
    }
