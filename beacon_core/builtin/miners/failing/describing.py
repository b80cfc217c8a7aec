"""Saying what a group of failures has in common."""

from collections import Counter
from collections.abc import Sequence

from beacon_core.builtin.miners import error_lines
from beacon_core.builtin.miners.failing.ledger import Case
from beacon_core.builtin.miners.wording import code, commonest, listed, quote
from beacon_core.text.regex import lazy
from beacon_core.text.terms import terms

_OF_MACHINE = lazy(
    r"(?im)command not found|: not found$|identity unknown|shared object"
    r"|not recognized as|not permitted|permission denied|sandbox|no matches found|no module named"
    r"|timed out|credential|authenticat|logged in|account|\bsign(?:ing|er)?\b|goto :"
)
_OF_ANY_FAILURE = frozenset(terms("error fail failure test build run fix check issue file command see need"))


def jobs(cases: Sequence[Case]) -> str:
    """The one or two that most of them ran."""
    counts = Counter(case.call.job for case in cases).most_common()
    if len(counts) > 2 and len({job.partition(" ")[0] for job, _ in counts}) == 1:
        return code(cases[0].call.program)
    return listed([code(job) for job, times in counts[:2] if times == counts[0][1] or 4 * times > len(cases)], "or")


def programs(cases: Sequence[Case]) -> list[str]:
    return commonest((case.call.program for case in cases), 2)


def typical(cases: Sequence[Case]) -> Case:
    """The latest of those that have the commonest error."""
    [usual] = commonest(error_lines.template(case.line) for case in cases)
    return next(case for case in reversed(cases) if error_lines.template(case.line) == usual)


def when(cases: Sequence[Case]) -> str:
    return f"when running {jobs(cases)}, or on {code(error_lines.message(typical(cases).line), 120)}"


def error(cases: Sequence[Case], shown: Case) -> str:
    """With a second message, if many had another."""
    own = error_lines.template(shown.line)
    others = [case for case in cases if error_lines.template(case.line) != own]
    also = (
        f" Also: {code(error_lines.message(typical(others).line), 110)}."
        if others and 4 * len(others) >= len(cases)
        else ""
    )
    return f"Error: {code(shown.call.text, 90)} failed with {code(shown.line, 170)}.{also}"


def folder(path: str) -> str:
    return "the repository root" if path == "." else code(path)


def remark(cases: Sequence[Case]) -> str:
    """What an agent said of the cause, if its words bear on the error and agents in other sessions used them too."""
    said = {case.origin: case for case in cases if case.failure.remark}
    words = {origin: set(terms(case.failure.remark)) for origin, case in said.items()}
    spread = Counter(word for each in words.values() for word in each)

    def agreement(origin: str) -> float:
        case = said[origin]
        bearing = words[origin] & set(terms(" ".join((*case.lines, case.call.job)))) - _OF_ANY_FAILURE
        shared = sum(spread[word] - 1 for word in words[origin] - _OF_ANY_FAILURE)
        return (shared + len(bearing)) / (len(words[origin]) + 8) ** 0.5 if bearing and shared > 1 else 0

    best = max(said, key=agreement, default="")
    return f"An agent's note: {quote(said[best].failure.remark, 220)}" if best and agreement(best) >= 1 else ""


def is_of_machine(cases: Sequence[Case]) -> bool:
    return 2 * sum(bool(_OF_MACHINE.search("\n".join(case.lines))) for case in cases) > len(cases)
