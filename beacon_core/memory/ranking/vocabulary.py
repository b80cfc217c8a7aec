"""What is known about words before any lesson is read: which are routine, and which mean the same."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from beacon_core.text.terms import stems, terms

# Words of any request or error. A small store cannot learn that they are common.
ROUTINE = frozenset(
    stems(
        """add bug change check code confirm create error exception exit fail failure file find first fix get go help
        issue keep last let line look make need new old one print problem put recent run see set show start still take
        tell thing time traceback try two update use want way work write""".split()  # noqa: SIM905
    )
)


def telling_terms(text: str) -> set[str]:
    """The terms of `text` that are not routine."""
    return set(terms(text)) - ROUTINE


def synonyms(term: str) -> list[str]:
    if term in ROUTINE:
        return []
    return [each for group in _groups().get(term, ()) for each in group if each != term and each not in ROUTINE]


@cache
def _groups() -> dict[str, list[list[str]]]:
    """The lines of synonyms.txt, under each of their terms."""
    found = defaultdict(list)
    for line in Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8").splitlines()[1:]:
        for term in (group := stems(line.split())):
            found[term].append(group)
    return found
