"""Paths given from the repository's root, while the shell is still in a folder below it."""

from collections.abc import Sequence

from beacon_core.builtin.miners import places, wording
from beacon_core.builtin.miners.failing import describing
from beacon_core.builtin.miners.failing.changes import Change, changes
from beacon_core.builtin.miners.failing.ledger import Case, sessions
from beacon_core.builtin.miners.failing.retries import NO_SUCH_JOB, names
from beacon_core.builtin.miners.wording import code, commonest, listed
from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import count


def is_stray(case: Case) -> bool:
    """The path that the error names starts with the very folder that the command ran in, or the root cured it."""
    folder = case.folder(case.call)
    if folder in ("", ".") or not places.is_inside(folder) or case.failure.cause == "code":
        return False
    names_a_place = "/" in case.line or case.failure.cause == "path" or NO_SUCH_JOB.search(case.line)
    if names_a_place and Change("folder", ".") in changes(case):
        return True
    top = folder.partition("/")[0]
    return any(token.partition("/")[0] == top and names(case.line, token) for token in case.call.tokens)


def draft(cases: Sequence[Case]) -> Lesson:
    folders = listed([code(each) for each in commonest((case.folder(case.call) for case in cases), 2)], "or")
    shown = describing.typical(cases)
    lines = [
        f"{describing.error(cases, shown)} The shell was still in {code(shown.folder(shown.call))}.",
        "Fix: the working directory carries over between calls. `cd` to the repository root first, or use "
        "absolute paths.",
        f"Evidence: {count(len(cases), 'failure')} in {count(sessions(cases), 'session')}.",
    ]
    ending = "go back to the repository root before using paths from it"
    title = wording.title(f"After `cd` into {folders}, {ending}", f"After a `cd`, {ending}")
    return wording.lesson("gotcha", title, f"after running a command in {folders}", lines, ["cd"], False)
