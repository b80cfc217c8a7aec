"""What a writer is told is known already: lessons, waiting drafts and rejections, the most relevant first."""

from collections.abc import Callable, Collection

from beacon_core.memory.lessons import PLACEHOLDER
from beacon_core.memory.storage.store import Store
from beacon_core.model.memory import Candidate, Memory
from beacon_core.text.cleaning import one_line
from beacon_core.text.terms import terms

_MOST_BODIES = 2
_CLOSE = 0.7
"""The share of a title's words that a part must hold for the lesson's body to be shown too."""


def known_lines(
    store: Store, project_ids: Collection[str], part_text: str, clean: Callable[[str], str], room: int
) -> list[str]:
    """Return at most `room` bytes of lines. Where not all fit, those that share most words with the part stay."""
    candidates = [each for each in store.unapproved_candidates(project_ids) if _says_something(each)]
    records: list[Candidate | Memory] = [*store.live_memories(project_ids), *candidates]
    in_part = set(terms(part_text)) if records else set()

    def closeness(record: Candidate | Memory) -> float:
        words = set(terms(record.lesson.title))
        return len(words & in_part) / max(len(words), 1)

    lines: list[str] = []
    room -= 120  # For the line that counts the rest.
    for record in sorted(records, key=closeness, reverse=True):
        line = f"- {_standing(record)}: {one_line(clean(record.lesson.title), 140)}"
        if isinstance(record, Candidate) and record.state == "rejected":
            line += f" (reason: {one_line(clean(record.review_reason), 200) or 'none given'})"
        elif len(lines) < _MOST_BODIES and closeness(record) >= _CLOSE:
            line += f"\n  {one_line(clean(record.lesson.body), 400)}"
        if (room := room - len(line.encode()) - 1) < 0:
            rest = len(records) - len(lines)
            return [*lines, f"- and {rest:,} less related; `beacon memory candidates list -q WORD` searches them all"]
        lines.append(line)
    return lines


def _says_something(candidate: Candidate) -> bool:
    is_open = candidate.state in ("candidate", "rejected") and not candidate.retirement
    return is_open and PLACEHOLDER not in candidate.lesson.body


def _standing(record: Candidate | Memory) -> str:
    if isinstance(record, Memory):
        return f"lesson {record.id[:15]}"
    return "rejected" if record.state == "rejected" else f"waiting {record.id[:18]}"
