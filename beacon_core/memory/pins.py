"""Wording a lesson as a pin, and judging whether it should be one."""

import re
from collections.abc import Iterable
from typing import Literal

from beacon_core.memory.impact import RECENT_SESSIONS, Impact
from beacon_core.model.memory import Lesson, Memory
from beacon_core.model.pin import DIGEST_LENGTH, Pin
from beacon_core.text.anonymising import anonymous
from beacon_core.text.cleaning import count, plain
from beacon_core.text.markdown import CODE_SPAN
from beacon_core.text.regex import lazy

MACHINE_TAG = "machine"
_TEXT_BYTES = 300
_TITLE_BYTES = 200
_MAX_CITES = 3
_OFTEN = 3

_FIX = lazy(r"(?ms)^(?:Fix|Do): *(.+?)(?=^(?:[A-Z]\w+|An agent's note): |\Z)")
_FENCE = lazy(r"(?ms)^[ \t]*(?P<fence>`{3,}|~{3,})[^`\n]*\n(?P<code>.*?)^[ \t]*(?P=fence)[ \t]*$")
_SENTENCE = lazy(rf"(?:{CODE_SPAN}|.)+?(?:[.!?](?: |$)|[。！？]|$)")
# Where text may be cut: never inside a command, since half of one may do something else.
_WORD = lazy(rf"(?:{CODE_SPAN}|[!-~])+|.")
_CODE_OR_PROSE = lazy(rf"(?P<code>{CODE_SPAN})|`+|[^`]+")
_MACHINE = lazy(
    r"(?i)(?<![\w/])(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%)[/\\]\S*|/opt/homebrew\b|/(?:private/)?var/folders\b"
    r"|\bsandbox(?:ed|ing|es)?\b|\b(?:this|my) (?:machine|laptop|computer|workstation|mac|macbook|pc)\b"
)


def pin_of(memory: Memory, digest: str) -> Pin:
    """`memory` has been redacted for the file that it is going to."""
    text = _inert(_summary(memory.lesson))
    # They let `check` find a stale pin without its lesson. They stand in a comment, so only plain ones are kept.
    cites = (each for each in memory.references if each.name in text and _is_plain(each.name, each.folder))
    return Pin(memory_id=memory.id, text=text, digest=digest[:DIGEST_LENGTH], cites=tuple(cites)[:_MAX_CITES])


def machine_sign(memory: Memory, home: str) -> str:
    """Why the lesson seems to be true of one machine and not of the repository, if it does."""
    lesson = memory.lesson
    if MACHINE_TAG in map(str.lower, lesson.tags):
        return f"it is tagged `{MACHINE_TAG}`"
    text = anonymous("\n".join((lesson.title, lesson.applicability, _advice(lesson))), memory.project.path, home)
    found = _MACHINE.search(text)
    return f"it mentions `{found[0].rstrip('`.,;:)')[:60]}`" if found else ""


def least_useful(impacts: Iterable[Impact]) -> tuple[Memory, str]:
    """Of the pinned memories, the one that would be missed least, and why. Of equals, the oldest."""

    def worth(each: Impact) -> tuple[bool, int, str]:
        return not each.memory.superseded_by, len(each.hits) + each.recalled, each.memory.created_at

    least = min(impacts, key=worth)
    if least.memory.superseded_by:
        return least.memory, "it was retired" if least.memory.withdrawn else "it was superseded"
    return least.memory, f"met in {count(len(least.hits), 'session')} and recalled in {least.recalled}"


def advice(impact: Impact, pinned: bool) -> Literal["pin", "unpin", ""]:
    """Pin what sessions still run into. A pin whose trouble has long been absent may have outlived its cause."""
    if not pinned:
        return "pin" if impact.recurs or impact.recent_hits >= _OFTEN else ""
    long_quiet = impact.after and impact.after.sessions >= RECENT_SESSIONS and not impact.recent_hits
    return "unpin" if long_quiet else ""


def _summary(lesson: Lesson) -> str:
    """The title, as much of the advice as fits, and when it applies if there is still room."""
    title = _cut(_folded(lesson.title), _TITLE_BYTES).rstrip(".:。")
    advice = _opening(_folded(_advice(lesson)), _TEXT_BYTES - _size(title))
    when = f" ({_folded(lesson.applicability).rstrip('.')})" if lesson.applicability else ""
    heading = title + when if _size(title + when + advice) <= _TEXT_BYTES else title
    return heading if advice.rstrip(".。") in (title, "") else f"{heading}: {advice}"


def _advice(lesson: Lesson) -> str:
    """A drafted body quotes the error first and the proof last. Some hold nothing else, since the title says it all."""
    if fix := _FIX.search(lesson.body):
        return fix[1]
    return "" if lesson.body.startswith("Said: ") and "\nEvidence: " in lesson.body else lesson.body


def _folded(text: str) -> str:
    """On one line, with each backtick part of a code span, so that none can pair with one of another field."""

    def spans(fence: re.Match[str]) -> str:
        lines = fence["code"].replace("\\\n", " ").split("\n")
        return " ".join(f"`` {line} ``" if "`" in line else f"`{line.strip()}`" for line in lines if line.strip())

    line = " ".join(_FENCE.sub(spans, plain(text)).split())
    return _CODE_OR_PROSE.sub(lambda part: part["code"] or part[0].replace("`", "'"), line)


def _opening(text: str, limit: int) -> str:
    """Whole sentences, unless even the first is too long."""
    if _size(text) <= limit:
        return text
    kept = _fitting((each[0] for each in _SENTENCE.finditer(text)), limit)
    return f"{kept} …" if kept else _cut(text, limit)


def _cut(text: str, limit: int) -> str:
    return text if _size(text) <= limit else _fitting((each[0] for each in _WORD.finditer(text)), limit) + "…"


def _fitting(pieces: Iterable[str], limit: int) -> str:
    kept = ""
    for piece in pieces:
        if _size(kept + piece) > limit:
            break
        kept += piece
    return kept.rstrip()


def _inert(line: str) -> str:
    """So that it is only text: no comment, tag, heading, fence or import.

    Neither escape for `@` is enough alone. Copilot CLI 1.0.102 imports `\\@path` outside code, and Claude Code 2.1.358
    imports ` @path` inside the code of a list item. A shell drops the backslash.
    """
    line = _CODE_OR_PROSE.sub(lambda part: _inert_code(part[0]) if part["code"] else _inert_prose(part[0]), line)
    line = line.replace("<!--", "<! --").replace("-->", "-- >")
    return re.sub(r"^(?=[#>~])", r"\\", " ".join(line.split()))


def _inert_code(span: str) -> str:
    return span.replace(" @", r" \@")


def _inert_prose(text: str) -> str:
    """Each word with an `@` becomes code, spaced so that its backticks cannot join those of a neighbour."""

    def escaped(word: str) -> str:
        if "@" in word:
            name = word.rstrip(".,;:!?)")
            return f" `{name}`{word.removeprefix(name) or ' '}"
        # A backslash of the lesson's must not undo an escape, or the code span that follows.
        return re.sub(r"<(?=[A-Za-z/?!])", r"\\<", re.sub(r"\\+(?=<|$)", r"\g<0>\g<0>", word))

    return " ".join(map(escaped, text.replace("`", "'").split(" ")))


def _is_plain(*names: str) -> bool:
    return all(re.fullmatch(r"[\w./:+-]*", name) and "--" not in name for name in names)


def _size(text: str) -> int:
    return len(text.encode())
