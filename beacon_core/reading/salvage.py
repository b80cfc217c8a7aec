"""The records on a line that the strict JSON parser refused."""

import json
import re
from collections.abc import Iterator
from typing import Any

from beacon_core.model.trace import Skipped

LENIENT = json.JSONDecoder(strict=False)
_PADDING = re.compile("[\\s\ufeff\0]*")
_FIRST_KEY = re.compile(r'\{\s*"([^"]*)"')
# A string or a brace in reversed JSON, where an escaped quote comes before its backslash.
_REVERSED_TOKEN = re.compile(r'"(?:[^"]++|"(?=\\))*+"?|[{}]')


def salvage(line: bytes, number: int, previous: dict[str, Any]) -> Iterator[Any]:
    """Every value on the line, and a `Skipped` for what is left. `previous` is the record before it."""
    text = line.decode(errors="replace")
    position = 0
    while (position := _PADDING.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = LENIENT.raw_decode(text, position)
        except RecursionError:
            yield Skipped(line=number, reason="JSON is nested too deeply")
            return
        except ValueError:
            yield from _after_damage(text[position:], number, previous)
            return
        yield value
        if not isinstance(value, dict):
            return


def _after_damage(text: str, number: int, previous: dict[str, Any]) -> Iterator[Any]:
    """Report a damaged line, and yield any whole records that a resumed harness appended to it."""
    records = list(_appended(text, previous))
    if records:
        yield Skipped(line=number, reason="a record is cut off; what follows it on the line was read")
    else:
        yield Skipped(line=number, reason="not valid JSON" if text.endswith("\n") else "the last line is cut off")
    yield from reversed(records)


def _appended(text: str, previous: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The whole records that end `text`, last first."""
    first_key = _FIRST_KEY.match(text)
    for number, (start, end) in enumerate(_final_objects(text)):
        try:
            record = LENIENT.decode(text[start:end])
        except (ValueError, RecursionError):
            return
        if not record:
            return
        # Where a value was due, this may be a part of the stump, so it must end a finished line
        # and look like the file's records.
        if text[max(start - 20, 0) : start].rstrip().endswith((":", ",", "[")):
            starts_alike = first_key and first_key[1] == next(iter(record))
            if number or not (text.endswith("\n") and (starts_alike or len(record.keys() & previous.keys()) > 1)):
                return
        yield record


def _final_objects(text: str) -> Iterator[tuple[int, int]]:
    """The spans of the balanced braces that end `text`, last first. Reading backwards keeps this linear."""
    backwards, size = text[::-1], len(text)
    depth = opened = closed = 0
    for token in _REVERSED_TOKEN.finditer(backwards):
        if depth == 0:
            if token[0] != "}" or not _PADDING.fullmatch(backwards, closed, token.start()):
                return
            opened = token.start()
        depth += (token[0] == "}") - (token[0] == "{")
        if depth == 0:
            closed = token.end()
            yield size - closed, size - opened
