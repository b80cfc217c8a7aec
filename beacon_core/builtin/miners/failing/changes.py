"""What a passing retry did differently, and whether the error itself points to that."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Literal

from attrs import field, frozen

from beacon_core.builtin.miners import error_lines, places
from beacon_core.builtin.miners.calls import Call
from beacon_core.builtin.miners.failing import unsafe
from beacon_core.builtin.miners.failing.ledger import Case
from beacon_core.builtin.miners.failing.retries import Retry, dropped_prefix, likeness, names, quoted_names, rejected
from beacon_core.learning import runs, symptoms
from beacon_core.model.trace import Trace
from beacon_core.text.regex import lazy
from beacon_core.text.shell.step import unquoted
from beacon_core.text.terms import terms

Kind = Literal[
    "variable", "escalation", "runner", "job", "wrapper", "prefix", "dropped", "added", "quoted", "operator", "folder",
    "step", "edit",
]  # fmt: skip

# Options and variables that change only how much is printed or run.
_IDLE_FLAG = lazy(
    r"--?(?:v+|q+|[a-zA-Z]|run|count|short|verbose|quiet|silent|tb|grep|(?:no-)?color|\w*trace|info|debug|no-?capture"
    r"|log-?level|reporter|progress|timeout|json|jq|limit|head|stat|oneline)$"
)
_IDLE_VARIABLE = lazy(r"\w*(?:TRACE|DEBUG|VERBOSE|_LOG|LOG_?LEVEL|_COLOR|UNBUFFERED)$")
_CONFINED = lazy(
    r"(?i)not permitted|permission denied|sandbox|read-only|eperm|eacces|resolve host|connect|network|lookup"
)
_ABSENT = lazy(
    r"(?i)no such file|enoent|not (?:find|found|contain|read|able to find)|missing script|no (?:\w+ ){0,2}found|no rule"
)
_INSTALLS = lazy(r"\b(?:install|add|sync|ci|restore|download|get|tidy)\b")
_READS = lazy(r"\b(?:view|list|ls|show|status|diff|logs?|ps|inspect|describe|info|api|version|help|checks|env)$")
_VERIFIES = lazy(r"test|lint|check|spec|\b(?:vet|clippy|mypy|tsc|verify|validate|jest)\b")
_HOUSEKEEPING = lazy(
    r"git (?:add|commit|push|pull|fetch|merge|rebase|switch|branch|tag)|gh |mkdir|touch|mktemp|curl|cp$"
)


@frozen(order=True)
class Change:
    kind: Kind
    value: str
    plain: bool = field(default=False, eq=False)
    """The error names it, or is of the sort that it mends."""
    advised: bool = field(default=False, eq=False)
    """The error says to do it."""
    supplies: str = ""
    """Of a step that installs what the error misses, its name. Installing another thing is another lesson."""

    @property
    def is_in_the_call(self) -> bool:
        return self.kind not in ("step", "edit", "operator")

    def holds_for(self, call: Call, trace: Trace) -> bool:
        """Whether `call` is made in the changed way."""
        match self.kind:
            case "variable":
                return self.value in call.variables or self.value in _variables(call)
            case "escalation":
                return call.escalated
            case "runner":
                return set(self.value.split()) <= set(_runner(call).split())
            case "job":
                return call.job == self.value
            case "wrapper":
                return self.value not in call.wrappers
            case "prefix":
                return call.program != self.value
            case "dropped":
                return not any(_sort_of(token, call) == self.value for token in call.tokens)
            case "added":
                return self.value in call.tokens
            case "folder":
                return places.relative(call.folder, trace) == self.value
        return False


def changes(case: Case) -> list[Change]:
    """Empty for an unchanged rerun, and for a pass that was got by skipping the check."""
    if not case.retry or unsafe.bypasses(case.call, case.retry.call, refused=case.failure.cause == "usage"):
        return []
    # Of what a guard refused, only asking for leave is a cure: anything else works around it.
    rules = (_escalation,) if case.failure.denied else _RULES
    return list(dict.fromkeys(change for rule in rules for change in rule(case, case.call, case.retry)))


def _new_variables(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    for name, value in _variables(retry.call).items():
        if name not in _variables(failed) and not _IDLE_VARIABLE.match(name):
            # It may move a folder that the error names, as a cache is moved out of a sandbox's way.
            moved = "/" in value and len(places.name(value)) > 4 and f"/{places.name(value)}/" in case.line
            named = moved or any(names(line, name) for line in case.lines)
            setting = name if places.is_temporary(value) and not moved else f"{name}={value}"
            yield Change("variable", setting, named or (case.failure.cause == "tool" and name.endswith("PATH")))


def _escalation(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    if retry.call.escalated and not failed.escalated:
        yield Change("escalation", "", bool(_CONFINED.search(case.line)))


def _other_runner(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    if prefix := dropped_prefix(failed, retry.call):
        yield Change("prefix", prefix, names(case.line, prefix) or names(case.line, retry.call.program))
        return
    old, new = _runner(failed), _runner(retry.call)
    if old != new and not is_typo(old, new) and not failed.looks and not re.match(r"[\"'$/~]|\w:", new):
        yield Change("runner", new, case.failure.cause == "tool")
    if (
        failed.program == retry.call.program
        and not failed.job.startswith(retry.call.job)
        and retry.call.runner == failed.runner
    ):
        yield Change("job", retry.call.job, bool(rejected(failed, retry.call, case.line)))


def _dropped_wrapper(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    for wrapper in failed.wrappers[:1]:
        if case.failure.cause == "tool" and names(case.line, wrapper) and wrapper not in retry.call.wrappers:
            yield Change("wrapper", wrapper, True)


def _dropped_arguments(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    if dropped_prefix(failed, retry.call):
        return
    new = retry.call.tokens - failed.tokens
    named = rejected(failed, retry.call, case.line) - set(failed.job.split())
    if failed.is_tool:  # Of `model=x`, an error that names both is about the value.
        named -= {name for name, _, value in (each.partition("=") for each in failed.words) if value in named}
    for token in sorted(named):
        change = Change("dropped", _sort_of(token, failed), True)
        if not any(is_typo(token, each) for each in new) and change.holds_for(retry.call, case.trace):
            yield change
    for option in sorted(_options(failed) - _options(retry.call) - named) if not named else ():
        yield Change("dropped", option)


def _added_options(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    gone = failed.tokens - retry.call.tokens
    for option in sorted(_options(retry.call) - _options(failed)):
        if not any(is_typo(option, each) for each in gone):
            advised = any(names(line, option) for line in case.lines)
            yield Change("added", option, advised, advised)
    # Naming what to work on cures a tool that cannot choose; after an error in the code, it only narrows the run.
    more = [word for word in retry.call.arguments if word not in failed.arguments]
    is_one_thing = (len(more) == 1 and more[0][0].isalpha()) or (len(more) == 2 and re.fullmatch(r"-\w", more[0]))
    only_narrows = case.failure.cause == "code" or (runs.is_check(failed.job) and case.failure.cause != "usage")
    if is_one_thing and not gone and not failed.is_tool and not only_narrows:
        yield Change("added", more[0])


def _quoting(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    quoted = {re.sub("['\"]", "", word) for word in retry.call.words if word[-1] in "'\""}
    if any(word in quoted and word in case.line for word in failed.words):
        yield Change("quoted", "", True)
    if retry.dropped_operator:
        yield Change("operator", retry.dropped_operator, True)


def _other_folder(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    old, new = case.folder(failed), places.relative(retry.call.folder, case.retry_trace)
    # From one package to its sibling is another job, not the same one from the right place.
    nested = "." in (old, new) or old.startswith(f"{new}/") or new.startswith(f"{old}/")
    if old != new and nested and places.is_inside(new) and places.is_inside(old) and not failed.looks:
        yield Change("folder", new, bool(_ABSENT.search(case.line)) and likeness(failed, retry.call) > 0.9)


def _steps_between(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    for call in (step.call for step in retry.steps):
        if _could_cure(call, failed):
            advised = any(_advises(line, call) for line in case.failure.lines)
            installs = case.failure.cause == "tool" and _INSTALLS.search(call.text) and not case.failure.own_work
            certain = not retry.edits or any(name in call.text for name in quoted_names(case.line))
            plain = advised or bool((installs or _shares_a_name(case.line, call, failed)) and certain)
            packages = (word for word in call.arguments if word not in call.job.split() and names(case.line, word))
            if plain or not error_lines.is_timeout(case.line):
                yield Change("step", call.job, plain, advised, next(packages, "") if installs else "")


def _edits_between(case: Case, failed: Call, retry: Retry) -> Iterator[Change]:
    for path in case.failure.untouched if len(retry.edits) <= 2 else ():
        yield Change("edit", places.relative(path, case.trace))


_RULES: tuple[Callable[[Case, Call, Retry], Iterator[Change]], ...] = (
    _new_variables,
    _escalation,
    _other_runner,
    _dropped_wrapper,
    _dropped_arguments,
    _added_options,
    _quoting,
    _other_folder,
    _steps_between,
    _edits_between,
)


def _could_cure(step: Call, failed: Call) -> bool:
    if unsafe.is_destructive(step) or any(map(unsafe.is_bypass, step.words)) or _READS.search(step.job):
        return False
    if not {"-h", "--help", "--version"}.isdisjoint(step.words) or any(
        each.startswith("list") for each in step.words[:3]
    ):
        return False
    scratch = step.job.endswith((" FILE", " -c", " -e", " -")) or places.is_temporary(step.words[0])
    if scratch or _HOUSEKEEPING.match(step.job) or step.words[0].startswith(('"$', "$")):
        return False
    return step.words != failed.words and not _VERIFIES.search(step.job)


def _advises(line: str, step: Call) -> bool:
    said = line.lower()
    if " " in step.job:
        return step.job in said
    return names(said, step.program) and any(names(said, option) for option in _options(step))


def _shares_a_name(line: str, step: Call, failed: Call) -> bool:
    """As `make generate` does with a missing `app.generated`. Naming a missing program may be only a query."""
    cause = symptoms.symptom(line).cause
    if cause in ("tool", "path") and set(quoted_names(line)) & set(step.words[1:]):
        return True
    shared = set(terms(error_lines.message(line))) & set(terms(" ".join(step.words))) - set(terms(failed.program))
    telling = any(len(each) > 4 and error_lines.is_distinctive(f"the {each}") for each in shared)
    return telling and cause in ("tool", "environment", "path")


def _variables(call: Call) -> dict[str, str]:
    return {name: value for name, _, value in (each.partition("=") for each in call.variables)}


def _runner(call: Call) -> str:
    return call.launcher or call.runner


def _options(call: Call) -> set[str]:
    """The names of a tool's arguments, or a command's flags."""
    found = {word.partition("=")[0] for word in call.arguments if call.is_tool or re.match(r"--?\w|\+\w", word)}
    return {each for each in found if not _IDLE_FLAG.match(each)}


def _sort_of(token: str, call: Call) -> str:
    """A file stands for all that have its ending, as `*.md`."""
    ending = re.fullmatch(r"[\w./-]*\w(\.[a-z]{1,5})", unquoted(token))
    return f"*{ending[1]}" if ending and not call.is_tool and token[0] != "-" else token


def is_typo(one: str, other: str) -> bool:
    if one == other or min(len(one), len(other)) < 4 or one in other or other in one:
        return False
    matcher = SequenceMatcher(None, one[:200], other[:200])
    differing = max(len(one), len(other)) - sum(block.size for block in matcher.get_matching_blocks())
    return sorted(one) == sorted(other) or differing <= (1 if len(one) < 8 else 2)
