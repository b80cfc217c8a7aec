"""Episodes: the fixes and corrections that one session shows when it is taken alone."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from beacon_core import Episode, Event, Lesson, Observed, Project, Trace, TraceInfo, find_corrections
from beacon_core.builtin.miners import failing
from beacon_core.builtin.miners.failing.ledger import Case, Ledger
from beacon_core.builtin.miners.wording import code

_ROOT = "/project"


def find_episodes(events: Sequence[Event]) -> list[Episode]:
    """The fixes and corrections in `events`, which are in the order that they happened."""
    events = [event for event in events if not event.rewound]
    return [*_fixes(events), *find_corrections(events)]


def _fixes(events: Sequence[Event]) -> Iterator[Episode]:
    """Each error after which the job passed with no edit: by a tested cure, or after some other change."""
    numbered = [evolve(event, number=number) for number, event in enumerate(events, 1)]
    root = next((event.cwd for event in events if event.cwd), _ROOT)
    trace = Trace(id="-", info=TraceInfo(session_id="-", cwd=root), project=Project(path=root))
    history = [Observed(trace=trace, origin="-", observations=tuple(failing.observe(trace, numbered)))]
    cures = {each.occurrences[0].events[0]: each.draft for each in failing.patterns(history)}
    told = set()
    for case in sorted(Ledger(history).cases, key=lambda case: case.number not in cures):
        retry, cure = case.retry, cures.get(case.number)
        if not retry or not (cure or (case.template not in told and _was_run_differently(case))):
            continue
        told.add(case.template)
        numbers = dict.fromkeys((case.number, *(() if cure else retry.steps), retry.number))
        cited = tuple(events[number - 1] for number in numbers)
        # Something that was missing, and was then supplied, is more than ordinary work.
        supplied = case.failure.cause in ("tool", "environment") and retry.steps
        yield Episode(
            kind="fix",
            score=0.6 if cure or supplied else 0.45,
            events=cited,
            signature=case.failure.signature or case.template,
            steps=sum(each.type in ("command", "file") for each in events[case.number : retry.number]),
            draft=cure or _account(case),
        )


def _was_run_differently(case: Case) -> bool:
    retry = case.retry
    return bool(retry and not retry.edited and not case.call.looks and (retry.steps or retry.call != case.call))


def _account(case: Case) -> Lesson:
    """What happened, with no claim about the cause."""
    job = code(case.call.job)
    body = f"{job} failed with {code(case.line, 170)}, and passed with no edit in between."
    return Lesson(kind="gotcha", title=f"{job} failed, and then passed", body=body)
