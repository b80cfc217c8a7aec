"""Wording the lesson of a tested cure. It names the job and the change, and copies no other part of a command."""

import re
from collections.abc import Sequence

from beacon_core import Lesson
from beacon_core.builtin.miners import error_lines, places, wording
from beacon_core.builtin.miners.calls import Call, unquoted
from beacon_core.builtin.miners.failing.changes import newly_quoted
from beacon_core.builtin.miners.failing.cures import Cure
from beacon_core.builtin.miners.failing.ledger import Case, sessions
from beacon_core.builtin.miners.wording import code, commonest, counted, listed

_TRIVIAL = re.compile(r"\d{1,5}|true|false|/dev/null")
_OF_A_SECRET = re.compile(r"(?i)PIN|CODE|PASS|PWD|KEY|SECRET|TOKEN|OTP|SEED|AUTH")
_OF_A_PATH = re.compile(r"\w*(?:PATH|DIR|HOME|ROOT|CACHE|FILE)")
_PLAIN_PATH = re.compile(r"[a-z._-]{1,20}(?:/[a-z._-]{1,20}){0,5}/?")


def draft(cure: Cure, case: Case) -> Lesson:
    """Return the lesson of `cure`, told by one of the failures that it cured."""
    assert case.retry is not None
    heading, fix = _advice(cure, case, case.retry.call)
    line = _without_values(case, case.retry.call)
    tags = commonest((each.call.program for each in cure.cured), 2)
    if cure.change.kind == "variable":
        tags.append(cure.change.value.partition("=")[0])
    return wording.lesson(
        "gotcha",
        heading,
        f"when running {jobs(cure.cases, case)}, or on {code(error_lines.message(line), 120)}",
        [
            f"Error: {code(_failed_command(cure, case.call))} failed with {code(line, 170)}.",
            f"Fix: {fix}",
            _evidence(cure),
        ],
        tags,
        machine=not (cure.change.kind == "variable" and _setting(cure, case, case.retry.call)),
    )


def jobs(cases: Sequence[Case], shown: Case) -> str:
    """The job of the failure that is shown, and another if many ran it."""
    others = [case.call.job for case in cases if case.call.job != shown.call.job]
    usual = [job for job in commonest(others) if 4 * others.count(job) > len(cases)]
    return listed([code(job) for job in (shown.call.job, *usual)], "or")


def _advice(cure: Cure, case: Case, retry: Call) -> tuple[str, str]:
    """The title and the fix."""
    what = (jobs(cure.cases, case), code(case.call.job))
    match cure.change.kind:
        case "variable":
            name, setting = cure.change.value.partition("=")[0], _setting(cure, case, retry)
            heading = wording.title(*(f"Set {code(setting or name)} when running {each}" for each in what))
            if setting:
                return heading, f"Set {code(setting)}, as in {code(f'{setting} {_command(retry)}')}."
            if name == cure.change.value:
                return heading, f"Set {code(name)} to a path in the temporary folder."
            return heading, f"Set {code(name)}. Its value is left out, since it may be private: ask for it."
        case "escalation":
            harnesses = listed(sorted({each.trace.harness for each in cure.cured}))
            fix = f"The sandbox of {harnesses} is the cause. On such an error, ask to rerun with escalated permissions."
            return wording.title(*(f"Ask to run {each} outside the sandbox" for each in what)), fix
        case "runner":
            old, new = (f"{call.launcher} {call.words[0]}" for call in (case.call, retry))
            heading = wording.title(f"Use {code(new)}, not {code(old)}", f"Run {what[1]} with {code(retry.runner)}")
            return heading, f"Run it as {code(_command(retry))}."
        case "wrapper":
            wrapper = code(cure.change.value)
            return f"Do not wrap commands in {wrapper}: it is missing here", f"Leave {wrapper} out."
        case "prefix":
            wrapper, program = code(cure.change.value), code(retry.program)
            return f"Run {program} without {wrapper} in front", f"{wrapper} does not know {program}. Run it by itself."
    heading = "Quote a pattern or URL that is meant for the program: this shell stops at an unmatched glob"
    return (
        heading,
        f"Quote it, as in {code(newly_quoted(case))}. A real glob that matches no file stops the command too.",
    )


def _failed_command(cure: Cure, call: Call) -> str:
    return f"{cure.change.value} {_command(call)}" if cure.change.kind in ("wrapper", "prefix") else _command(call)


def _command(call: Call) -> str:
    """Its launcher, program and subcommands, without arguments."""
    names = [word for word in call.arguments[:2] if places.name(word) in call.job.split()]
    return " ".join(filter(None, (call.launcher, call.words[0], *names)))


def _setting(cure: Cure, case: Case, retry: Call) -> str:
    """`NAME=value` if the value is plainly harmless, as a small number or a path in the repository is, or else ""."""
    name = cure.change.value.partition("=")[0]
    value = unquoted(retry.settings[name])
    if _OF_A_PATH.fullmatch(name):
        parts = (re.sub(r"^(?:\$\{?PWD\}?|\$\(pwd\))", ".", each) for each in value.split(":") if each != f"${name}")
        paths = [places.relative(places.absolute(each), case.trace) for each in parts]
        is_harmless = all(places.is_inside(each) and _PLAIN_PATH.fullmatch(each) for each in paths)
    else:
        is_harmless = bool(_TRIVIAL.fullmatch(value)) and not _OF_A_SECRET.search(name)
    return f"{name}={retry.settings[name]}" if is_harmless else ""


def _without_values(case: Case, retry: Call) -> str:
    """The error line, less any variable's value that it repeats."""
    line = case.line
    for name, value in (*case.call.settings.items(), *retry.settings.items()):
        if len(value := unquoted(value)) >= 8:
            line = line.replace(value, f"${name}")
    return line


def _evidence(cure: Cure) -> str:
    facts = [f"met in {counted(sessions(cure.cases), 'session')}", f"cured this way in {sessions(cure.cured)}"]
    if cure.passed_with and cure.change.kind != "wrapper":
        without, changed = cure.failed_without + cure.passed_without, cure.failed_with + cure.passed_with
        facts.append(
            f"failed so in {cure.failed_without} of {counted(without, 'run')} without the fix, and in "
            f"{cure.failed_with} of {changed} with it"
        )
    if cure.adopted and cure.change.kind in ("variable", "runner"):
        facts.append(f"{counted(cure.adopted, 'later session')} did it from the first try")
    return f"Evidence: {'; '.join(facts)}."
