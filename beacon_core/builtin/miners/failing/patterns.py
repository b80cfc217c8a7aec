"""From a project's failures to patterns: cluster, test cures, join errors that share one, and draft."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from beacon_core.builtin.miners import error_lines
from beacon_core.builtin.miners.failing import commit_hooks, cure_drafts, cures, describing, fixers, stray, uncured
from beacon_core.builtin.miners.failing.changes import Change
from beacon_core.builtin.miners.failing.clusters import Cluster, clusters
from beacon_core.builtin.miners.failing.cures import Cure
from beacon_core.builtin.miners.failing.ledger import Case, Ledger, sessions
from beacon_core.builtin.miners.failing.observing import Note
from beacon_core.builtin.miners.wording import code, commonest
from beacon_core.model.memory import Lesson
from beacon_core.model.pattern import Observed, Pattern

SUGGESTED = 0.5
"""The confidence from which a cure's draft is offered."""
_LEAD = 0.45
_LONG_HISTORY = 25
"""Sessions in which a real obstacle would have been met more than once."""
_QUIET_SESSIONS = 10
"""After this many sessions without it, an error that was met once is taken for an accident."""


def patterns(history: Sequence[Observed[Note]]) -> Iterator[Pattern]:
    titles: set[str] = set()
    for pattern in with_all_drafts(history):
        # Two wordings of one error, as from two shells, lead to one draft.
        is_new = pattern.draft and pattern.confidence >= SUGGESTED and pattern.draft.title not in titles
        yield pattern if is_new else evolve(pattern, draft=None)
        if is_new and pattern.draft:
            titles.add(pattern.draft.title)


def with_all_drafts(history: Sequence[Observed[Note]]) -> Iterator[Pattern]:
    """A change that was seen once, with no plain link to its error, has a draft here and a low confidence."""
    ledger = Ledger(history)
    strays = [case for case in ledger.cases if stray.is_stray(case)]
    if sessions(strays) > 1:
        yield _pattern("stray folder", strays, 0.85, stray.draft(strays))
    left_out = set(strays) if sessions(strays) > 1 else set()
    for job, answered in fixers.habits(ledger.cases):
        yield _pattern(f"step {job}", answered[::-1], 0.85, fixers.draft(answered))
        left_out.update(answered)
    if rejected := commit_hooks.rejected([each for each in ledger.cases if each not in left_out]):
        yield _pattern("commit hook", rejected[::-1], 0.75, commit_hooks.draft(rejected))
    cases = [each for each in ledger.cases if each not in left_out and not _is_missed_read(each)]
    grouped = list(clusters(cases, ledger))
    proven = list(_joined((cure for each in grouped for cure in cures.proven(each.cases, ledger)), ledger))
    told: set[Case] = set()
    for cure in (each for each in proven if sessions(each.cases) > 1):
        told.update(cure.cases)
        yield _of_cure(cure, _confidence(cure))
    for cluster in grouped:
        rest = [case for case in cluster.cases if case not in told]
        if sessions(rest) > 1 and not error_lines.is_verdict(rest[0].line):
            yield (pattern := _of_cluster(Cluster(cluster.mark, rest), ledger))
            told.update(rest if pattern.draft else ())
    accounted = {case for cure in proven for case in cure.cases}
    uncured_clusters = [each for each in grouped if accounted.isdisjoint(each.cases)]
    yield from _seen_once(uncured_clusters, [each for each in proven if told.isdisjoint(each.cases)], ledger)


def _is_missed_read(case: Case) -> bool:
    """That is for the paths miner."""
    return case.call.looks and case.failure.cause == "path" and case.call.program not in ("echo", "printf")


def _seen_once(grouped: Sequence[Cluster], proven: Sequence[Cure], ledger: Ledger) -> Iterator[Pattern]:
    for cure in proven:
        adopted = cure.tally.adopted > 1 and cure.change.kind in ("variable", "runner")
        if adopted or not _is_long_past(cure.cases, ledger):
            yield _of_cure(cure, _confidence(cure) if adopted or ledger.sessions < _LONG_HISTORY else _LEAD)
    for cases in (
        each.cases for each in grouped if sessions(each.cases) == 1 and not _is_long_past(each.cases, ledger)
    ):
        if lead := cures.lead(cases, ledger):
            yield _of_cure(lead, _LEAD)


def _joined(proven: Iterable[Cure], ledger: Ledger) -> Iterator[Cure]:
    """Several errors with one cure are one lesson."""
    groups: dict[str, list[Cure]] = defaultdict(list)
    for cure in proven:
        groups[_key(cure)].append(cure)
    for group in groups.values():
        cases = sorted((case for cure in group for case in cure.cases), key=lambda case: case.trace.started_at)
        yield evolve(
            max(group, key=lambda cure: cure.support),
            cases=cases,
            cured=[case for cure in group for case in cure.cured],
            tally=cures.tally(max(group, key=lambda cure: cure.support).change, cases, ledger),
            advised=all(cure.advised for cure in group),
            reruns=sum(cure.reruns for cure in group),
        )


def _key(cure: Cure) -> str:
    """Options and folders belong to one program. Two values for one variable contradict, and stay apart."""
    change = cure.change
    detail = ""
    if change.kind == "runner":
        return f"runner {' '.join(change.value.split()[:2])}"
    if change.kind in ("dropped", "added", "folder", "job", "edit"):
        [detail] = commonest(case.call.job if change.kind != "folder" else case.call.program for case in cure.cured)
    return f"{change.kind} {change.value} {detail or change.supplies}".strip()


def _is_long_past(cases: Sequence[Case], ledger: Ledger) -> bool:
    return ledger.sessions_since(cases[-1].trace.started_at) >= _QUIET_SESSIONS


def _confidence(cure: Cure) -> float:
    if sessions(cure.cases) == 1:
        return 0.6
    if cure.advised:
        return 0.7 if sessions(cure.cases) > 2 else 0.55  # The error says it already.
    return 0.9 if cure.support > 1 else 0.8


def _of_cure(cure: Cure, confidence: float) -> Pattern:
    first = cure_drafts.clearest(cure)
    cases = list(dict.fromkeys([first, *reversed(cure.cured), *reversed(cure.cases)]))
    key = _key(cure) if confidence >= SUGGESTED else f"{_key(cure)} {error_lines.template(first.line)}"
    return _pattern(key, cases, confidence, cure_drafts.draft(cure), change=cure.change)


def _of_cluster(cluster: Cluster, ledger: Ledger) -> Pattern:
    reading = uncured.read(cluster, ledger)
    cases = sorted(reversed(cluster.cases), key=lambda case: not case.retry)
    key = f"{cluster.mark.job} {cluster.mark.fragment}".strip()
    pattern = _pattern(key, cases, reading.confidence, reading.draft, job=cluster.mark.job)
    return evolve(pattern, label=f"{pattern.label} ({reading.remark})") if reading.remark else pattern


def _pattern(
    key: str,
    cases: Sequence[Case],
    confidence: float,
    draft: Lesson | None,
    change: Change | None = None,
    job: str = "",
) -> Pattern:
    def steps(case: Case) -> list[int]:
        if not change:
            taken = [case.failure.fixer] if case.failure.fixer else case.retry.steps[-2:] if case.retry else ()
            return [step.number for step in taken]
        between = case.retry.steps if case.retry and change.kind == "step" else ()
        return [step.number for step in between if step.call.job == change.value]

    [usual] = commonest(case.call.job for case in cases)
    return Pattern(
        kind="error",
        key=key,
        label=f"{code(job) if job else describing.jobs(cases)}: {error_lines.message(describing.typical(cases).line)}",
        occurrences=tuple(occurrence for case in cases for occurrence in case.occurrences(steps(case))),
        confidence=confidence,
        draft=draft,
        subject=job or usual,
        signatures=tuple(commonest(filter(None, (case.failure.signature for case in cases)), len(cases))),
    )
