"""The dashboard's own addresses."""

from collections.abc import Mapping
from urllib.parse import quote, urlencode


def link(path: str, kept: Mapping[str, object] | None = None, **more: object) -> str:
    parameters = {**(kept or {}), **more}
    return f"{path}?{urlencode(parameters)}" if parameters else path


def lesson_link(record_id: str) -> str:
    return f"/memory/{quote(record_id, safe='')}"


def trace_link(trace_id: str, number: int | None = None) -> str:
    path = f"/traces/{quote(trace_id, safe=':')}"
    return f"{path}?event={number}#event-{number}" if number else path


def event_numbers(evidence: Mapping[str, object]) -> list[int]:
    """Of the cited events. The original Beacon's event ids hold no number, and are left out."""
    ids = evidence.get("event_ids")
    parts = (each.rpartition("#") for each in ids) if isinstance(ids, list) else ()
    return [int(number) for trace, _, number in parts if trace == evidence["trace_id"] and number.isdecimal()]
