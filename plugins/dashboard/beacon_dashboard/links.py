"""The dashboard's own addresses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

_SECTIONS = {"pattern": "patterns", "suggestion": "suggestions"}


@dataclass(frozen=True)
class Links:
    kept: Mapping[str, str] = field(default_factory=dict)
    """The chosen project, which every address carries on."""

    def to(self, path: str, given: Mapping[str, object] | None = None, **more: object) -> str:
        """A parameter that is None is left out."""
        parameters = {**self.kept, **(given or {}), **more}
        query = urlencode({name: value for name, value in parameters.items() if value is not None})
        return f"{path}?{query}" if query else path

    def record(self, record_id: str) -> str:
        """Of a pattern, a suggestion or a lesson."""
        section = _SECTIONS.get(record_id.partition("_")[0], "memory")
        return self.to(f"/{section}/{quote(record_id, safe='')}")

    def trace(self, trace_id: str, given: Mapping[str, object] | None = None) -> str:
        return self.to(trace_path(trace_id), given)

    def event(self, trace_id: str, number: int, given: Mapping[str, object] | None = None) -> str:
        return f"{self.to(trace_path(trace_id), given, event=number)}#event-{number}"

    def seen_by(self, evaluation: Mapping[str, Any]) -> Callable[[int], str]:
        """The address of an event that the evaluator saw. Any other number in its reasons may mean something else."""
        trace = evaluation["trace"]
        seen = trace.get("event_ids", ()) if evaluation["indexed"] else ()
        return lambda number: self.event(trace["id"], number) if f"{trace['id']}#{number}" in seen else ""


def trace_path(trace_id: str) -> str:
    return f"/traces/{quote(trace_id, safe=':')}"


def event_numbers(evidence: Mapping[str, object]) -> list[int]:
    """Of the cited events. The original Beacon's event ids hold no number, and are left out."""
    ids = evidence.get("event_ids")
    parts = (each.rpartition("#") for each in ids) if isinstance(ids, list) else ()
    return [int(number) for trace, _, number in parts if trace == evidence["trace_id"] and number.isdecimal()]
