"""What the English around a path or a command says of it: go there, keep away, or only suppose."""

from collections.abc import Iterable

from attrs import frozen

from beacon_core.memory.repository.passages import MASK, REACH, Passage, masked
from beacon_core.text.regex import lazy

NEGATION = lazy(r"(?i)\b(?:not|no|never|avoid\w*|cannot|without|instead of|rather than|neither|nor)\b|n['’]t\b|❌|🚫|✗")
# "Do not commit before running X" recommends X.
_TURN = lazy(
    r"(?i)[;:—–(]| - |\b(?:but|before|until|unless|without(?= \w+ing\b)|forget|skip|always)\b|, +(?:use|run|see)\b"
)
_REJECTED = lazy(
    r"(?i)\b(?:no longer|deprecated|obsolete|legacy|removed|deleted|retired|renamed|replaced|former(?:ly)?|previously"
    r"|used to be|old|wrong|bad|incorrect|broken|forbidden|prohibited|banned|anti-?patterns?)\b|❌|🚫|✗"
)
_FAILS = lazy(
    r"(?i)^[^;]{0,40}?(?:(?:\bnot|n['’]t) (?:exist|work|be used|use|supported|available|installed|allowed|there)"
    r"|\b(?:will fail|hangs|is gone|(?:was|were|been) moved)\b)|^\W*fails\b"
)
_EXAMPLE = lazy(r"(?i)\be\.g\b|\beg\b|\bfor instance\b|\bexamples?\b|\bex:|\bsuch as\b|\blike\b|\bsay\b|例")
_SUPPOSED = lazy(
    r"(?i)\b(?:if|when|where|once)\b[^.]{0,60}\b(?:exists?|present|available|has|have|found|missing|absent|there is)\b"
    r"|\b(?:optional(?:ly)?|planned|future|todo|proposed|hypothetical|not yet|would|if any)\b"
)
_MADE = lazy(
    r"(?i)\b(?:creat|generat|produc|emit|scaffold|download|cach|sav|stor|writ|persist|output|append|captur|cop[yi]|nam(?=ed|ing))"
    r"(?:e?s?|ed|ing|ion|ten|puts?)\b|\b(?:artifacts?|at runtime|untracked|(?:git-?)?ignored|temporary|branch(?:es)?)\b"
    rf"|\bnew (?:file|folder|director)|\badd(?: an?| the)? {MASK}"
)
_ELSEWHERE = lazy(
    r"(?i)\b(?:upstream|sibling|downstream|consumers?|container|user['’]?s['’]?)\b"
    rf"|(?:\b(?:other|another|separate|external|target|your|their)|{MASK}) (?:\w+ )?(?:repo|project|app\b)"
)
_READS = lazy(r"(?i)\b(?:see|read|follow|consult|refer to) (?:the )?$")
_DIRECTS = lazy(
    r"(?i)\b(?:see|read|run|edit|update|follow|use|check|consult|execute|refer to|run with"
    r"|(?:is|are|lives?|defined|configured|documented|described|located|found) (?:in|at|under))[:*\s]*(?:the )?\[?$"
)
_MOST_FOREIGN = 0.01
"""Of the letters of an English text, those outside ASCII."""
_REMARK = lazy(r"\s(?:(?:#|//|<?-+>?|←|—)\s|\()")
_HEADING_SUPPOSES = lazy(r"(?i)\bexamples?\b|\b(?:planned|future|roadmap|todo|proposed|changelog|history)\b")
_LIST_WARNS = lazy(r"(?i)^\W*(?:never|avoid|do not|don['’]?ts?)\b|\b(?:never|avoid|not|n['’]t)\b[\w ]{0,30}:\W*$")


@frozen(kw_only=True)
class Intent:
    warns: bool = False
    """It is what not to use, or what has gone."""
    supposes: bool = False
    """It is an example, or need not be there."""
    is_made: bool = False
    """If it is a path, it may be written later, or belong to another repository."""
    directs: bool = False
    """The reader is sent to it."""


def is_legible(passages: Iterable[Passage]) -> bool:
    """Whether its prose may be English. In any other language, a warning would be taken for advice."""
    letters = [letter for each in passages for letter in each.prose if letter.isalpha()]
    return sum(not letter.isascii() for letter in letters) <= _MOST_FOREIGN * len(letters)


def intent_of(passage: Passage, start: int, end: int) -> Intent:
    """Return what the words around `passage.text[start:end]` say of it."""
    prose, lead = passage.prose, masked(passage.lead)
    before, after = (
        each.replace("\n", " ") for each in (prose[max(start - REACH, 0) : start], prose[end : end + REACH])
    )
    if passage.language is not None:
        before, after = "", " ".join(_REMARK.split(passage.text)[1:])
    headings = [masked(each) for each in passage.headings]
    nearest, around = "".join(headings[-1:]), f"{lead} {before} {after}"
    # "Before writing a test, read X" does not write X.
    making = f"{MASK} {after}" if _READS.search(before) else f"{lead} {before}{MASK} {after}"
    return Intent(
        warns=bool(
            NEGATION.search(_TURN.split(before.rstrip(":* "))[-1])
            or _FAILS.search(after)
            or _REJECTED.search(f"{nearest} {around}")
            or any(map(_LIST_WARNS.search, (nearest, lead, *lead.split("#")[1:])))
        ),
        supposes=bool(
            _EXAMPLE.search(f"{lead} {before}")
            or _SUPPOSED.search(around)
            or any(map(_HEADING_SUPPOSES.search, headings[1:] or headings))
        ),
        is_made=bool(_MADE.search(making) or _ELSEWHERE.search(around)),
        directs=bool(_DIRECTS.search(before)),
    )
