"""What a passing retry did differently, and whether the error itself points to that."""

import re
from collections.abc import Iterator
from typing import Literal

from attrs import field, frozen

from beacon_core.builtin.miners import places
from beacon_core.builtin.miners.calls import Call
from beacon_core.builtin.miners.failing.ledger import Case

# Variables that change only how much is printed, or that turn a check off.
_IDLE = re.compile(r"\w*(?:TRACE|DEBUG|VERBOSE|_LOG|LOG_?LEVEL|_COLOR|UNBUFFERED)$")
_BYPASS = re.compile(r"(?i)HUSKY|LEFTHOOK|SKIP|UPDATE_|NO_VERIFY|UNAUTHORIZED|INSECURE|ALLOW_|BYPASS|DISABLE|BREAK_")
_CONFINED = re.compile(
    r"(?i)not permitted|permission denied|sandbox|read-only|eperm|eacces|resolve host|connect|network|lookup"
)


@frozen(order=True)
class Change:
    kind: Literal["variable", "escalation", "runner", "wrapper", "prefix", "quoted"]
    value: str = ""
    """`NAME=value`, or the name alone if it is set to a temporary folder; the launcher; or the wrapper left
    out, which was missing (`wrapper`) or refused the program (`prefix`)."""
    plain: bool = field(default=False, eq=False)
    """The error names it, or is of the sort that it mends."""

    def holds_for(self, call: Call) -> bool:
        """Whether `call` is made in the changed way."""
        match self.kind:
            case "variable":
                return self.value in call.variables or self.value in call.settings
            case "escalation":
                return call.escalated
            case "runner":
                return call.runner == self.value
            case "wrapper" | "prefix":
                return self.value not in call.wrappers
        return False


def credited(case: Case) -> list[Change]:
    """Return the changes that may have cured this failure.

    One that the error does not point to counts only if nothing else changed: no new option, folder, file or step.
    """
    if not (retry := case.retry) or case.call.is_tool or _bypasses(case.call, retry.call):
        return []
    # Of what a guard refused, only asking for leave is a cure: anything else works around it.
    rules = (_escalation,) if case.failure.denied else (_variables, _escalation, _runner, _wrapper, _quoting)
    found = [change for rule in rules for change in rule(case, case.call, retry.call)]
    if plain := [change for change in found if change.plain]:
        return [] if retry.edited and case.failure.cause == "code" else plain
    new_options = any(each.startswith("-") for each in retry.call.tokens - case.call.tokens)
    is_alone = len({change.kind for change in found}) == 1 and not (new_options or retry.edited or retry.steps)
    return found if is_alone and retry.call.folder == case.call.folder else []


def _bypasses(failed: Call, retry: Call) -> bool:
    as_root = "sudo" in retry.wrappers and "sudo" not in failed.wrappers
    return as_root or any(_BYPASS.search(name) for name in retry.settings.keys() - failed.settings.keys())


def _variables(case: Case, failed: Call, retry: Call) -> Iterator[Change]:
    for name, value in retry.settings.items():
        if name not in failed.settings and not _IDLE.match(name):
            # It may move a folder that the error names, as a cache is moved out of a sandbox's way.
            moved = "/" in value and len(places.name(value)) > 4 and f"/{places.name(value)}/" in case.line
            named = any(_names(line, name) for line in case.lines)
            finds = case.failure.cause == "tool" and name.endswith("PATH")
            yield Change("variable", name if places.is_temporary(value) else f"{name}={value}", moved or named or finds)


def _escalation(case: Case, failed: Call, retry: Call) -> Iterator[Change]:
    if retry.escalated and not failed.escalated:
        yield Change("escalation", plain=bool(_CONFINED.search(case.line)))


def _runner(case: Case, failed: Call, retry: Call) -> Iterator[Change]:
    is_on_one_machine = re.match(r"[\"'$/~]|\w:", retry.runner)
    if retry.runner != failed.runner and not failed.looks and not is_on_one_machine:
        # After an install, the old way may have worked as well.
        yield Change("runner", retry.runner, case.failure.cause == "tool" and not (case.retry and case.retry.steps))


def _wrapper(case: Case, failed: Call, retry: Call) -> Iterator[Change]:
    for wrapper in failed.wrappers[:1]:
        if wrapper in retry.wrappers:
            continue
        if case.failure.cause == "tool" and _names(case.line, wrapper):
            yield Change("wrapper", wrapper, True)
        elif case.failure.cause == "usage" and _names(case.line, failed.program) and retry.words == failed.words:
            yield Change("prefix", wrapper, True)


def _quoting(case: Case, failed: Call, retry: Call) -> Iterator[Change]:
    if newly_quoted(case):
        yield Change("quoted", plain=True)


def newly_quoted(case: Case) -> str:
    """Return the glob that the error names, as the retry quoted it, or ""."""
    words = case.retry.call.words if case.retry else ()
    quoted = {re.sub("['\"]", "", word): word for word in words if word[-1] in "'\""}
    globs = (word for word in case.call.words if re.search(r"[*?\[]", word) and word in case.line)
    return next((quoted[word] for word in globs if word in quoted), "")


def _names(line: str, word: str) -> bool:
    return word in line and bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", line))
