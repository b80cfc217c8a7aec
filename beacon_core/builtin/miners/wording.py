"""The connecting words of drafts. Everything else in a draft comes from the events."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import one_line

TITLE = 110
T = TypeVar("T", bound=Hashable)


def code(text: str, width: int = 200) -> str:
    return f"`{one_line(text, width).replace('`', chr(39))}`"


def quote(text: str, width: int = 200) -> str:
    return f"“{one_line(text, width)}”"


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def commonest(items: Iterable[T], most: int = 1) -> list[T]:
    """Among equals, the first."""
    return [item for item, _ in Counter(items).most_common(most)]


def title(*choices: str) -> str:
    """The first that fits with nothing cut off."""
    return next((each for each in choices if len(each) <= TITLE and "…" not in each), choices[-1])


def lesson(kind: str, heading: str, when: str, lines: Iterable[str], tags: Iterable[str], machine: bool) -> Lesson:
    scope = "Scope: looks particular to this machine." if machine else "Scope: looks true of the project."
    names = (tag.lower() for tag in tags if re.fullmatch(r"[\w.+/-]{2,40}", tag))
    return Lesson(
        kind=kind,
        title=heading,
        applicability=when,
        body="\n".join([*filter(None, lines), scope]),
        tags=(*tuple(dict.fromkeys(names))[:4], *("machine",) * machine),
    )
