"""Testing a change against the whole history before it is called a cure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import frozen

from beacon_core.builtin.miners.failing.changes import Change, credited
from beacon_core.builtin.miners.failing.ledger import Case, Ledger, sessions

_MOST_TRIED = 12
"""Changes tested for one error."""
_YOUNG_HISTORY = 10
"""Sessions, under which a real obstacle may have been met only once."""


@frozen(kw_only=True)
class Cure:
    """A change, and how the jobs concerned have fared, in runs, with it and without."""

    change: Change
    cases: list[Case]
    """The failures that it accounts for."""
    cured: list[Case]
    """Those whose retry made the change."""
    failed_without: int
    passed_without: int
    failed_with: int
    passed_with: int
    adopted: int
    """Later sessions that ran the job in the changed way and never met the error."""


def proven(cases: Sequence[Case], ledger: Ledger) -> Iterator[Cure]:
    """Yield each proven cure. An error may have several causes, so the cases that remain are tried again."""
    made: dict[Change, list[Case]] = defaultdict(list)
    plain = set()
    for case in cases:
        for change in credited(case):
            made[change].append(case)
            if change.plain:
                plain.add(change)
    # Leaving the sandbox cures nearly anything, so a narrower cure comes first.
    order = sorted(made, key=lambda each: (each not in plain, each.kind == "escalation", -sessions(made[each]), each))
    left = dict.fromkeys(cases)
    for change in order[:_MOST_TRIED]:
        if cured := [case for case in made[change] if case in left]:
            cure = tested(change, _accounted_for(change, cured, list(left)), cured, ledger)
            if _holds(cure, change in plain):
                yield cure
                for case in cure.cases:
                    del left[case]


def tested(change: Change, cases: list[Case], cured: list[Case], ledger: Ledger) -> Cure:
    """Count the runs of these failures' jobs, with the change and without."""
    jobs = {case.call.job for case in cases} | {case.retry.call.job for case in cured if case.retry}
    passed = ledger.runs(jobs)
    changed = [run for run in passed if change.holds_for(run.call)]
    failed_with, passed_with = sum(change.holds_for(case.call) for case in cases), sum(run.times for run in changed)
    first, met = min(case.trace.started_at for case in cases), {case.origin for case in cases}
    return Cure(
        change=change,
        cases=cases,
        cured=cured,
        failed_without=len(cases) - failed_with,
        passed_without=sum(run.times for run in passed) - passed_with,
        failed_with=failed_with,
        passed_with=passed_with,
        adopted=len({run.origin for run in changed if run.trace.started_at > first} - met),
    )


def is_lasting(cure: Cure, ledger: Ledger) -> bool:
    """Whether the obstacle is still there and is more than one session's accident, as far as the history can tell."""
    if all("not found" in case.line for case in cure.cases) and _has_run_since(cure, ledger):
        return False
    taken_up = cure.change.kind in ("variable", "runner") and cure.adopted > 1 and not cure.passed_without
    return sessions(cure.cases) > 1 or taken_up or ledger.sessions < _YOUNG_HISTORY


def _has_run_since(cure: Cure, ledger: Ledger) -> bool:
    """Whether a program that was missing has worked in the old way in a later session."""
    if cure.change.kind not in ("runner", "wrapper"):
        return False
    jobs = ledger.passes if cure.change.kind == "wrapper" else {case.call.job for case in cure.cases}
    old_ways, last = {case.call.runner for case in cure.cases}, max(case.trace.started_at for case in cure.cases)
    later = (run.call for run in ledger.runs(jobs) if run.trace.started_at > last)
    return any(
        cure.change.value in call.wrappers or (cure.change.kind == "runner" and call.runner in old_ways)
        for call in later
    )


def _holds(cure: Cure, plain: bool) -> bool:
    support = sessions(cure.cured)
    rate_with = cure.failed_with / max(cure.failed_with + cure.passed_with, 1)
    rate_without = cure.failed_without / max(cure.failed_without + cure.passed_without, 1)
    if sessions(filter(_passed_unchanged, cure.cases)) >= support or 3 * rate_with > rate_without:
        return False
    return plain or (support > 1 and 2 * support >= sessions(case for case in cure.cases if case.retry))


def _passed_unchanged(case: Case) -> bool:
    retry = case.retry
    return bool(retry and not retry.edited and not retry.steps and retry.call == case.call)


def _accounted_for(change: Change, cured: Sequence[Case], cases: list[Case]) -> list[Case]:
    """The failures with a cured one's very error; of its program, for a launcher; or all, for a sandbox or a shell."""
    if change.kind in ("quoted", "escalation"):
        return cases
    if change.kind == "runner":
        programs = {case.call.program for case in cured}
        return [case for case in cases if case.call.program in programs]
    errors = {case.template for case in cured}
    return [case for case in cases if case.template in errors]
