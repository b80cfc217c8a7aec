"""From a project's failures to patterns: cluster them, test cures, and join the errors that share one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from beacon_core import Observed, Pattern
from beacon_core.builtin.miners import error_lines, slips
from beacon_core.builtin.miners.failing import cures, drafts
from beacon_core.builtin.miners.failing.changes import Change
from beacon_core.builtin.miners.failing.clusters import clusters
from beacon_core.builtin.miners.failing.cures import Cure
from beacon_core.builtin.miners.failing.ledger import Case, Ledger, sessions
from beacon_core.builtin.miners.failing.observing import Note
from beacon_core.builtin.miners.wording import code, commonest


def patterns(history: Sequence[Observed[Note]]) -> Iterator[Pattern]:
    ledger = Ledger(history)
    cases = [each for each in ledger.cases if not _is_missed_read(each)]
    grouped = list(clusters(cases, ledger))
    joined = _joined((cure for cluster in grouped for cure in cures.proven(cluster, ledger)), ledger)
    lasting = [cure for cure in joined if cures.is_lasting(cure, ledger)]
    told = {case for cure in lasting for case in cure.cases}
    uncured: list[Pattern] = []
    founders: dict[Case, Case] = {}
    for cluster in grouped:
        rest = [case for case in cluster if case not in told]
        if sessions(rest) > 1 and not error_lines.is_verdict(rest[0].line):
            uncured.append(_pattern(rest, rest[0], None))
        elif heir := next((case for case in cluster if case in told), None):
            founders[heir] = cluster[0]  # What is left is no pattern, so the cured part keeps the cluster's name.
    cured = [
        _pattern(cure.cases, min((founders.get(case, case) for case in cure.cases), key=_moment), cure)
        for cure in lasting
    ]
    yield from _with_distinct_keys((*cured, *uncured))


def _with_distinct_keys(found: Sequence[Pattern]) -> Iterator[Pattern]:
    """Number the keys of groups that began with the same error, all but the first."""
    named: Counter[str] = Counter()
    for pattern in found:
        named[pattern.key] += 1
        yield pattern if named[pattern.key] == 1 else evolve(pattern, key=f"{pattern.key} {named[pattern.key]}")


def _is_missed_read(case: Case) -> bool:
    """Whether it is a read of a missing path, which the paths miner counts."""
    return case.call.looks and case.failure.cause == "path" and case.call.program not in ("echo", "printf")


def _joined(proven: Iterable[Cure], ledger: Ledger) -> Iterator[Cure]:
    """Several errors with one cure have one cause."""
    groups: dict[Change, list[Cure]] = defaultdict(list)
    for cure in proven:
        groups[cure.change].append(cure)
    for change, group in groups.items():
        cases = sorted((case for cure in group for case in cure.cases), key=_moment)
        cured = sorted((case for cure in group for case in cure.cured), key=_moment)
        yield cures.tested(change, cases, cured, ledger)


def _moment(case: Case) -> tuple[str, str, int]:
    return case.trace.started_at, case.trace.id, case.number


def _pattern(cases: Sequence[Case], oldest: Case, cure: Cure | None) -> Pattern:
    """Make a pattern whose key is the error of `oldest`, which neither a cure nor a later session changes."""
    first = _clearest(cure.cured if cure else cases, cases)
    others = sorted((case for case in reversed(cases) if case is not first), key=lambda case: not case.retry)
    key, *aliases = dict.fromkeys(name for case in (oldest, *cases) for name in _names(case))
    [job] = commonest(case.mark.job or case.call.job for case in cases)
    ran = code(first.mark.job) if first.mark.job else drafts.jobs(cases, first)
    return Pattern(
        kind="error",
        key=key,
        aliases=(*aliases, f"{cure.change.kind} {cure.change.value}".strip()) if cure else tuple(aliases),
        label=f"{ran}: {error_lines.message(first.line)}",
        occurrences=tuple(case.occurrence() for case in (first, *others)),
        confidence=0.6 if cure else _confidence(cases),
        draft=drafts.draft(cure, first) if cure else None,
        subject=job,
        signatures=tuple(commonest(filter(None, (case.failure.signature for case in (first, *others))), None)),
    )


def _names(case: Case) -> tuple[str, str]:
    """Its own error, and the part of that which its cluster shares."""
    return f"{case.mark.job} {case.template}".strip(), f"{case.mark.job} {case.mark.fragment}".strip()


def _clearest(choices: Sequence[Case], cases: Sequence[Case]) -> Case:
    """The latest failure with the commonest error and job, and if possible one that was got past with no edit."""
    errors, jobs = Counter(case.template for case in cases), Counter(case.call.job for case in cases)

    def clarity(case: Case) -> tuple[int, bool, bool]:
        return errors[case.template] * jobs[case.call.job], bool(case.retry), not (case.retry and case.retry.edited)

    return max(reversed(choices), key=clarity)


def _confidence(cases: Sequence[Case]) -> float:
    """Return how likely it is that failures with no proven cure have something to teach."""
    if not _is_part_of_the_work(cases):
        return 0.5
    from_compiler = 2 * sum(case.failure.is_compilers for case in cases) > len(cases)
    messages = ((case.origin, error_lines.message(case.line)) for case in cases)
    return slips.CONFIDENCE if from_compiler and slips.is_scattered(messages) else 0.4


def _is_part_of_the_work(cases: Sequence[Case]) -> bool:
    """Whether most were mended in the code, or else look like faults in it or like a merge conflict."""
    if retries := [case.retry for case in cases if case.retry]:
        return 2 * sum(each.edited for each in retries) > len(retries)
    return 2 * sum(case.failure.cause in ("code", "routine") for case in cases) > len(cases)
