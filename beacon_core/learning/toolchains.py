"""What the programs, flags and variables of common toolchains mean for a fix."""

import re
from collections.abc import Sequence
from itertools import pairwise

from beacon_core.text.regex import lazy
from beacon_core.text.shell import Step

_LANGUAGES = {
    program: language
    for language, programs in {
        "js": "npm npx pnpm yarn bun bunx node deno jest vitest tsc turbo",
        "python": "python pip uv uvx poetry pipenv pdm hatch pytest tox nox mypy",
        "rust": "cargo rustc",
        "go": "go",
        "jvm": "mvn mvnw gradle gradlew java sbt",
        "ruby": "ruby bundle rake rails rspec gem",
        "dotnet": "dotnet",
        "php": "php composer phpunit",
    }.items()
    for program in programs.split()
}
_BYPASS = lazy(
    r"--(?:no-verify|dry-run|filter|ignore|ignore-glob|deselect|exclude|skip|no-run|collect-only|exit-zero"
    r"|skip-?(?:tests?|lint|checks?)|passWithNoTests|testPathIgnorePatterns|update-?[sS]napshots?|snapshot-update)(?:=|$)"
    r"|-D(?:skip\w*|[\w.]+\.skip|maven\.test\.failure\.ignore|test)(?:=|$)"
    r"|(?:HUSKY\w*|LEFTHOOK|SKIP|SKIP_\w*(?:TEST|LINT|HOOK|CHECK)S?|UPDATE_(?:SNAPSHOTS?|GOLDEN))=|core\.hooksPath="
)
_IDLE_FLAG = lazy(
    r"--?(?:v+|q+|x|s|k|run|count|verbose|quiet|silent|tb|grep|no-header|(?:no-)?color|short|(?:full-)?stacktrace"
    r"|info|debug|trace|backtrace|scan|no-?capture|log-?level|reporter|progress|console)(?:=.*)?$"
)
_IDLE_FOR = {
    "curl": lazy(r"-[iIsSfvwom]+$|--(?:include|head|fail|show-error|max-time|connect-timeout|retry[\w-]*)$"),
    **dict.fromkeys(("mvn", "mvnw"), lazy(r"-[eXB]$")),
}
_IDLE_VARIABLE = lazy(
    r"(?:\w*(?:BACKTRACE|DEBUG|VERBOSE|_TRACE|_LOG|LOG_?LEVEL|_COLOR)|PYTHONUNBUFFERED|PYTHONFAULTHANDLER)="
)
_SETTING = lazy(
    r"--?(?:features|all-features|no-default-features|tags|platform|target|test-threads|runInBand|settings|profile"
    r"|env-file)(?:=|$)|\+(?:nightly|stable|beta|\d)"
)
_SELECTORS = {
    "pnpm": ("--filter", "-F"),
    "turbo": ("--filter", "-F"),
    "npm": ("--workspace", "-w"),
    "yarn": ("workspace",),
    "cargo": ("--package", "-p"),
    "mvn": ("-pl",),
    "mvnw": ("-pl",),
}


def other_language(one: Step, other: Step) -> bool:
    left, right = (_LANGUAGES.get(step.program.rstrip("0123456789.")) for step in (one, other))
    return bool(left and right and left != right)


def other_package(one: Step, other: Step) -> bool:
    """Whether they select different members of a workspace."""
    left, right = _package(one), _package(other)
    return bool(left and right and left != right)


def starts_with_selector(words: Sequence[str]) -> bool:
    """Whether a workspace member is named before the subcommand, as in `pnpm --filter web build`."""
    return len(words) > 3 and words[1] in _SELECTORS.get(words[0], ())


def bypasses(before: Step, after: Step) -> bool:
    """Whether `after` skips, narrows or overwrites the check that `before` failed."""
    new = set(after.words + after.variables) - set(before.words + before.variables)
    return (
        any(_BYPASS.match(word) for word in new)
        or ("-u" in new and bool(re.search("jest|test", " ".join(after.words[:3]))))
        or ("-n" in new and after.program in ("git", "make"))
    )


def is_idle_flag(word: str, program: str) -> bool:
    """Whether it only changes how much is printed or run."""
    return bool(_IDLE_FLAG.match(word) or (program in _IDLE_FOR and _IDLE_FOR[program].match(word)))


def is_idle_variable(assignment: str) -> bool:
    return bool(_IDLE_VARIABLE.match(assignment))


def is_setting(word: str) -> bool:
    """Whether it chooses how the code is built or run, and so can cure what looks like an error in the code."""
    return bool(_SETTING.match(word))


def _package(step: Step) -> str:
    if not (flags := _SELECTORS.get(step.program)):
        return ""
    words = [part for word in step.words for part in word.split("=", 1)]
    return next((value.strip("'\"") for flag, value in pairwise(words) if flag in flags and value[:1] != "-"), "")
