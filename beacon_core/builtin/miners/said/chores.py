"""The parts of finishing any change that people keep having to come back and ask for."""

import re
from collections.abc import Iterator, Sequence

from attrs import frozen

from beacon_core.builtin.miners import wording
from beacon_core.builtin.miners.said.remarks import Remark, sessions, varied
from beacon_core.builtin.miners.wording import code, commonest, listed, quote
from beacon_core.model.pattern import Pattern
from beacon_core.text.cleaning import count
from beacon_core.text.regex import lazy

_LINTERS = r"lint\w*|fmt|formatter|formatting (?:errors?|issues?|check)|clippy|prettier|type ?(?:check|errors?)\w*"
_DOCUMENTS = r"readme|docs|documentation|changelog"
_NAMED_DOCUMENT = lazy(rf"(?i)(?:[\w.-]+/)*(?:{_DOCUMENTS})(?:\.md|/)?(?![\w/])")
_SUBJECTS = lazy(r"test|lint|fmt|format|clippy|prettier|type|build|ci\b|readme|doc|changelog|duplicat|re-?use|already")
_LEAST = 4
_SHARE = 0.03
"""Of the sessions in which anybody said anything: in a long history, a few requests are no habit."""


@frozen
class _Chore:
    name: str
    asked: re.Pattern[str]
    title: str
    """`{}` is what to run or to update, or else `otherwise`."""
    otherwise: str = ""
    check: str = ""
    """What the command that does it has in its name."""
    confidence: float = 0.78


_CHORES = (
    _Chore(
        "tests",
        lazy(
            r"(?i)\b(?:add|write|create|missing|need|any)\b(?: [\w-]+){0,4} (?:tests?|test cases?)\b(?! (?:repo"
            r"|file|data))|(?:加|補|补|寫|写).{0,6}[測测][試试]"
        ),
        "Add tests with each change, without being asked",
    ),
    _Chore(
        "lint",
        lazy(
            rf"(?i)\b(?:fix|run|check)\b.{{0,25}}\b(?:{_LINTERS})\b|\b(?:{_LINTERS})\b.{{0,25}}\b(?:fail|error|issue|warning|broken)"
        ),
        "Run {} before you commit or call the work done",
        "the linter",
        "lint|fmt|format|clippy|typecheck|check",
    ),
    _Chore(
        "failing tests",
        lazy(
            r"(?i)\b(?:tests?|build|ci)\b(?: [\w:]+){0,3} (?:fail|broken|red\b)"
            r"|\bfix (?:the )?(?:failing|broken) (?:tests?|build)"
        ),
        "Run {} before you commit or call the work done",
        "the build and the tests",
        "test|build",
        0.65,  # Often only a report of a bug.
    ),
    _Chore(
        "docs",
        lazy(
            rf"(?i)\b(?:update|missed|forgot|sync)\b.{{0,40}}\b(?:{_DOCUMENTS})\b"
            rf"|\b(?:{_DOCUMENTS})\b.{{0,30}}\b(?:updated?|outdated|up to date|stale)\b"
            rf"|更新.{{0,6}}(?:文件|文[檔档]|readme)"
        ),
        "After a change, check whether {} should be updated too",
        "the docs",
    ),
    _Chore(
        "reuse",
        lazy(
            r"(?i)\bduplicat\w*\b.{0,40}\b(?:code|logic|function|method|helper)"
            r"|\b(?:code|logic|function|method|this|section)\b.{0,30}\bduplicat"
            r"|\bre-?use\b.{0,25}\b(?:existing|code|logic|helper)"
            r"|\balready have an? (?:helper|function|method|util)"
        ),
        "Look for existing code to reuse before writing more: duplicated logic gets sent back",
    ),
)


def patterns(remarks: Sequence[Remark]) -> Iterator[Pattern]:
    follow_ups = [each for each in remarks if each.note.follows_work and _may_ask(each)]
    least = max(_LEAST, _SHARE * len({each.origin for each in remarks}))
    for chore in _CHORES:
        found = [each for each in follow_ups if chore.asked.search(each.text)]
        if sessions(found) > 1:
            yield _pattern(chore, found, drafted=sessions(found) >= least)


def _may_ask(remark: Remark) -> bool:
    """A quick test that spares most remarks the slow ones."""
    return not remark.note.terms.startswith("!") and (
        not remark.text.isascii() or bool(_SUBJECTS.search(remark.text.lower()))
    )


def _pattern(chore: _Chore, found: Sequence[Remark], *, drafted: bool) -> Pattern:
    shown = varied(found, 3)
    title = chore.title.format(_subject(chore, found) or chore.otherwise)
    lines = [
        f"Said: after the agent's edits, people had to ask: {'; '.join(quote(each.text, 140) for each in shown)}.",
        f"Evidence: asked in {count(len({each.origin for each in found}), 'session')}.",
    ]
    draft = wording.lesson("workflow", title, "before finishing a change", lines, [chore.name], False)
    return Pattern(
        kind="said",
        key=f"chore {chore.name}",
        label=f"asked after the work ({chore.name}): {quote(shown[0].text, 120)}",
        occurrences=tuple(each.occurrence() for each in dict.fromkeys([*shown, *reversed(found)])),
        confidence=chore.confidence if drafted else 0.5,
        draft=draft if drafted else None,
    )


def _subject(chore: _Chore, found: Sequence[Remark]) -> str:
    if chore.name == "docs":
        named = [name for each in found for name in _NAMED_DOCUMENT.findall(each.text)]
        paths = [name for name in named if "/" in name or "." in name]
        repeated = [code(name) for name in commonest(paths, 3) if paths.count(name) > 1]
        return listed(repeated or [f"the {name}" for name in commonest(map(str.lower, named))])
    ran = [check for each in found for check in each.note.checks if chore.check and re.search(chore.check, check)]
    return next((code(command) for command in commonest(ran) if ran.count(command) > 1), "")
