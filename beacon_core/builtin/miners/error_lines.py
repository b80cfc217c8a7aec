"""The lines of an output that say what went wrong, and what stays the same when they recur."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from beacon_core import Event, matching_lines, symptom, true_status
from beacon_core.builtin.miners.diagnostics import diagnostics, without_prefix

_TROUBLE = (
    r"(?i)error|exception|\bfail|fatal|panic|denied|refused|block|cannot|can't|could ?n.t|unable|invalid|illegal"
    r"|unknown|unrecogni|unexpected|unsupported|missing|\bnot?\b|nothing|timed out|exceed|must|require|ignored|issues"
    r"|mismatch|outdated|:\d+:\d+: |✗|✖|❌"
)
_COMPLAINS = re.compile(_TROUBLE)
_ASIDE = re.compile(
    r"(?i)\W*(?:hint|note|help|info|debug|usage|warn(?:ing)?(?=:))\b|[✓✔√]|ok\b|pass(?:ed|ing)?\b|at \S|file \"|raise "
    r"|[>$+|#^~]|//|-+>|\d+ +\||-{1,2}\w[\w-]*[ ,] |={3,} |traceback |see |\(?use \""
    # What tools print after any failure.
    r"|.*(?:for more (?:info|detail)|complete log|too many errors|\bsummary\b|failed command:|command failed"
    r"|: note: |: warning\b|0x[0-9a-f]+ in )"
    r"|\d+ (?:issue|error|problem|warning)|error trace:|\S+ \S+ INFO\b"
)
_SOURCE_CODE = re.compile(
    r".*[{;(,]$|(?:if|return|const|let|var|func|def|fn|pub|import|assert|throw|try)\b.*[=(]|.* := "
)
# A shell, or a program of the line, that complains in the usual `name: message` form.
_COMPLAINT = (
    r"^(?:(?:\S*/)?(?:ba|z)?sh|\(eval\))(?::\w+)?:(?: ?(?:line )?\d+:)? \S.*"
    r"|^(?:cat|sed|ls|grep|rg|head|tail|nl|wc): .*(?:No such file or directory|Is a directory).*"
    r"|^[a-z][\w.-]*: (?:illegal|invalid|unrecognized) option.*"
)
# That a run failed, or how many of its parts did, is said in the same words whatever the cause.
_VERDICT = re.compile(
    r"(?i)\b\d+ (?:passed|failed|succeeded)\b|\b(?:found|due to|with) \d+ (?:previous )?errors?\b"
    r"|(?:exited with|exit|failed \()[ ]?(?:code|status):? \d+\W*$|\*\*\* \[.*\] error \d"
    r"|^\W*(?:error:? )?(?:some |\d+ )?(?:errors|tests?|checks?|task) (?:were|failed)\b"
    r"|^fail(?:\s+\S+\s+(?:\[\w+ failed\]|[\d.]+s))?$"
)
# A program's help: a heading, and the lines indented under it.
_HELP = re.compile(r"(?im)^(?:error: )?(?:usage|(?:\w+ )?(?:flags|options|commands|arguments)):[ \t]*(?:\n+[ \t].*)+")
# What is left of the line at which the index cut the middle out of an output.
_TORN = re.compile(r"(?m)^\.\.\.\[truncated\]\.\.\.\n.*\n(?=.)")
_SHELL_PREFIX = re.compile(
    r"^(?:(?:\S*/)?(?:ba|z|da)?sh|\(eval\))(?::(?=[a-z])|:(?: ?(?:line )?\d+:)? )|^E {2,}|^\[warn\] "
)
_PLACE = re.compile(r"^\S+\.\w{1,7}(?::\d+(?::\d+)?|\(\d+,\d+\)):?(?: -)? ")
_JSON_COMPLAINT = re.compile(r'"(?:error|code|message|detail|reason)": ?"((?:[^"\\]|\\.)+)"')
_URL = re.compile(r"\w+://\S+")
_PATH = re.compile(r"(?:\b[a-z]:)?[\w.~@+*-]*+(?:[/\\]+[\w.~@+*-]+)+/?")
_VOLATILE = re.compile(
    r"(?=[a-f-]*+\d)(?:\b0x[0-9a-f]+|\b[0-9a-f][0-9a-f-]{6,}\b|(?<![a-z\d])\d+(?:[.:,]\d+)*(?:m?s|m)?\b)"
)
_WORD = re.compile(r"-{0,2}[^\W_](?:[\w.'-]*[^\W_])?|[*&|]+|^=+|:(?= )")
_QUOTED = re.compile(r"(?<!\w)(?:'[^']{1,80}'|\"[^\"]{1,80}\"|`[^`]{1,80}`)(?![\w:])")
# Words of any failure. A line that has no others cannot tell one problem from another.
_GENERIC = frozenset(
    """a an and the of to in on at for from with by is are was be been has have this that it or not no such some one
    error errors err fail failed fails failure failures failing fatal panic exception exit exited status code command
    commands process task tasks test tests testing build run running script finished found file files directory
    result passed skipped total expected got line issue issues problem problems npm make elifecycle lifecycle
    cannot could can't unable open read access does exist permission denied timed out after timeout killed signal
    http tool hook invalid syntax assertion assertionerror assert false true due previous compile compilation
    syntaxerror sandbox os setup transitive""".split()  # noqa: SIM905
)
_MOST = 6
_ENDING = 30


def failed(event: Event) -> bool:
    """Whether a call failed, even if its exit code hides that, as after `| tail` or `;`."""
    if event.type != "command" or event.status != "ok":
        return event.status == "failed"
    return true_status(event) == "failed" or bool(complaints(event.output))


def complaints(output: str) -> list[str]:
    return [line for line, _ in matching_lines(_COMPLAINT, output)] if ": " in output else []


@lru_cache(64)
def error_lines(output: str) -> tuple[str, ...]:
    """The likeliest to be decisive first."""
    output = without_help(_TORN.sub("", output))
    # That a test failed says nothing of why, and the checks miner counts tests and rules.
    named = {each.line for each in diagnostics(output) if each.sort != "compiler"}
    lines = output.strip().rsplit("\n", _ENDING)
    # A chain of steps stops at the one that fails, and what the earlier ones printed is beside the point.
    parts = ["\n".join(lines[1:]), lines[0]] if len(lines) > _ENDING else [output]
    troubled = [line for part in parts for line in islice(_troubled(part), 10 * _MOST) if line not in named]
    said = [line for line in map(without_prefix, lines[-2:]) if line and line not in named and not _ASIDE.match(line)]
    causes = [line for line in troubled if not is_verdict(line)]
    chosen = causes[:_MOST] or troubled[:1] or (said if len(lines) <= 3 else [])
    telling = symptom(output)
    if telling.cause in ("tool", "environment", "usage") or (telling.cause != "other" and len(lines) <= _ENDING):
        chosen = [line for line in causes if without_prefix(telling.line).endswith(line)][:1] + chosen
    by_template: dict[str, str] = {}
    for line in chosen:
        by_template.setdefault(template(line), _SHELL_PREFIX.sub("", line))
    by_template.pop("", None)
    return tuple(by_template[each] for each in sorted(by_template, key=lambda each: not is_distinctive(each)))


def without_help(output: str) -> str:
    return _HELP.sub("", output)


def is_verdict(line: str) -> bool:
    return bool(_VERDICT.search(line))


def passing_lines(output: str) -> Iterator[str]:
    """The templates of the lines that would be taken for errors, had the run failed."""
    return map(template, _troubled(output))


def _troubled(output: str) -> Iterator[str]:
    for whole, following in matching_lines(_TROUBLE, output):
        line = without_prefix(whole)
        if not _ASIDE.match(line[:400]) and not _SOURCE_CODE.match(line[:400]):
            # A line that ends in a colon has its subject on the next.
            yield _around_trouble(f"{line} {without_prefix(following)}".strip() if line.endswith(":") else line)


def _around_trouble(line: str) -> str:
    """Return the part of a long line or a JSON reply that complains."""
    if '{"' in line and (values := _JSON_COMPLAINT.findall(line)):
        line = ": ".join(values)
    if len(line) <= 300:
        return line
    found = re.search(_TROUBLE, line)
    start = max(found.start() - 60, 0) if found else 0
    return line[start : start + 300]


@lru_cache(16384)
def template(line: str) -> str:
    """Return a line's words without places, paths and numbers. ` : ` stays, to part a message from its context."""
    text = _PLACE.sub("", _SHELL_PREFIX.sub("", line)).lower()
    if "/" in text or "\\" in text:
        text = _PATH.sub(" ", _URL.sub(" ", text) if "://" in text else text)
    text = _VOLATILE.sub(" ", text)
    return " ".join(_WORD.findall(text)).strip(": ")


@lru_cache(4096)
def fragments(line: str) -> list[str]:
    """The parts of a line that another meeting with the problem may share, the most exact first."""
    whole = template(line)
    parts = [part for each in (whole, template(_QUOTED.sub(" ", line))) for part in _without_context(each)]
    tails = [whole[found.end() :] for found in re.finditer(" : ", whole)]
    shared = (each for each in (*tails, *parts) if each.count(" ") >= 2 and is_distinctive(each))
    return list(dict.fromkeys([whole, *shared]))


def _without_context(chain: str) -> Iterator[str]:
    """The parts of `load config: open file: access denied`, less those that only say what was being done."""
    parts = chain.split(" : ")
    for position, part in enumerate(parts, 1):
        rest = parts[position:]
        if _COMPLAINS.search(part) or not (len(rest) > 1 or any(map(_COMPLAINS.search, rest))):
            yield part.strip()


@lru_cache(16384)
def is_distinctive(fragment: str) -> bool:
    words = fragment.replace(": ", "").split()
    return len(words) >= 2 and any(word not in _GENERIC and len(word) > 1 for word in words)


def message(line: str) -> str:
    """Return a line without the place in a file that it starts with, for quoting."""
    return _PLACE.sub("", line).rstrip(".")
