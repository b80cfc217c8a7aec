"""Judging whether a lesson should be pinned, and where."""

from collections.abc import Iterable
from typing import Literal

from beacon_core.memory.patterns.impact import RECENT_SESSIONS, Impact
from beacon_core.model.memory import Lesson, Memory
from beacon_core.text.anonymising import anonymous
from beacon_core.text.cleaning import count
from beacon_core.text.regex import lazy

MACHINE_TAG = "machine"
_OFTEN = 3

_FIX = lazy(r"(?ms)^(?:Fix|Do): *(.+?)(?=^(?:[A-Z]\w+|An agent's note): |\Z)")
_MACHINE = lazy(
    r"(?i)(?<![\w/])(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%)[/\\]\S*|/opt/homebrew\b|/(?:private/)?var/folders\b"
    r"|\bsandbox(?:ed|ing|es)?\b|\b(?:this|my) (?:machine|laptop|computer|workstation|mac|macbook|pc)\b"
)


def machine_sign(memory: Memory, home: str) -> str:
    """Return why the lesson seems to be true of one machine and not of the repository, or ""."""
    lesson = memory.lesson
    if MACHINE_TAG in map(str.lower, lesson.tags):
        return f"it is tagged `{MACHINE_TAG}`"
    text = anonymous("\n".join((lesson.title, lesson.applicability, _advice(lesson))), memory.project.path, home)
    found = _MACHINE.search(text)
    return f"it mentions `{found[0].rstrip('`.,;:)')[:60]}`" if found else ""


def least_useful(impacts: Iterable[Impact]) -> tuple[Memory, str]:
    """Return the pinned memory that would be missed least, and why. Of equals, it is the oldest."""

    def worth(each: Impact) -> tuple[bool, int, str]:
        return not each.memory.superseded_by, len(each.hits) + each.recalled, each.memory.created_at

    least = min(impacts, key=worth)
    if least.memory.superseded_by:
        return least.memory, "it was retired" if least.memory.withdrawn else "it was superseded"
    return least.memory, f"met in {count(len(least.hits), 'session')} and recalled in {least.recalled}"


def advice(impact: Impact, pinned: bool) -> Literal["pin", "unpin", ""]:
    """Advise a pin for what sessions still run into, and an unpin for what none has met for long."""
    if not pinned:
        return "pin" if impact.recurs or impact.recent_hits >= _OFTEN else ""
    long_quiet = impact.after and impact.after.sessions >= RECENT_SESSIONS and not impact.recent_hits
    return "unpin" if long_quiet else ""


def _advice(lesson: Lesson) -> str:
    """Return the part of a body that says what to do, without a draft's quoted error and proof."""
    if fix := _FIX.search(lesson.body):
        return fix[1]
    return "" if lesson.body.startswith("Said: ") and "\nEvidence: " in lesson.body else lesson.body
