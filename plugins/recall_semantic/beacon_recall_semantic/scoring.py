"""Blending closeness in meaning with keyword matches."""

import re
from collections.abc import Mapping, Sequence

from beacon_core import Match, Memory

_SURE = 1000
"""A keyword score from here up is a match by error signature."""
_MEANING = 0.6
"""The share of the score that comes from the model."""
_HALF = 1.25
"""The keyword score, for each word of the query, that earns half of the rest."""
_RELATED = 0.2
"""The cosine below which only shared words make a lesson related."""
_ON_TOPIC = 0.3
"""Unless some lesson reaches this cosine or shares words, the query is about something else."""
_CLOSE = 0.45
"""The cosine from which a lesson is strong without shared words."""
_NEAR_BEST = 0.8
_LIMIT = 50


def passages(memory: Memory) -> tuple[str, ...]:
    """What is embedded: the whole lesson, then its parts, since a query may be like any one of them."""
    lesson = memory.lesson
    parts = (lesson.title, lesson.applicability, lesson.body)
    # The default tags say nothing about the lesson.
    tags = lesson.tags[3:] if lesson.tags[:2] == ("beacon", lesson.kind) else lesson.tags
    whole = ". ".join(filter(None, (lesson.title, lesson.applicability, ", ".join(tags), lesson.body)))
    return whole, *(part or whole for part in parts)


def blend(query: str, cosines: Mapping[str, float], keywords: Sequence[Match]) -> list[Match]:
    """The related memories, best first."""
    if not keywords and max(cosines.values(), default=0) < _ON_TOPIC:
        return []
    by_id = {match.memory_id: match for match in keywords}
    words = len(set(re.findall(r"\w+", query.lower()))) or 1
    sure = [match for match in keywords if match.score >= _SURE]
    scores = {}
    for name, cosine in cosines.items():
        shared = by_id[name].score if name in by_id else 0
        if shared < _SURE and (name in by_id or cosine >= _RELATED):
            scores[name] = _MEANING * max(cosine, 0) + (1 - _MEANING) * shared / (shared + _HALF * words)
    best = max(scores.values(), default=0)
    matches = []
    for name in sorted(scores, key=lambda name: -scores[name])[:_LIMIT]:
        cosine, keyword = cosines[name], by_id.get(name)
        close = cosine >= _CLOSE and scores[name] >= _NEAR_BEST * best and not sure
        meaning = "close in meaning" if cosine >= _CLOSE else "related in meaning" if cosine >= _RELATED else ""
        why = "; ".join(filter(None, (keyword.why if keyword else "", meaning)))
        strong = close or bool(keyword and keyword.strong)
        matches.append(Match(memory_id=name, score=scores[name], strong=strong, why=why))
    return sure + matches
