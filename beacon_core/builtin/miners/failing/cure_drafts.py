"""Wording the lesson of a tested cure."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from attrs import frozen

from beacon_core.builtin.miners import error_lines, wording
from beacon_core.builtin.miners.calls import Call
from beacon_core.builtin.miners.failing import describing
from beacon_core.builtin.miners.failing.cures import Cure
from beacon_core.builtin.miners.failing.ledger import Case, sessions
from beacon_core.builtin.miners.failing.retries import Retry
from beacon_core.builtin.miners.wording import code, commonest, listed
from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import count
from beacon_core.text.regex import lazy

_PATH_IN_PROJECT = lazy(r"\w+PATH=[\w.][\w./-]*")


@frozen
class _Advice:
    titles: Sequence[str]
    """The first that fits is used."""
    fix: str


def draft(cure: Cure) -> Lesson:
    case = clearest(cure)
    assert case.retry is not None
    advice = _advice(cure, case, case.retry)
    return wording.lesson(
        "workflow" if cure.change.kind in ("step", "edit") else "gotcha",
        wording.title(*advice.titles),
        describing.when(cure.cases),
        [describing.error(cure.cured, case), f"Fix: {advice.fix}", describing.remark(cure.cured), _evidence(cure)],
        [*describing.programs(cure.cases), *([cure.change.value.partition("=")[0]] * (cure.change.kind == "variable"))],
        _is_of_machine(cure),
    )


def _is_of_machine(cure: Cure) -> bool:
    if cure.change.kind == "variable":
        settings = (each for call in _retries(cure) for each in call.variables)
        if any(_PATH_IN_PROJECT.fullmatch(each) for each in settings):
            return False
    return cure.change.kind in ("escalation", "wrapper", "quoted", "operator") or describing.is_of_machine(cure.cases)


def clearest(cure: Cure) -> Case:
    """The cured failure to show: the usual error, little in between, and a short, whole command."""

    usual = error_lines.template(describing.typical(cure.cases).line)

    def clutter(case: Case) -> tuple[bool, bool, int, int]:
        assert case.retry is not None
        text = case.retry.call.text
        return (
            error_lines.template(case.line) != usual,
            "…" in text,
            len(case.retry.edits) + min(case.retry.gap, 3),
            len(text),
        )

    return min(reversed(cure.cured), key=clutter)


def _advice(cure: Cure, case: Case, retry: Retry) -> _Advice:
    value, jobs, job = cure.change.value, describing.jobs(cure.cases), code(case.call.job)
    example = code(retry.call.text, 160)
    match cure.change.kind:
        case "variable":
            name = value.partition("=")[0]
            [setting] = commonest(
                each for call in _retries(cure) for each in call.variables if each.startswith(f"{name}=")
            )
            titles = [f"Set {code(each)} when running {what}" for each in (setting, name) for what in (jobs, job)]
            return _Advice(titles, f"Set {code(setting)}, as in {example}.")
        case "escalation":
            harnesses = listed(sorted({each.trace.harness for each in cure.cases}))
            titles = [f"Ask to run {each} outside the sandbox" for each in (jobs, job)]
            return _Advice(
                titles,
                f"The sandbox of {harnesses} is the cause, not the code. Ask to run it with escalated permissions.",
            )
        case "runner":
            old, new = (" ".join(filter(None, (call.launcher, call.words[0]))) for call in (case.call, retry.call))
            titles = [f"Use {code(new)}, not {code(old)}", f"Run {code(retry.call.program)} with {code(value)}"]
            return _Advice(titles, f"Run it as {example}.")
        case "job":
            if value.endswith(" FILE"):
                fix = f"Write the script to a file, and run that with {code(retry.call.words[0])}."
                return _Advice([f"Run scripts from a file, not with {job}"], fix)
            return _Advice([f"Use {code(value)}, not {job}"], f"Run it as {example}.")
        case "wrapper":
            return _Advice([f"Do not wrap commands in {code(value)}: it is missing here"], f"Leave it out: {example}.")
        case "prefix":
            title = f"Run {code(retry.call.program)} without {code(value)} in front"
            return _Advice([title], f"Leave out {code(value)}, as in {example}.")
        case "dropped":
            return _dropped(cure, case, retry)
        case "added":
            error = code(error_lines.message(case.line))
            titles = [f"Pass {code(value)} to {job} when it fails with {error}", f"Pass {code(value)} to {job}"]
            return _Advice(titles[cure.separates :], f"Call it as {example}.")
        case "quoted":
            title = "Quote a pattern or URL that is meant for the program: this shell stops at an unmatched glob"
            return _Advice(
                [title], f"Quote it, as in {example}. A real glob that matches no file stops the command too."
            )
        case "operator":
            title = f"Join commands with `;`, not {code(value)}, in this shell"
            return _Advice(
                [title], f"Write `;` in place of {code(value)}. The second command then runs even if the first fails."
            )
        case "folder":
            place = "the repository root" if value == "." else code(value)
            fix = f"Run it from {place}, not from {describing.folder(case.folder(case.call))}."
            return _Advice([f"Run {each} from {place}" for each in (jobs, job)], fix)
        case "step":
            return _step(cure)
    titles = [f"Update {code(value)} when {job} fails with {code(error_lines.message(case.line))}"]
    return _Advice(
        [*titles, f"Update {code(value)} when {job} fails"], f"Each time, the fix was an edit to {code(value)}."
    )


def _dropped(cure: Cure, case: Case, retry: Retry) -> _Advice:
    value, job = cure.change.value, code(case.call.job)
    if case.call.is_tool:
        value = next((word for word in case.call.words if word.endswith(f"={value}")), value)
        name = value.partition("=")[0]
        other = next((word for word in retry.call.words if word.startswith(f"{name}=")), "")
        fix = f"Name each one instead, as in {code(other)}." if value.endswith("*") else f"Pass {code(other)} instead."
        return _Advice([f"Do not call {job} with {code(value)}"], fix if other else f"Leave out {code(name)}.")
    option = next((one for one, other in pairwise(case.call.words) if other == value and one.startswith("-")), "")
    whole = f"{option} {value}" if option and option not in retry.call.words and value[0] != "-" else value
    what = f"{code(value[1:])} files" if value.startswith("*.") else code(whole)
    added = Counter(token for each in cure.cured if each.retry for token in each.retry.call.tokens - each.call.tokens)
    # A flag took its place only if most retries agree on it.
    instead = sorted(
        token for token, times in added.items() if re.match(r"--\w", token) and 2 * times > len(cure.cured)
    )
    shown = next((call for call in _retries(cure) if instead and instead[0] in call.tokens), retry.call)
    fix = f"Use {code(instead[0])} instead" if instead else "Leave it out"
    return _Advice([f"Do not pass {what} to {job}"], f"{fix}, as in {code(shown.text, 160)}.")


def _step(cure: Cure) -> _Advice:
    # The step may be the failing program in another mode, as a formatter is.
    others = [case for case in cure.cases if case.call.job != cure.change.value] or cure.cases
    jobs, job = describing.jobs(others), code(others[-1].call.job)
    calls = [step.call for case in cure.cured if case.retry for step in case.retry.steps]
    calls = [call for call in calls if call.job == cure.change.value]
    shared = [word for word in calls[0].words if all(word in call.words for call in calls) and "…" not in word]
    shared += [calls[0].words[0]] * (calls[0].words[0] not in shared)  # One program may be written in several ways.
    step = " ".join(filter(None, (calls[0].launcher, *sorted(shared, key=calls[0].words.index))))
    if len(step) > 44:  # What is installed says more than the options do.
        step = " ".join(word for word in step.split() if not word.startswith("-"))
    titles = [f"Run {code(what)} before {each}" for what in (step, cure.change.value) for each in (jobs, job)]
    return _Advice(titles, f"Run {code(min((call.text for call in calls), key=len), 160)} first.")


def _retries(cure: Cure) -> list[Call]:
    return sorted((case.retry.call for case in cure.cured if case.retry), key=lambda call: len(call.text))


def _evidence(cure: Cure) -> str:
    tally, met = cure.tally, sessions(cure.cases)
    facts = [f"met in {count(met, 'session')}", f"cured this way in {cure.support}"]
    if tally.passed_with:
        without, changed = tally.failed_without + tally.passed_without, tally.failed_with + tally.passed_with
        facts.append(
            f"failed so in {tally.failed_without} of {count(without, 'run')} without the fix, and in "
            f"{tally.failed_with} of {changed} with it"
        )
    if cure.reruns:
        facts.append(f"an unchanged rerun passed in {cure.reruns}")
    if tally.adopted and cure.change.kind in ("variable", "runner", "added"):
        facts.append(f"{count(tally.adopted, 'later session')} did it from the first try")
    return f"Evidence: {'; '.join(facts)}."
