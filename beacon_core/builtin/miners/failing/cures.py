"""Testing a change against the whole history before it is called a cure."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import frozen

from beacon_core.builtin.miners.failing import unsafe
from beacon_core.builtin.miners.failing.changes import Change, changes
from beacon_core.builtin.miners.failing.ledger import Case, Ledger, Run, sessions
from beacon_core.builtin.miners.failing.retries import likeness

_ADOPTABLE = ("variable", "runner", "job", "folder")
_MOST_TRIED = 12
"""Changes tested for one error."""
_SOON = 4
"""Calls between a failure and its retry, within which the one plainly answers the other."""


@frozen(kw_only=True)
class Tally:
    """How the jobs concerned have fared, in runs, with and without a change."""

    failed_without: int = 0
    passed_without: int = 0
    failed_with: int = 0
    passed_with: int = 0
    adopted: int = 0
    """Later sessions that ran the job in the changed way and never met the error."""


@frozen(kw_only=True)
class Cure:
    change: Change
    cases: list[Case]
    """The failures that it accounts for."""
    cured: list[Case]
    """Those whose retry made the change."""
    tally: Tally
    plain: bool
    advised: bool
    sole: bool
    """Some retry changed nothing else."""
    reruns: int
    """Sessions in which an unchanged rerun passed too."""
    resolved: int
    """Sessions in which the job passed again, by whatever means."""

    @property
    def support(self) -> int:
        return sessions(self.cured)

    @property
    def is_proven(self) -> bool:
        """By several sessions, or by one in which the link is plain."""
        if self.reruns >= self.support or not self._helps():
            return False
        if self.change.kind == "job" and not self.separates:
            return False  # The job that it would replace usually works.
        if self.plain:
            return True
        if self.change.kind == "edit":
            return self.support > 2 and 2 * self.support >= self.resolved
        if self.change.kind in _ADOPTABLE and self.support == 1:
            met = sessions(self.cases)
            return self.sole and self.separates and (met > 3 or (met > 1 and self.tally.adopted > 0))
        return self.support > 1 and 2 * self.support >= self.resolved and (self.sole or self.separates)

    def _helps(self) -> bool:
        """The error is far rarer with the change than without."""
        tally = self.tally
        rate_with = tally.failed_with / max(tally.failed_with + tally.passed_with, 1)
        return 3 * rate_with <= tally.failed_without / max(tally.failed_without + tally.passed_without, 1)

    @property
    def separates(self) -> bool:
        """Without the change, the error is the usual outcome rather than a rare one."""
        return 3 * self.tally.failed_without >= self.tally.passed_without and self.tally.failed_without > 0


@frozen
class _Instance:
    case: Case
    change: Change
    sole: bool


def proven(cases: Sequence[Case], ledger: Ledger) -> Iterator[Cure]:
    """One error may have several causes, so each cure takes its failures away and the rest are tried again."""
    made = _instances(cases)
    # What one session did for no plain reason can be proven only by how other sessions fared.
    promising = (each for each in made if _is_plain(made[each]) or _sessions(made[each]) > 1 or each.kind in _ADOPTABLE)
    for change in sorted(promising, key=lambda each: _preference(made[each]))[:_MOST_TRIED]:
        left = set(cases)
        if (instances := [each for each in made[change] if each.case in left]) and (
            cure := _cure(instances, cases, made, ledger)
        ).is_proven:
            yield cure
            accounted = set(cure.cases)
            cases = [case for case in cases if case not in accounted]


def lead(cases: Sequence[Case], ledger: Ledger) -> Cure | None:
    """The one thing that a prompt retry changed, proven or not."""
    made = _instances(cases)
    tested = (_cure(each, cases, made, ledger) for each in sorted(made.values(), key=_preference)[:_MOST_TRIED])
    return next((each for each in tested if each.sole and each.change.kind != "edit"), None)


def _instances(cases: Sequence[Case]) -> dict[Change, list[_Instance]]:
    made: dict[Change, list[_Instance]] = defaultdict(list)
    for case in cases:
        found = changes(case)
        for change in found:
            if _can_be_credited(case, change, found):
                made[change].append(_Instance(case, change, len(found) == 1))
    return made


def _sessions(instances: Sequence[_Instance]) -> int:
    return sessions(each.case for each in instances)


def _is_plain(instances: Sequence[_Instance]) -> bool:
    return any(each.change.plain for each in instances)


def _preference(instances: Sequence[_Instance]) -> tuple[bool, bool, int, bool, Change]:
    """Leaving the sandbox cures nearly anything, so a narrower cure comes first."""
    change, sole = instances[0].change, any(each.sole for each in instances)
    return not _is_plain(instances), change.kind == "escalation", -_sessions(instances), not sole, change


def is_rerun(case: Case) -> bool:
    """Whether it passed again with nothing changed."""
    retry = case.retry
    return bool(
        retry and not retry.edits and not retry.steps and not retry.dropped_operator and retry.call == case.call
    )


def is_reworded(case: Case) -> bool:
    """Whether it passed at once when called another way, with the code as it was."""
    retry = case.retry
    if not retry or retry.edits or retry.steps or retry.gap > _SOON:
        return False
    same = retry.call.job == case.call.job and retry.call.words != case.call.words
    return same and likeness(case.call, retry.call) >= 0.5 and not unsafe.bypasses(case.call, retry.call)


def _can_be_credited(case: Case, change: Change, found: Sequence[Change]) -> bool:
    assert case.retry is not None
    if change.plain:
        return not case.retry.edits or case.failure.cause != "code" or change.advised
    if any(other.plain for other in found) and change.kind not in ("variable", "escalation"):
        return False
    if change.kind == "edit":
        return len(found) == 1
    if change.kind == "step":
        return not case.retry.edits and not any(other.is_in_the_call for other in found)
    # With the code changed too, only what the code cannot affect can be the cure.
    outside = case.failure.cause in ("tool", "environment") and change.kind in ("variable", "escalation", "runner")
    return not case.retry.edits or outside


def _cure(
    instances: Sequence[_Instance], cases: Sequence[Case], made: Mapping[Change, Sequence[_Instance]], ledger: Ledger
) -> Cure:
    change, cured = instances[0].change, [each.case for each in instances]
    # Where another folder cured the same error, that is a lesson of its own.
    others = [other for other in made if other.kind == change.kind == "folder" and other != change]
    rivals = {each.case for other in others for each in made[other]}
    accounted = _accounted_for(change, cured, [case for case in cases if case not in rivals])
    return Cure(
        change=change,
        cases=accounted,
        cured=cured,
        tally=tally(change, accounted, ledger),
        plain=_is_plain(instances),
        advised=any(each.change.advised for each in instances),
        sole=any(each.sole and each.case.retry and each.case.retry.gap <= _SOON for each in instances),
        reruns=sessions(filter(is_rerun, accounted)),
        resolved=sessions(case for case in accounted if case.retry),
    )


def _accounted_for(change: Change, cured: Sequence[Case], cases: list[Case]) -> list[Case]:
    """The failures with the very error of a cured one, from the same program where the change is about one."""
    if change.kind not in ("quoted", "operator", "escalation", "runner"):
        errors = {case.template for case in cured}
        cases = [case for case in cases if case.template in errors]
    if change.kind in ("runner", "job", "prefix", "dropped", "added", "folder"):
        programs = {case.call.program for case in cured}
        cases = [case for case in cases if case.call.program in programs]
    return cases


def tally(change: Change, cases: Sequence[Case], ledger: Ledger) -> Tally:
    if not change.is_in_the_call or change.kind == "quoted":
        return Tally()
    failed_with = sum(change.holds_for(case.call, case.trace) for case in cases)
    jobs = {case.call.job for case in cases} | ({change.value} if change.kind == "job" else set())
    jobs.update(case.retry.call.job for case in cases if case.retry and change.kind == "prefix")
    passed = ledger.runs(jobs)
    changed = [run for run in passed if change.holds_for(run.passed.call, run.trace)]
    first, met = min(case.trace.started_at for case in cases), {case.origin for case in cases}
    return Tally(
        failed_without=len(cases) - failed_with,
        passed_without=_times(passed) - _times(changed),
        failed_with=failed_with,
        passed_with=_times(changed),
        adopted=len({run.origin for run in changed if run.trace.started_at > first} - met),
    )


def _times(runs: Iterable[Run]) -> int:
    return sum(run.passed.times for run in runs)
