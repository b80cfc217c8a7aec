"""Optional nested fields. A field of the wrong type raises, so that its line is reported."""

from typing import Any

from beacon_core import Record


def value(record: Record, path: str) -> Any:
    """What is at a dotted path, or None."""
    found: Any = record
    for name in path.split("."):
        if (found := found.get(name)) is None:
            break
    return found


def text(record: Record, *paths: str) -> str:
    """The first of these fields that is not empty."""
    for path in paths:
        found = value(record, path)
        if not isinstance(found, str | None):
            raise TypeError(f"{path} is not text")
        if found:
            return found
    return ""
