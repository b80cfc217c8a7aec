"""What each review changed in a lesson, word by word."""

import re
from difflib import SequenceMatcher

from beacon_dashboard.query import Json

_FIELDS = {"title": "Title", "kind": "Kind", "applicability": "Applies", "body": "Body", "tags": "Tags"}
_WORD = re.compile(r"\S+\s*|\s+")
_ALIKE = 0.5


def with_changes(history: list[Json]) -> list[Json]:
    """Each step gains `changes`: for each field that differs from the step before, its pieces."""
    steps: list[Json] = []
    earlier = None
    for step in history:
        changes: Json = {}
        if (lesson := step.get("lesson")) and earlier:
            pairs = {label: (_text(earlier, name), _text(lesson, name)) for name, label in _FIELDS.items()}
            changes = {label: pieces(old, new) for label, (old, new) in pairs.items() if old != new}
        earlier = lesson or earlier
        steps.append(step | {"changes": changes})
    return steps


def pieces(old: str, new: str) -> list[tuple[str, str]]:
    """Runs of text that are `same`, `removed` or `added`. A rewrite is shown whole, as that is easier to read."""
    left, right = _WORD.findall(old), _WORD.findall(new)
    matcher = SequenceMatcher(None, [each.strip() for each in left], [each.strip() for each in right])
    found = [("removed", old), ("added", new)]
    if matcher.ratio() >= _ALIKE:
        found = []
        for action, start, end, new_start, new_end in matcher.get_opcodes():
            was, now = "".join(left[start:end]), "".join(right[new_start:new_end])
            found += [("same", now)] if action == "equal" else [("removed", was), ("added", now)]
    return [piece for piece in found if piece[1]]


def _text(lesson: Json, name: str) -> str:
    return " ".join(lesson.get(name, ())) if name == "tags" else str(lesson.get(name, ""))
