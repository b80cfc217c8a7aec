"""What a command was for, and whether it really passed."""

import re
from collections.abc import Callable, Container
from functools import lru_cache

from beacon_core.learning.symptoms import symptom
from beacon_core.model.event import Event, Status
from beacon_core.text.regex import lazy
from beacon_core.text.shell import Step, steps
from beacon_core.traces.failures import shows_error

CALLS = ("command", "file", "tool_call", "mcp")
"""The types of event that an agent spends a call on."""
_CHECK = lazy(
    r"(?:^|[\s/:_-])(?:tests?|specs?|check|lint|build|verify|compile|typecheck|vet|clippy|ci|e2e|integration)"
    r"(?:$|[\s.:_-])|\b(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|tox|nox|mypy|pyright|tsc|eslint|ruff"
    r"|make|ninja|cmake|mvnw?|gradlew?|gcc|clang|javac|rustc)\b"
)
_SUCCESS = lazy(r"^ok\b|\bpass(?:ed|ing)?\b|\bsuccess|\b(?:0|no) (?:issues|errors|failures)", re.I | re.M)
_INTERPRETER = lazy(r"python[\d.]*|node|ruby|perl|php|bun|deno|tsx|(?:ba|z)?sh|Rscript")
_SCRATCH = lazy(
    r"['\"]?(?:/private)?(?:/tmp/|/var/folders/|\$\{?TMP)|(?:\S*/)?(?:scratch|tmp|temp|debug|repro)[\w-]*\.\w+"
)
_VIEWING = frozenset(("view", "show", "diff", "log", "logs", "help"))


@lru_cache(4096)
def is_check(command: str, shell: str = "") -> bool:
    """Whether it runs tests, a build or a linter."""
    return any(
        step.words and not step.looks and not is_scratch(step)
        and step.program not in ("git", "gh", "mkdir", "rm", "cp", "mv", "chmod", "touch")
        and "install" not in step.words[:4]
        and _CHECK.search(" ".join(word for word in step.words[:4] if word[0] not in "'\""))
        for step in steps(command, shell)
    )  # fmt: skip


def is_masked(command: str, shell: str = "") -> bool:
    """Whether the exit code may not be that of the work: a pipe, `||` or `;` follows it."""
    if not _may_be_masked(command):
        return False
    guarded = "pipefail" in command
    parts = [step for step in steps(command, shell) if not step.nested]
    working = False
    for step in parts[:-1]:
        working = working or (bool(step.words) and not step.looks)
        if working and step.then != "&&" and not (guarded and step.then == "|"):
            return True
    return bool(parts) and parts[-1].then == "&"


def _may_be_masked(command: str) -> bool:
    return "|" in command or ";" in command or "\n" in command or "&" in command


def true_status(event: Event) -> Status:
    """The event's status, or `failed` when its output shows an error that the exit code hides."""
    suspect = event.type == "command" and event.status == "ok" and _may_be_masked(event.command)
    if not (suspect and shows_error(event.output) and is_masked(event.command, event.shell)):
        return event.status
    # An issue or a log may quote any error. A viewer that fails says so first.
    only_views = all(step.looks or _views(step) for step in steps(event.command, event.shell))
    return "ok" if only_views and not shows_error(event.output.lstrip().partition("\n")[0]) else "failed"


def _views(step: Step) -> bool:
    """Whether it prints a stored text, as `gh issue view` and `docker logs` do. `npm run show` may do anything."""
    return step.words[1:2] != ("run",) and not _VIEWING.isdisjoint(step.words[1:3])


def with_status(statuses: Container[str]) -> Callable[[Event], bool]:
    """A test for the calls that ended so, by `true_status`."""
    return lambda event: event.type in CALLS and true_status(event) in statuses


def proves(event: Event) -> bool:
    """Whether this run shows that its work passes."""
    if event.status != "ok" or not is_masked(event.command, event.shell):
        return event.status == "ok"
    if shows_error(event.output):
        return False
    if _SUCCESS.search(event.output):
        return True
    parts = steps(event.command, event.shell)
    filtered = any(step.then in ("||", "&") or (step.piped and step.program not in ("tail", "tee")) for step in parts)
    if filtered and is_check(event.command):
        return False
    ends_in_fallback = parts[-1].looks and parts[-2:][0].then == "||"  # As `make || echo failed` does.
    return bool(event.output.strip()) and not ends_in_fallback


def hides_outcome(event: Event) -> bool:
    """Whether an exit code of 0 may be that of a pipe or a later step, and the output does not say that it passed."""
    if event.type != "command" or event.status != "ok" or not _may_be_masked(event.command):
        return False
    if is_masked(event.command, event.shell):
        return not _SUCCESS.search(event.output)
    return len(steps(event.command, event.shell)) > 1 and symptom(event.output).cause in ("tool", "usage", "path")


def is_scratch(step: Step) -> bool:
    """Whether the step runs an inline or throwaway script."""
    if _SCRATCH.match(step.words[0]):
        return True
    for position, word in enumerate(step.words[:5]):
        if _INTERPRETER.fullmatch(word.rpartition("/")[2]):
            rest = step.words[position + 1 : position + 3]
            return any(each in ("-c", "-e", "-", "--eval", "-p") or _SCRATCH.match(each) for each in rest)
    return False
