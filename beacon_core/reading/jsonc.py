"""Adding and removing one member of a JSON file that may hold comments, leaving every other byte alone."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/|[{}\[\],:]|[^\s\ufeff{}\[\],:"/]+|[^\s\ufeff]', re.DOTALL)
_Token = re.Match[str]


@frozen
class _Member:
    """A member of an object, with the indexes of its first and last tokens."""

    name: str
    first: int
    last: int


def load(text: str) -> Any:
    """Parse JSON that may have comments and trailing commas. Raises `ValueError`."""
    words = [token[0] for token in _tokens(text)]
    kept = (w for w, after in zip(words, [*words[1:], ""], strict=False) if w != "," or after not in ("}", "]"))
    return json.loads(" ".join(kept) or "{}")


def read_settings(path: Path) -> dict[str, Any]:
    """Return a harness's settings: none if the file is missing, or broken, which the harness itself reports."""
    try:
        found = load(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def insert(text: str, keys: Sequence[str], value: object) -> str:
    """Add the member at `keys`, which must not exist, with any objects that lead to it."""
    if not _tokens(text):
        text += "\n{}\n" if text.strip() else "{}\n"
    tokens = _tokens(text)
    start, depth = _descend(tokens, keys[:-1])
    for key in reversed(keys[depth + 1 :]):
        value = {key: value}
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    indent = newline + unit * (depth + 1)
    member = f"{indent}{json.dumps(keys[depth])}: " + json.dumps(value, indent=unit).replace("\n", indent)
    # First in its object, so that no comma has to go after someone's last member or comment.
    position = tokens[start].end()
    ending = "," if _members(tokens, start) else newline + unit * depth if text[position] == "}" else ""
    return text[:position] + member + ending + text[position:]


def remove(text: str, keys: Sequence[str]) -> str:
    tokens = _tokens(text)
    start, _ = _descend(tokens, keys[:-1])
    member = next(each for each in reversed(_members(tokens, start)) if each.name == keys[-1])
    before, after = text[: tokens[member.first].start()], text[tokens[member.last].end() :]
    previous, following = tokens[member.first - 1], tokens[member.last + 1]
    if following[0] == ",":
        after = text[tokens[member.last].end() : following.start()] + text[following.end() :]
    elif previous[0] == ",":
        before = before[: previous.start()] + before[previous.end() :]
    elif before.rstrip().endswith("{") and after.lstrip().startswith("}"):
        after = after.lstrip()
    # The line break before the member goes too, unless that would join the rest to a `//` comment.
    return (
        before.rstrip() if after[:1] in "\r\n" or "//" not in text[previous.end() : len(before)] else before
    ) + after


def _tokens(text: str) -> list[_Token]:
    return [token for token in _TOKEN.finditer(text) if not token[0].startswith(("//", "/*"))]


def _descend(tokens: list[_Token], keys: Sequence[str]) -> tuple[int, int]:
    """The opening brace of the deepest object along `keys`, and how many keys led to it."""
    start = 0
    for depth, key in enumerate(keys):
        member = next((each for each in reversed(_members(tokens, start)) if each.name == key), None)
        if member is None:
            return start, depth
        start = member.first + 2
    return start, len(keys)


def _members(tokens: list[_Token], start: int) -> list[_Member]:
    members = []
    index = start + 1
    while tokens[index][0] != "}":
        last, depth = index + 2, 0
        while depth := depth + (tokens[last][0] in "{[") - (tokens[last][0] in "}]"):
            last += 1
        members.append(_Member(json.loads(tokens[index][0]), index, last))
        index = last + 1 + (tokens[last + 1][0] == ",")
    return members
