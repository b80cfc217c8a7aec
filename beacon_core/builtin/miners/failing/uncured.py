"""What can still be said of an error that recurs and has no one cure. Each rule gives a reading, or nothing."""

import re
from collections.abc import Callable, Sequence

from attrs import frozen

from beacon_core.builtin.miners import error_lines, wording
from beacon_core.builtin.miners.failing import describing, refusals
from beacon_core.builtin.miners.failing.clusters import Cluster
from beacon_core.builtin.miners.failing.cures import is_rerun, is_reworded
from beacon_core.builtin.miners.failing.ledger import Case, Ledger, sessions
from beacon_core.builtin.miners.failing.retries import NO_SUCH_JOB, names
from beacon_core.builtin.miners.wording import code, commonest
from beacon_core.learning import runs
from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import count
from beacon_core.text.regex import lazy

_GUARD = lazy(r"(?i)\bhook\b|\bpolicy\b|\brule\b")
_ASSERTION = lazy(r"(?i:assert|expect(?:ed)?(?:\(|equal)|not equal|to be\b)|\bFAIL")


@frozen
class Reading:
    confidence: float
    draft: Lesson | None = None
    remark: str = ""
    """Added to the pattern's label."""


def read(cluster: Cluster, ledger: Ledger) -> Reading:
    return next(filter(None, (rule(cluster, ledger) for rule in _RULES)), Reading(0.5))


def _guarded(cluster: Cluster, ledger: Ledger) -> Reading | None:
    """A hook that keeps refusing one job."""
    cases, job = cluster.cases, cluster.mark.job
    if not (job and cases[0].failure.denied and _GUARD.search(cases[0].line)):
        return None
    tries = len(cases) + ledger.passes(job)
    if 3 * len(cases) < tries:
        return Reading(0.45)
    shown = min(cases, key=lambda case: (case.call.job != job, len(case.call.text)))
    lines = [
        f"Error: {code(shown.call.text if shown.call.job == job else job, 90)} was denied: {code(shown.line, 200)}.",
        "Do: leave that step to the person, or ask how they want it done. Do not work around the hook.",
        describing.remark(cases),
        f"Evidence: denied in {len(cases)} of {count(tries, 'try', 'tries')}, in {count(sessions(cases), 'session')}.",
    ]
    title = f"A hook denies {code(job)} here: ask instead of running it"
    return Reading(
        0.75,
        wording.lesson("gotcha", title, f"before running {code(job)}", lines, [job.split()[0]], "~/" in shown.line),
    )


def _refused(cluster: Cluster, ledger: Ledger) -> Reading | None:
    """Any other refusal is the harness's own, and explains itself."""
    case = cluster.cases[0]
    return Reading(0.3) if case.failure.denied and not error_lines.is_timeout(case.line) else None


def _stalls(cluster: Cluster, ledger: Ledger) -> Reading | None:
    cases, job = cluster.cases, cluster.mark.job
    if not (job and error_lines.is_timeout(cases[0].line)):
        return None
    tries = len(cases) + ledger.passes(job)
    if sessions(cases) < 3 or 10 * len(cases) < tries:
        return Reading(0.5)
    instead = [case.failure.instead for case in cases if case.failure.instead not in ("", job)]
    next_step = f" Agents went on with {code(commonest(instead)[0])}." if 2 * len(instead) > len(cases) else ""
    usually = 2 * len(cases) > tries
    # One run that finished shows that it is slow, not stuck.
    advice = "allow it more time, or run a narrower part." if ledger.passes(job) else f"do without it.{next_step}"
    lines = [
        f"Error: {code(job)} ends with {code(cases[-1].line, 120)}.",
        f"Do: {advice}",
        describing.remark(cases),
        f"Evidence: timed out in {len(cases)} of {count(tries, 'run')}, in {count(sessions(cases), 'session')}.",
    ]
    title = f"{code(job)} {'usually' if usually else 'often'} times out here"
    title += ": allow it more time" if ledger.passes(job) else ""
    draft = wording.lesson("gotcha", title, f"before running {code(job)}", lines, [job.split()[0]], True)
    return Reading(0.8 if usually else 0.65, draft)


def _unavailable(cluster: Cluster, ledger: Ledger) -> Reading | None:
    """A program, script or target that agents keep expecting, and that has never run here."""
    cases = cluster.cases
    shown = describing.typical(cases)
    if not NO_SUCH_JOB.search(shown.line) or shown.call.is_tool:
        return None
    missing = next((each for each in (*shown.call.wrappers[:1], shown.call.program) if names(shown.line, each)), "")
    is_program = bool(missing) and ("command not found" in shown.line or shown.line.endswith(": not found"))
    what = missing if is_program else shown.call.job
    cases = [case for case in cases if error_lines.template(case.line) == error_lines.template(shown.line)]
    if (
        sessions(cases) < 2
        or ledger.ran(what, after=cases[0].trace.started_at)
        or not any(names(shown.line, each) for each in what.split())
    ):
        return None
    instead = [case.failure.instead for case in cases if case.failure.instead not in ("", what)]
    agreed = [each for each in commonest(instead) if instead.count(each) > 1 and what not in shown.call.wrappers]
    lines = [
        describing.error(cases, shown),
        "Do: do without it." + "".join(f" Agents went on with {code(each)}." for each in agreed),
        describing.remark(cases),
        f"Evidence: met in {count(sessions(cases), 'session')}, and it has not worked since the first.",
    ]
    title = f"{code(what)} is not installed here" if is_program else f"There is no {code(what)} here"
    return Reading(
        0.75, wording.lesson("gotcha", title, f"before running {code(what)}", lines, what.split()[:1], is_program)
    )


def _not_accepted(cluster: Cluster, ledger: Ledger) -> Reading | None:
    draft = refusals.draft(cluster.cases, ledger)
    return Reading(0.75 if sessions(cluster.cases) > 2 else 0.6, draft) if draft else None


def _says_little(cluster: Cluster, ledger: Ledger) -> Reading | None:
    reworded = sessions(filter(is_reworded, cluster.cases))
    return Reading(0.5 if reworded > 1 else 0.3) if cluster.mark.job else None


def _transient(cluster: Cluster, ledger: Ledger) -> Reading | None:
    reruns = sessions(filter(is_rerun, cluster.cases))
    if reruns and 2 * reruns >= sessions(case for case in cluster.cases if case.retry):
        return Reading(0.45, remark="passes on a rerun")
    return None


def _routine(cluster: Cluster, ledger: Ledger) -> Reading | None:
    """Such as a merge conflict: part of the work, not an obstacle to it."""
    return Reading(0.42) if _most(cluster.cases, lambda case: case.failure.cause == "routine") else None


def _mended_in_the_code(cluster: Cluster, ledger: Ledger) -> Reading | None:
    retried = [case for case in cluster.cases if case.retry]
    if retried:
        return Reading(0.38) if _most(retried, lambda case: bool(case.retry and case.retry.edits)) else None
    return Reading(0.38) if _most(cluster.cases, lambda case: case.failure.cause == "code") else None


def _misused(cluster: Cluster, ledger: Ledger) -> Reading | None:
    """The call was at fault, though no two retries changed the same thing."""
    cases = cluster.cases
    reworded = [case for case in cases if is_reworded(case)]
    if (
        sessions(cases) < 3
        or sessions(reworded) < 2
        or 3 * sessions(reworded) < sessions(cases)
        or not _is_one_thing(cases)
    ):
        return None
    shown = min(reworded, key=lambda case: ("…" in case.call.text, len(case.call.text)))
    assert shown.retry is not None
    fix = f"Fix: change the call, not the code. What passed next was {code(shown.retry.call.text, 160)}."
    return Reading(0.66, _warning(cases, shown, fix, f"; another way of calling it passed in {sessions(reworded)}"))


def _explained(cluster: Cluster, ledger: Ledger) -> Reading | None:
    """No retry shows a cure, but agents keep giving the same account of it."""
    cases = cluster.cases
    if sessions(cases) < 4 or cases[0].call.is_tool or not _is_one_thing(cases) or not describing.remark(cases):
        return None
    if _most(cases, lambda case: runs.is_check(case.call.job) and case.failure.cause not in ("tool", "environment")):
        return None  # What a check finds is for the checks miner.
    return Reading(0.6, _warning(cases, describing.typical(cases), "", "; the history shows no one fix"))


def _warning(cases: Sequence[Case], shown: Case, fix: str, evidence: str) -> Lesson:
    jobs, line = describing.jobs(cases), error_lines.message(describing.typical(cases).line)
    parts = [line, *re.split(r"[:.] ", line), *re.split(r"[:.] ", re.split(" ['\"`]", line)[0])]
    usual = (part for part in parts if 2 * sum(part in case.line for case in cases) >= len(cases))
    titles = [f"{jobs} keeps failing with {code(part)}" for part in usual if error_lines.is_distinctive(part.lower())]
    lines = [
        describing.error(cases, shown),
        fix,
        describing.remark(cases),
        f"Evidence: met in {count(sessions(cases), 'session')}{evidence}.",
    ]
    title = wording.title(*titles, f"{jobs} keeps failing in the same way")
    return wording.lesson(
        "gotcha", title, describing.when(cases), lines, describing.programs(cases), describing.is_of_machine(cases)
    )


def _is_one_thing(cases: Sequence[Case]) -> bool:
    """From one program, and not an assertion, which fails in the same words for any reason."""
    if _ASSERTION.search(describing.typical(cases).line):
        return False
    # A commit fails as its hook's checks do.
    cases = [case for case in cases if case.call.job != "git commit"] or cases
    [program] = describing.programs(cases)[:1]
    return 4 * sum(case.call.program == program for case in cases) >= 3 * len(cases)


def _most(cases: Sequence[Case], test: Callable[[Case], bool]) -> bool:
    return 2 * sum(map(test, cases)) > len(cases)


_RULES: tuple[Callable[[Cluster, Ledger], Reading | None], ...] = (
    _guarded,
    _refused,
    _stalls,
    _unavailable,
    _not_accepted,
    _says_little,
    _transient,
    _misused,
    _mended_in_the_code,
    _explained,
    _routine,
)
