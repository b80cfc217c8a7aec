"""Grouping failures by the distinctive part of their error, whatever the command."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from attrs import frozen

from beacon_core.builtin.miners import error_lines
from beacon_core.builtin.miners.failing.ledger import Case, Ledger, Mark

_LATER_LINE = 0.55
"""What a line counts for when it is not the failure's first."""


@frozen
class _Sign:
    case: Case
    line: str
    weight: float


def clusters(cases: Sequence[Case], ledger: Ledger) -> Iterator[list[Case]]:
    """Takes the mark that most sessions show, removes its failures, and goes on."""
    signs: dict[Mark, list[_Sign]] = defaultdict(list)
    failures = Counter(job for case in cases for job in (case.call.job, *case.failure.others))
    for case in cases:
        for mark, sign in _signs(case, ledger, failures).items():
            signs[mark].append(sign)
    waiting = [(-_worth(mark, each), mark) for mark, each in signs.items()]
    heapq.heapify(waiting)
    taken: set[Case] = set()
    while waiting:
        worth, mark = heapq.heappop(waiting)
        if not (left := [sign for sign in signs[mark] if sign.case not in taken]):
            continue
        if (now := -_worth(mark, left)) > worth:
            heapq.heappush(waiting, (now, mark))
            continue
        for sign in left:
            sign.case.lines = tuple(dict.fromkeys((sign.line, *sign.case.lines)))
            sign.case.mark = mark
            taken.add(sign.case)
        yield [sign.case for sign in left]


def _signs(case: Case, ledger: Ledger, failures: Counter[str]) -> dict[Mark, _Sign]:
    whole = error_lines.template(case.line)
    if case.failure.denied or not error_lines.is_distinctive(whole) or error_lines.is_verdict(case.line):
        # Any step of the line may be the one refused: the likeliest is that which seldom passes.
        opening = " ".join(whole.split()[:5])
        jobs = (case.call.job, *case.failure.others)
        return {
            Mark(opening, job): _Sign(case, case.line, failures[job] / (failures[job] + ledger.passes[job]))
            for job in jobs
        }
    found: dict[Mark, _Sign] = {}
    for position, line in enumerate(case.lines[:4]):
        for fragment in filter(error_lines.is_distinctive, error_lines.fragments(line)):
            found.setdefault(Mark(fragment), _Sign(case, line, _LATER_LINE if position else 1))
    return found


def _worth(mark: Mark, signs: Sequence[_Sign]) -> float:
    by_session: dict[str, float] = defaultdict(float)
    for sign in signs:
        by_session[sign.case.origin] = max(by_session[sign.case.origin], sign.weight)
    return sum(by_session.values()) + min(len(mark.fragment), 200) / 1000
