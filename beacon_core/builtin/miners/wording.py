"""The connecting words of labels and drafts. Everything else in them comes from the events."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from beacon_core import Lesson

_TITLE = 110
T = TypeVar("T", bound=Hashable)


def code(text: str, width: int = 200) -> str:
    """`text` as a code span on one line, cut to `width`."""
    line = " ".join(text.replace("`", "'").split())
    return f"`{line}`" if len(line) <= width else f"`{line[: width - 1]}…`"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def commonest(items: Iterable[T], most: int | None = 1) -> list[T]:
    """Among equals, the first."""
    return [item for item, _ in Counter(items).most_common(most)]


def title(*choices: str) -> str:
    """The first that fits with nothing cut off."""
    return next((each for each in choices if len(each) <= _TITLE and "…" not in each), choices[-1])


def lesson(
    kind: str, heading: str, when: str, lines: Iterable[str], tags: Iterable[str], machine: bool = False
) -> Lesson:
    """A draft. Its title says what to do, and so is also its short form for a pin."""
    names = dict.fromkeys(tag.lower() for tag in tags if re.fullmatch(r"[\w.+/-]{2,40}", tag))
    if machine:
        lines, names["machine"] = [*lines, "Scope: looks particular to this machine."], None
    body = "\n".join(lines)
    return Lesson(kind=kind, title=heading, applicability=when, body=body, tags=tuple(names), short=heading)
