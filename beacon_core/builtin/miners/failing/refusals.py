"""An option or a name that a program, a tool or the shell refuses, and that agents keep giving it."""

from collections.abc import Sequence

from beacon_core.builtin.miners import wording
from beacon_core.builtin.miners.failing import describing, retries
from beacon_core.builtin.miners.failing.changes import is_typo
from beacon_core.builtin.miners.failing.ledger import Case, Ledger, sessions
from beacon_core.builtin.miners.wording import code, commonest, listed
from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import count
from beacon_core.text.regex import lazy

# getopt names a short option without its dash: `illegal option -- A`.
_OPTION = lazy(
    r"(?i)(?:illegal|invalid|unrecogni[sz]ed|unknown|unexpected) (?:option|flag|argument|switch):? "
    r"(?:-- \W?(?P<letter>\w)\b|[^\w-]?(?P<flag>--?\w[\w-]*))"
)
# zsh takes a word that starts with `=` for the path of a command.
_EQUALS = lazy(r"=\S* not found$")


def draft(cases: Sequence[Case], ledger: Ledger) -> Lesson | None:
    """Only if several sessions gave the same thing, and it has never been accepted."""
    if _EQUALS.match(describing.typical(cases).line):
        return _unquoted_equals(cases)
    [(program, word)] = commonest((case.call.program, _refused(case)) for case in cases)
    cases = [case for case in cases if (case.call.program, _refused(case)) == (program, word)]
    accepted = {each for run in ledger.runs({case.call.job for case in cases}) for each in run.passed.call.tokens}
    if not word or sessions(cases) < 2 or word in accepted or any(is_typo(word, each) for each in accepted):
        return None
    # `git -C` is read as a folder, so the passing calls cannot show whether it was ever accepted.
    if word.startswith("-") and not any(word.lstrip("-") in each for case in cases for each in _options(case)):
        return None
    shown = describing.typical(cases)
    jobs = code(shown.call.job if len({case.call.job for case in cases}) == 1 else program)
    longer = sorted(each for each in accepted if each.endswith((f":{word}", f"/{word}")))
    lines = [
        f"Error: {jobs} answers {code(shown.line, 170)}.",
        f"Do: use {code(longer[0])}, which it accepts." if longer else f"Do: do without it.{_next_step(cases)}",
        describing.remark(cases),
        f"Evidence: refused in {count(sessions(cases), 'session')}, and never accepted.",
    ]
    if shown.call.is_tool:
        title = f"{jobs} has no {code(word)} here: " + (f"use {code(longer[0])}" if longer else "do without it")
    else:
        title = f"{jobs} does not accept {code(word)} here"
    return wording.lesson("gotcha", title, f"before running {jobs}", lines, [program], shown.call.looks)


def _options(case: Case) -> list[str]:
    return [each for each in case.call.tokens if each.startswith("-")]


def _refused(case: Case) -> str:
    if option := _OPTION.search(case.line):
        return option["flag"] or f"-{option['letter']}"
    if case.failure.cause == "code":
        return ""
    named = retries.objected_to(case.call, case.line) - set(case.call.job.split())
    if case.call.is_tool:  # Of `skill=commit`, an error that names both is about the value.
        named &= {word.partition("=")[2] for word in case.call.words}
    else:
        named &= set(case.call.words)
    return max(sorted(named), key=len, default="")


def _next_step(cases: Sequence[Case]) -> str:
    """What follows a refused tool is the start of doing its work by hand, which says little."""
    instead = [
        case.failure.instead for case in cases if not case.call.is_tool and case.failure.instead != case.call.job
    ]
    agreed = [code(each) for each in commonest(filter(None, instead), 3) if instead.count(each) > 1]
    return f" Agents went on with {listed(agreed, 'or')}." if agreed else ""


def _unquoted_equals(cases: Sequence[Case]) -> Lesson:
    shown = describing.typical(cases)
    lines = [
        describing.error(cases, shown),
        "Fix: zsh reads a word that starts with `=` as a command's name, and drops the rest of the line. Quote it.",
        f"Evidence: met in {count(sessions(cases), 'session')}.",
    ]
    title = wording.title(
        *(f"Quote a word that starts with `=`{each}" for each in (f", as in {code(shown.call.text)}", ""))
    )
    return wording.lesson("gotcha", title, "when writing a shell command", lines, ["zsh"], True)
