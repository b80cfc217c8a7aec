"""Checks that keep failing on what a formatter, or a linter's own fixer, mends unaided."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from beacon_core.builtin.miners import wording
from beacon_core.builtin.miners.failing.ledger import Case, sessions
from beacon_core.builtin.miners.wording import code, commonest
from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import count

_LEAST = 3


def habits(cases: Sequence[Case]) -> Iterator[tuple[str, list[Case]]]:
    """Each fixer's job, with the failures that it answered."""
    by_job: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        if case.failure.fixer:
            by_job[case.failure.fixer.call.job].append(case)
    return ((job, found) for job, found in by_job.items() if sessions(found) >= _LEAST)


def draft(cases: Sequence[Case]) -> Lesson:
    calls = [case.failure.fixer.call for case in cases if case.failure.fixer]
    shared = [word for word in calls[0].words if "…" not in word and all(word in call.words for call in calls)]
    fixer = code(" ".join(filter(None, (calls[0].launcher, *shared))))
    # A check that reports on a remote run is no use before the push.
    local = [case.call for case in cases if case.call.program != "gh"] or [case.call for case in cases]
    check = code(commonest(call.text if call.job == calls[0].job else call.job for call in local)[0], 60)
    shortest = min(calls, key=lambda call: len(call.text))
    is_whole = set(shortest.words) <= {*shared, "."}
    example = f"{code(shortest.text, 160)} after editing" if is_whole else f"{fixer} on what you edited"
    lines = [
        f"Check: {check} keeps failing on edits made by hand, and agents then run {fixer}.",
        f"Do: run {example}, before the check or a commit.",
        f"Evidence: needed after a failure in {count(sessions(cases), 'session')}.",
    ]
    title = wording.title(f"Run {fixer} after editing, before {check}", f"Run {code(calls[0].job)} after editing")
    return wording.lesson("workflow", title, "after editing files", lines, [calls[0].program], False)
