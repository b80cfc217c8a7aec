"""Tool arguments and results that a harness stores as text, which is usually JSON. For normalizers."""

from contextlib import suppress
from typing import Any

from beacon_core.reading.jsonl import parse_json


def parse_if_json(value: Any) -> Any:
    """The object or list that text spells. Anything else, such as garbled arguments, comes back as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return parse_json(value)
    return value
