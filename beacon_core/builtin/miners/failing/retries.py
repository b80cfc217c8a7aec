"""Finding the later run of a failed job that passed, and what happened in between."""

import re
from collections.abc import Sequence

import msgspec

from beacon_core.builtin.miners import error_lines, places
from beacon_core.builtin.miners.calls import Call, calls_of
from beacon_core.builtin.miners.diagnostics import diagnostics
from beacon_core.learning import runs, symptoms
from beacon_core.model.event import Event
from beacon_core.text.regex import lazy
from beacon_core.text.shell import steps

REACH = 40
"""Events after a failure within which a pass still answers it."""
_NEAR = 3
"""Calls within which another program, or a mere look, can be the same job."""
_REFUSAL_LINES = 8
_QUOTED_NAME = lazy(r"['\"`]([\w@./-]{3,60})['\"`]")
_OBJECTS = lazy(
    r"(?i)unknown|unrecogni|invalid|illegal|expected|unsupported|not (?:supported|allowed|defined|a \w+ command)|\bbad "
    r"|cannot be|can't be|did not match any|no rule|no such (?:option|command|task)|missing script"
    r"|(?:script|task|recipe) .*not found|deprecated"
)
NO_SUCH_JOB = lazy(
    r"(?i)missing script|(?:script|task|command|recipe)(?: \S+)? not found|^[\w.-]+: not found$|no rule to make"
    r"|no such (?:sub)?(?:command|task)"
    r"|(?:unknown|unrecogni[sz]ed|invalid) (?:sub)?command|is not (?:a \w+ command|recognized as)"
)
_NOT_THERE = lazy(r"(?i)no such file|unknown revision|pathspec")
_DOCUMENT = lazy(r"\.(?:md|rst|txt|adoc)$")
_NODE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun"))
_EDITORS = frozenset(("sed", "perl", "patch", "cat", "tee", "echo", "printf"))


class Step(msgspec.Struct, frozen=True, array_like=True):
    call: Call
    number: int


class Retry(msgspec.Struct, frozen=True, omit_defaults=True):
    call: Call
    number: int
    gap: int = 0
    """How many other calls came between."""
    steps: tuple[Step, ...] = ()
    """Those between that changed something, and passed."""
    edits: tuple[str, ...] = ()
    """The files edited between, but for documents and scratch files."""
    dropped_operator: str = ""
    """One that the error names, such as `&&`, and that this line does without."""


def quoted_names(line: str) -> list[str]:
    return _QUOTED_NAME.findall(line)


def find(failure: Event, failed: Call, lines: Sequence[str], later: Sequence[Event], started_in: str) -> Retry | None:
    """None also when the error comes back first: whatever was tried until then did not cure it."""
    error = error_lines.template(lines[0])
    already = {call.words for call in calls_of(failure, started_in)}
    between: list[Step] = []
    edits: list[str] = []
    exported: list[str] = []
    gap = 0
    for event in later:
        if _edits_the_project(event):
            edits.append(places.absolute(event.path))
        if event.type not in ("command", "tool_call", "mcp") or event.status in ("interrupted", "unknown"):
            continue
        calls = calls_of(event, started_in)
        again = _same_job(failed, calls, lines[0], near=gap < _NEAR)
        if again is not None and _shows(event.output, error):
            return None
        passed = not error_lines.failed(event) and (runs.proves(event) or failed.looks)
        for call in calls[:again] if passed and event.status == "ok" else ():
            if call.program in _EDITORS and not call.looks:
                edits.append("")
            elif call.program == "export":
                exported += [word for word in call.arguments if "=" in word and word not in calls[again or 0].variables]
            elif not call.looks and not call.is_tool and (again is None or call.words not in already):
                between.append(Step(call, event.number))
        got_further = again is not None and not (gap or edits) and _gets_further(failure, lines[0], event)
        if again is not None and (got_further or (passed and event.status == "ok")):
            variables = (*exported, *calls[again].variables)
            return Retry(
                call=msgspec.structs.replace(calls[again], variables=tuple(dict.fromkeys(variables))),
                number=event.number,
                gap=gap,
                steps=tuple(between[-6:]),
                edits=tuple(dict.fromkeys(edits))[:6],
                dropped_operator=_dropped_operator(failure, event, lines),
            )
        gap += 1
    return None


def _gets_further(failure: Event, line: str, retry: Event) -> bool:
    """The call was refused before it did anything, and its retry did the work, if only to find a fault in the code."""
    was_refused = failure.output.count("\n") < _REFUSAL_LINES and _OBJECTS.search(line) and not diagnostics(line)
    if not was_refused or retry.command == failure.command or retry.output.count("\n") < _REFUSAL_LINES:
        return False
    return error_lines.failed(retry) and symptoms.symptom(retry.output).cause in ("code", "other")


def _shows(output: str, template: str) -> bool:
    if max(template.split(), key=len, default="") not in output.lower():
        return False
    return template in map(error_lines.template, error_lines.error_lines(output))


def _edits_the_project(event: Event) -> bool:
    edits = event.type == "file" and event.status not in ("failed", "denied")
    return edits and not _DOCUMENT.search(event.path) and not places.is_temporary(event.path)


def _same_job(failed: Call, calls: Sequence[Call], line: str, *, near: bool) -> int | None:
    """Which of `calls` does what `failed` tried to."""
    matches = [position for position, call in enumerate(calls) if is_same_job(failed, call, line, near=near)]
    return max(matches, key=lambda position: likeness(failed, calls[position]), default=None)


def is_same_job(failed: Call, call: Call, line: str, *, near: bool) -> bool:
    if call.is_tool or failed.is_tool:
        return near and call.job == failed.job
    if (call.looks and not failed.looks) or (failed.looks and not near):
        return False
    if call.job == failed.job:
        return likeness(failed, call) >= 0.3 or (near and not failed.looks and bool(rejected(failed, call, line)))
    if not near:
        return False
    if call.program == failed.program:
        if set(failed.words) < set(call.words) and call.job == call.program:
            return True  # An option now stands before what looked like a subcommand.
        # Another subcommand or script, only if the error is about that or the script was inline.
        if failed.job.endswith((" -c", " -e")):
            return call.job.endswith(" FILE")
        unknown = bool(NO_SUCH_JOB.search(line)) and not failed.job.startswith(f"{call.job} ")
        replaced = [word for word in failed.words if word not in call.words and not word.startswith("-")]
        return unknown and len(replaced) == 1 and bool(set(failed.job.split()[1:]) & rejected(failed, call, line))
    if dropped_prefix(failed, call):
        return True
    wrapped = len(call.words) > len(failed.words) > 1 and call.words[-len(failed.words) :] == failed.words
    same_arguments = bool(failed.arguments) and call.arguments == failed.arguments
    # `cargo test` and `npm test` are two jobs; `npm test` and `pnpm test`, or two runners of one file, are one.
    related = (
        failed.program in call.program or call.program in failed.program or any("." in each for each in call.tokens)
    )
    return wrapped or (same_arguments and (related or {failed.program, call.program} <= _NODE_MANAGERS))


def dropped_prefix(failed: Call, retry: Call) -> str:
    """The program that `failed` was run through, if `retry` is the same command without it."""
    return failed.program if len(retry.words) > 1 and failed.words[1:] == retry.words else ""


def likeness(one: Call, other: Call) -> float:
    """Of their arguments, from 0 to 1."""
    left, right = (
        {part for token in call.tokens for part in re.split(r"[\s/\\]+", token) if part} - set(call.job.split())
        for call in (one, other)
    )
    return len(left & right) / min(len(left), len(right)) if left and right else 1 if left == right else 0.5


def rejected(failed: Call, retry: Call, line: str) -> set[str]:
    """The arguments of `failed` that the error objects to, and that `retry` does without."""
    return objected_to(failed, line) - retry.tokens


def objected_to(failed: Call, line: str) -> set[str]:
    if not _OBJECTS.search(line) or _NOT_THERE.search(line) or " ".join(failed.words[:3]) + " " in line:
        return set()
    return {token for token in failed.tokens if names(line, token)}


def names(line: str, token: str) -> bool:
    if token.isdigit() or token in ("…", "-", "--", ".") or token not in line:
        return False
    return bool(re.search(rf"(?<![\w-]){re.escape(token)}(?![\w-])", line))


def _dropped_operator(failure: Event, retry: Event, lines: Sequence[str]) -> str:
    before, after = ({step.then for step in steps(each.command, each.shell)} for each in (failure, retry))
    return next((each for each in sorted(before - after) if any(f"'{each}'" in line for line in lines)), "")
