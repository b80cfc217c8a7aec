"""What a recall answers, as public JSON that fits an agent's context. Keys may be added, never changed or removed."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Sequence
from typing import Any

import msgspec

from beacon_core.memory import lessons
from beacon_core.memory.ranking.live import Entry
from beacon_core.memory.recall.choosing import CONTEXT_LIMIT, Hit
from beacon_core.memory.storage.documents import text_of
from beacon_core.model.codec import present
from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import cut
from beacon_core.text.redaction import MARKER

# As in traces.views, which a recall has no other cause to import.
Json = dict[str, Any]

BRIEF_BODY = 1200
BRIEFS_BYTES = 4800
"""For five lessons: about 1,500 tokens, in English or in CJK."""
ALSO_BYTES = 5500
"""Room for 40 of the longest titles."""
MOST_IN_ALSO = ALSO_BYTES // len('{"id":"memory_12345678","title":"a"},')
_ALSO_TITLE_BYTES = 100
_SHORT_ID = len("memory_") + 8


def briefs_json(hits: Sequence[Hit], redact: Callable[[str], str]) -> list[Json]:
    """Return the hits as JSON that fits the budget, cutting the least relevant lesson's text most."""
    whole = [lessons.redacted(hit.entry.lesson, redact) for hit in hits]
    verdicts = [_verdict_json(hit, lesson, redact) for hit, lesson in zip(hits, whole, strict=True)]
    budget, room = BRIEFS_BYTES * max(len(hits) / CONTEXT_LIMIT, 1), float(4 * BRIEF_BODY)
    while True:
        briefs = [
            {"id": hit.entry.id} | _lesson_json(lesson, int(min(room / min(rank + 2, 4) * 2, BRIEF_BODY))) | verdict
            for rank, (hit, lesson, verdict) in enumerate(zip(hits, whole, verdicts, strict=True))
        ]
        if room < 40 or len(msgspec.json.encode(briefs)) <= budget:
            return briefs
        room *= 0.8


def also_json(
    entries: Sequence[Entry], every_id: Sequence[str], outdated: Container[str], redact: Callable[[str], str]
) -> list[Json]:
    """A short id and the title of as many of `entries` as fit. `every_id` is the whole store's, in order."""
    listed, room = [], ALSO_BYTES
    for entry in entries:
        title = lessons.sparing(entry.lesson.keep, redact)(entry.lesson.title)
        line: Json = {"id": _short_id(entry.id, every_id), "title": _short_title(title)}
        if entry.id in outdated:
            line["stale"] = "outdated"
        room -= len(msgspec.json.encode(line)) + 1
        if room < 0:
            break
        listed.append(line)
    return listed


def _lesson_json(lesson: Lesson, size: int) -> Json:
    """Return a lesson with about `size` bytes of its body."""
    return {
        "kind": lesson.kind,
        "title": cut(lesson.title, max(size, 160)),
        "body": cut(lesson.body, max(size, 40)),
    } | present(
        applicability=cut(lesson.applicability, max(size // 2, 100)),
        tags=[cut(tag, 30) for tag in lesson.tags[: max(size // 100, 3)]],
    )


def _verdict_json(hit: Hit, shown: Lesson, redact: Callable[[str], str]) -> Json:
    why = _without_hidden_words(redact(hit.match.why), hit.entry.lesson, shown)
    verdict = {"match": "strong" if hit.match.strong else "weak", "why": cut(why, 120)}
    return verdict | present(stale=cut(redact(hit.stale), 160))


def _without_hidden_words(why: str, stored: Lesson, shown: Lesson) -> str:
    """Redact each word of `why` that today's redaction hides in the lesson. A pattern may know it only whole."""
    if stored == shown:
        return why
    before, after = text_of(stored).lower(), text_of(shown).lower()

    def checked(found: re.Match[str]) -> str:
        word = found[0].lower()
        return MARKER if word in before and word not in after else found[0]

    return re.sub(r"[^\s,;]+", checked, why)


def _short_title(title: str) -> str:
    if len(data := title.encode()) <= _ALSO_TITLE_BYTES:
        return title
    return data[: _ALSO_TITLE_BYTES - len("…".encode())].decode(errors="ignore").rstrip() + "…"


def _short_id(memory_id: str, every_id: Sequence[str]) -> str:
    """Return a start of the id that no other in any project has."""
    place = bisect_left(every_id, memory_id)
    neighbours = [each for each in every_id[max(place - 1, 0) : place + 2] if each != memory_id]
    starts = (memory_id[:end] for end in range(_SHORT_ID, len(memory_id)))
    return next((start for start in starts if not any(each.startswith(start) for each in neighbours)), memory_id)
