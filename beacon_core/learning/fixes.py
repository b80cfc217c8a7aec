"""Fixes: a failure, what changed, and the pass that proves it."""

import re
from collections.abc import Iterator, Sequence

from beacon_core.learning import changes, drafting, own_edits, runs, symptoms, toolchains
from beacon_core.learning.changes import Change
from beacon_core.learning.symptoms import Symptom
from beacon_core.model.episode import Episode
from beacon_core.model.event import Event
from beacon_core.text.regex import lazy
from beacon_core.text.shell import Step, steps

_REACH = 20
"""Commands after a failure within which a pass still counts as its fix."""
_RECENT = 12
"""Events before a failure within which an edit may have caused it."""
_REGENERATES = lazy(r"\b(?:generate|gen|codegen|tidy|migrate|install|sync|submodule)\b")
_SEARCHERS = frozenset(["grep", "egrep", "rg", "ag", "find", "ls", "cat", "diff", "which", "test", "[", "cd", "stat"])
_WORTH = {"tool": 0.55, "environment": 0.6, "usage": 0.45, "other": 0.35, "path": 0.25, "code": 0.15}


def find_fixes(events: Sequence[Event]) -> Iterator[Episode]:
    seen: dict[str, int] = {}
    for position, event in enumerate(events):
        if event.type != "command" or runs.true_status(event) != "failed":
            continue
        symptom = symptoms.symptom(event.output)
        step = changes.failed_step(event.command, symptom)
        if step is None or symptom.cause == "routine" or _is_probe(step, symptom):
            continue
        signature = symptoms.output_signature(event.output)
        if not signature and not event.output and runs.is_check(event.command):
            signature = f"{changes.head(step)} fails"  # Some capture paths record no output.
        # Meeting an error again before its fix is part of the same episode.
        if not signature or seen.get(signature, -1) > position:
            continue
        if found := _pass_after(events, position, step, symptom, signature):
            end, after = found
            seen[signature] = end
            earlier = events[max(position - _RECENT, 0) : position]
            if episode := _episode(earlier, events[position : end + 1], step, after, symptom, signature):
                yield episode


def _is_probe(step: Step, symptom: Symptom) -> bool:
    if step.words[-1] in ("--version", "--help", "-V") or step.words[1:] == ("version",):
        return symptom.cause != "tool" or step.then != "&&"
    if symptom.cause == "tool":
        return False
    looking = step.program in _SEARCHERS or (step.looks and symptom.cause not in ("usage", "environment"))
    return looking or runs.is_scratch(step)


def _pass_after(
    events: Sequence[Event], position: int, step: Step, symptom: Symptom, signature: str
) -> tuple[int, Step] | None:
    commands = 0
    for index in range(position + 1, len(events)):
        event = events[index]
        if event.type != "command":
            continue
        if (commands := commands + 1) > _REACH:
            break
        after = changes.same_job(step, event.command, symptom) if event.status == "ok" else None
        if not after or changes.elsewhere(events[position], step, event, after, symptom):
            continue
        still_there = runs.is_masked(event.command) and symptoms.output_signature(event.output) == signature
        if runs.proves(event) and not still_there:
            return index, after
    return None


def _episode(
    earlier: Sequence[Event], span: Sequence[Event], before: Step, after: Step, symptom: Symptom, signature: str
) -> Episode | None:
    # Whatever was tried before the error's last appearance did not fix it.
    start = max(
        index
        for index, event in enumerate(span[:-1])
        if not index
        or (_failed(event) and symptoms.output_signature(event.output) == signature and before in steps(event.command))
    )
    failure, between, passed = span[start], span[start + 1 : -1], span[-1]
    change = changes.compare(failure, before, passed, after, between, symptom)
    score = _score(change, symptom, sum(map(_failed, between)))
    if score <= 0 or own_edits.explain(change, symptom, earlier, between):
        return None
    causes = [
        event
        for event in between
        if event in change.build_files or any(step in steps(event.command) for step in change.set_up)
    ]
    return Episode(
        kind="fix",
        score=round(min(score, 1), 3),
        events=(failure, *causes[-4:], passed),
        signature=signature,
        steps=sum(event.type in ("command", "file") for event in span) - 1,
        draft=drafting.of_fix(change, symptom, failure, passed),
    )


def _failed(event: Event) -> bool:
    return event.type == "command" and runs.true_status(event) == "failed"


def _score(change: Change, symptom: Symptom, other_failures: int) -> float:
    outside = symptom.cause in ("tool", "environment")
    setting = any(map(toolchains.is_setting, change.added))
    strong = bool(change.variables or change.runner or change.set_up or setting)
    if change.source_edits and not (outside and strong):
        return 0  # Red, edit, green: the commit already holds that fix.
    if not (change.invocation or change.set_up or change.build_files):
        return 0  # An unchanged rerun, a typo or a narrower run.
    if symptom.cause == "code" and not (strong or change.build_files):
        return 0
    if symptom.cause == "tool" and not (strong or change.build_files or change.folder):
        return 0
    score = _WORTH[symptom.cause]
    score += max(
        0.3 if change.variables or setting else 0,
        0.25 if change.runner or change.set_up else 0,
        0.25 if change.build_files else 0,
        0.15 if change.invocation else 0,
    )
    regenerated = any(_REGENERATES.search(step.text) for step in change.set_up)
    if symptom.cause == "code" and (change.variables or setting or regenerated):
        score += 0.1  # The same code passed, so the error only looked like the code's.
    made = " ".join((*change.variables, *change.removed, *change.quoted, *(step.text for step in change.set_up)))
    if set(re.findall(r"\w{4,}", made)) & set(re.findall(r"\w{4,}", symptom.line)):
        score += 0.05  # The error itself names what was changed.
    if runs.is_scratch(change.before) or runs.is_scratch(change.after):
        score -= 0.2
    if re.search(r"/tmp/|/var/folders/", change.folder + " ".join(change.after.words)):
        score -= 0.1
    return score - 0.1 * bool(change.source_edits) - 0.05 * min(other_failures, 3)
