"""Choosing which of an agent's words to keep: how it ended a turn, and where it stated a cause."""

import re
from collections.abc import Iterable

from beacon_core.text.regex import lazy

GAP = "[…]"
Span = tuple[int, int]

_NAMES_THE_CAUSE = lazy(r"root[- ]cause|culprit|根因|根本原因", re.IGNORECASE)
_EXPLAINS = lazy(
    r"root[- ]cause|culprit|\bcause(?::|\*\*| is\b| was\b|d by\b)|turn(?:s|ed) out|that explains|diagnosis"
    r"|\bthe (?:\w+ )?(?:problem|issue|bug|reason|catch)(?::| here\b| is\b| was\b)"
    r"|found (?:it\b|the (?:bug|issue|problem|cause))|th(?:at's|at is|is is) why"
    r"|\b(?:fail|happen|br[eo]a?k|crash|hang|hung|occur)\w* (?:\w+ ){0,3}because|根因|原因|[問问][題题](?:在|是|出在)",
    re.IGNORECASE,
)
_SENTENCE_END = lazy(r"[.!?] |[。！？]")
_DIAGNOSIS_BYTES = 450
_QUESTION_BYTES, _CHOICES_BYTES = 140, 450
_LONGEST_LEAD = 200
"""Characters of a sentence that are kept before the words that announce a cause."""


def explains(text: str) -> bool:
    return bool(_EXPLAINS.search(text))


def diagnoses(text: str) -> list[tuple[bool, Span]]:
    """Return the passages that state a cause, each with whether it calls that the root cause."""
    found: list[tuple[bool, Span]] = []
    for cue in _EXPLAINS.finditer(text):
        if found and cue.start() < found[-1][1][1]:
            continue
        earliest = max(cue.start() - _LONGEST_LEAD, 0)
        start = max((each.end() for each in _SENTENCE_END.finditer(text, earliest, cue.start())), default=earliest)
        end = _end_near(text, cue.start(), _DIAGNOSIS_BYTES)
        found.append((bool(_NAMES_THE_CAUSE.search(text, start, end)), (start, end)))
    return found


def ending(text: str, size: int, *, briefly_answered: bool = False) -> list[Span]:
    """Return the opening of a turn's last message, and any closing question, which the next prompt may answer.

    A brief answer, such as "do B", means nothing without the choices before the question.
    """
    spans = [(0, _end_near(text, 0, size))]
    if text.rstrip("*_ ").endswith(("?", "？")):
        earliest = max(len(text) - _characters(text, _CHOICES_BYTES if briefly_answered else _QUESTION_BYTES), 0)
        sentence = _SENTENCE_END.search(text, earliest, len(text) - 1)
        spans.append((sentence.end() if sentence else earliest, len(text)))
    return spans


def excerpt(text: str, spans: Iterable[Span]) -> str:
    """Join these spans of `text`, with a mark wherever something is left out."""
    shown, position = "", 0
    for start, end in sorted(spans):
        if start > position + len(GAP):
            shown, position = f"{shown.rstrip()} {GAP} ", start
        shown, position = shown + text[position:end], max(position, end)
    return f"{shown.rstrip()} {GAP}".lstrip() if position < len(text) else shown.lstrip()


def _end_near(text: str, start: int, size: int) -> int:
    """Return the end of the sentence, or else of the word, in which `size` bytes run out."""
    length = _characters(text, size)
    end, slack = start + length, length // 3
    if end + slack >= len(text):
        return len(text)
    if sentence := _SENTENCE_END.search(text, end - slack, end + slack):
        return sentence.end()
    return space if (space := text.rfind(" ", end - slack, end)) > 0 else end


def _characters(text: str, size: int) -> int:
    return size * len(text) // max(len(text.encode()), 1)
