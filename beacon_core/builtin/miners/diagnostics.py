"""The rules, compiler messages and tests that a check's output names, by the layouts that such tools share."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from attrs import frozen

Sort = Literal["rule", "compiler", "test"]

_FILE = r"(?P<file>(?:[A-Za-z]:)?[\w./\\@~+\[\]-]*\w\.[A-Za-z]\w{0,7})"
_LOCATED = re.compile(rf"{_FILE}(?::\d+(?::\d+)?|\(\d+,\d+(?:,\d+,\d+)?\)):?(?: -)? +(?P<message>\S.*)")
_HAS_COLUMN = re.compile(r":\d+:\d+|\(\d+,\d+")
_SEVERITY = re.compile(r"(?i:(fatal error|error|warning|note|info|help))(?: ?: *| (?=[A-Z]+\d))")
_TASK_PREFIX = re.compile(r"\[[\w:/@. -]{1,40}\] +|@?[a-z][\w/-]*(?::[a-z][\w-]*)+: +")
_CODE = r"[A-Z]{1,8}\d{3,5}"
_RULE_FIRST = re.compile(
    rf"(?:[A-Z]: (?:\[\w+\] )?)?(?P<rule>{_CODE}(?:/[\w/-]+)?|lint/[\w/]+|[A-Z]\w+/[A-Z]\w+):? +(?:\[\*\] )?"
    r"(?P<message>.*)"
)
_RULE_LAST = re.compile(
    r"(?P<message>.*\S) +(?:\((?P<rule>[a-z][\w-]{2,40})\)|\[(?P<other>-W[\w-]+|[a-z][\w./-]{2,40})\])$"
)
_COMPILER_CODE = re.compile(r"(?:TS|CS|FS|BC|MSB|NU|C|LNK)\d{4,5}|E0\d{3}|typecheck")
# Layouts that give the place on another line, or not at all.
_STYLISH = re.compile(r"\d+:\d+ +(?:error|warning) +(?P<message>.*\S)  +(?P<rule>@?[a-z][\w/-]+)$")
_HEADED = re.compile(
    rf"(?:error|warning)(?:\[(?P<code>[\w:/-]+)\])?: (?P<message>.+)|(?P<rule>{_CODE}) (?:\[\*\] )?(?P<said>.+)"
)
_ARROW = re.compile(rf"--> {_FILE}:\d+")
_LINT_NAME = re.compile(r"index\.html#(\w+)|`-D ([\w:-]+)` implied|#\[(?:warn|deny)\(([\w:]+)\)\]` .*on by default")
_MARKED = re.compile(r"[×✖!] +(?:[\w-]+\((?P<rule>[\w/-]+)\): (?P<message>.+)|(?P<said>.+) \[(?P<other>[a-z-]+)\]$)")
_POINTED = re.compile(r"\^[-^]* (?P<rule>SC\d+)(?: \(\w+\))?: (?P<message>.+)")
_UNFORMATTED = re.compile(rf"(?:Diff in|[Ww]ould reformat:?) {_FILE}")
_TEST = re.compile(
    r"--- FAIL: ([^\s/]+)|FAILED (\S+::[^\s\[]+)|test (\S+) \.\.\. FAILED|(?:FAIL|ERROR): (\w+) \("
    r"|\(fail\) (.+?)(?: \[[\d.]+m?s\])?$|FAIL +(\S+ > .+)|● (\S.* › .+)|Failed ([\w.]+\.\w+)(?:\(.*\))? \[.*s\]$"
    r"|Test [Cc]ase '(.+)' failed|\d+/\d+ (\S+\.test\..+)\.\.\.FAIL"
    r"|---- (\S+) stdout ----$|thread '(\w+(?:::\w+)+)' (?:\(\d+\) )?panicked"
)
_RUST_TEST = re.compile(r"\w+(?:::\w+)+")
_RAISED = re.compile(r"[\w.]*(?:Error|Exception)(?:: |$)")
_MOST = 60


@frozen(kw_only=True)
class Diagnostic:
    sort: Sort
    name: str
    """Of the rule, the compiler's code or the test. Empty for a compiler message that has no code."""
    message: str
    line: str
    file: str = ""
    warning: bool = False


@lru_cache(64)
def diagnostics(output: str) -> tuple[Diagnostic, ...]:
    lines = [without_prefix(line) for line in output.split("\n") if len(line) < 1000]
    found = dict.fromkeys(each for position in range(len(lines)) for each in _at(lines, position))
    return tuple(sorted(found, key=lambda each: each.warning))[:_MOST]


def without_prefix(line: str) -> str:
    """Less the name of the task that a runner puts before each line."""
    line = line.strip()
    return line[found.end() :] if (found := _TASK_PREFIX.match(line)) else line


def _at(lines: list[str], position: int) -> Iterator[Diagnostic]:
    line = lines[position]
    if len(line) < 8:
        return
    following = lines[position + 1 : position + 25]
    if found := _LOCATED.match(line):
        yield from _located(line, found["file"], found["message"], following)
    elif found := _STYLISH.match(line):
        file = next((each for each in reversed(lines[max(position - 50, 0) : position]) if not each[:1].isdigit()), "")
        yield Diagnostic(
            sort="rule", name=found["rule"], message=found["message"], line=line, file=file, warning=" warning " in line
        )
    elif (found := _HEADED.match(line)) and following and (place := _ARROW.match(following[0])):
        name = found["code"] or found["rule"] or _lint_name(following)
        message = found["message"] or found["said"]
        yield Diagnostic(
            sort=_sort(name),
            name=name,
            message=message,
            line=line,
            file=place["file"],
            warning=line.startswith("warning"),
        )
    elif found := _MARKED.match(line):
        name, message = found["rule"] or found["other"], found["message"] or found["said"]
        yield Diagnostic(sort="rule", name=name, message=message, line=line)
    elif found := _POINTED.match(line):
        yield Diagnostic(sort="rule", name=found["rule"], message=found["message"], line=line)
    elif found := _UNFORMATTED.match(line):
        yield Diagnostic(sort="rule", name="formatting", message="not formatted", line=line, file=found["file"])
    elif "::" in line and _RUST_TEST.fullmatch(line):  # In cargo's summary, which is all that `| tail` leaves.
        if any(each.startswith("test result: FAILED") for each in following):
            yield Diagnostic(sort="test", name=line, message="", line=line)
    elif found := _TEST.match(line):
        yield Diagnostic(sort="test", name=found[found.lastindex or 0], message=_why_it_failed(following), line=line)


def _why_it_failed(following: list[str]) -> str:
    worded = (each for each in following[:3] if any(map(str.isalpha, each)) and not _TEST.match(each))
    if (first := next(worded, "")).startswith("Traceback"):
        return next((each for each in following if _RAISED.match(each)), "")
    return first


def _located(line: str, file: str, message: str, following: list[str]) -> Iterator[Diagnostic]:
    severity = ""
    if found := _SEVERITY.match(message):
        severity, message = found[1].lower(), message[found.end() :]
    if severity in ("note", "info", "help") or message.startswith(("0x", "too many errors")):
        return
    first, last = _RULE_FIRST.match(message), _RULE_LAST.match(message)
    name = ""
    if last and not (first and last["other"]):
        name, message = last["rule"] or last["other"], last["message"]
    elif first:
        name, message = first["rule"], first["message"].partition(" [/")[0]
        if "━" in message:  # Biome draws a rule across the line, and says what is wrong below.
            message = next((each.lstrip("×✖!i ") for each in following[:3] if each), "")
    # Without a column, a severity or a rule, it is as likely a line of a log or a search.
    if name or severity or _HAS_COLUMN.search(line[: len(file) + 16]):
        yield Diagnostic(
            sort=_sort(name), name=name, message=message, line=line, file=file, warning=severity == "warning"
        )


def _lint_name(following: list[str]) -> str:
    for line in following:
        if _HEADED.match(line):
            break
        if found := _LINT_NAME.search(line):
            return found[found.lastindex or 0].removeprefix("clippy::").replace("-", "_")
    return ""


def _sort(name: str) -> Sort:
    return "rule" if name and not _COMPILER_CODE.fullmatch(name) else "compiler"
