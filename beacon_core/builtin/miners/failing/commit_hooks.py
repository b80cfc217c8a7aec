"""Commits that a git hook keeps rejecting, for a check that could have been run first."""

from collections.abc import Sequence

from beacon_core.builtin.miners import wording
from beacon_core.builtin.miners.failing import describing
from beacon_core.builtin.miners.failing.ledger import Case, sessions
from beacon_core.builtin.miners.wording import code, commonest, listed
from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import count

_LEAST = 3


def rejected(cases: Sequence[Case]) -> list[Case]:
    """Those after which agents turned to a check that other sessions turned to as well. Empty unless it is a habit."""
    found = [case for case in cases if case.failure.hook_check]
    checks = {case.failure.hook_check for case in found}
    usual = {each for each in checks if sessions(case for case in found if case.failure.hook_check == each) > 1}
    found = [case for case in found if case.failure.hook_check in usual]
    return found if sessions(found) >= _LEAST else []


def draft(cases: Sequence[Case]) -> Lesson:
    checks = listed([code(each) for each in commonest((case.failure.hook_check for case in cases), 2)])
    [job] = commonest(case.call.job for case in cases)
    lines = [
        f"Error: a git hook rejects {code(job)}, as with {code(describing.typical(cases).line, 170)}.",
        f"Do: run {checks} first, which is what agents went back to. Do not skip the hook.",
        f"Evidence: rejected in {count(sessions(cases), 'session')}.",
    ]
    title = wording.title(
        f"Run {checks} before {code(job)}: its hook keeps failing", f"Run the checks before {code(job)}"
    )
    return wording.lesson("workflow", title, f"before running {code(job)}", lines, ["git"], False)
