"""Finding the line of a command's output that says what went wrong, and naming it."""

import re
from functools import cache, lru_cache
from hashlib import sha256
from typing import Literal

from attrs import frozen

SAID = "said: "
"""Starts the signature of a correction, which is its terms and not an error."""
Cause = Literal["tool", "environment", "routine", "code", "usage", "path", "other"]

# In order of precedence, over lower-cased output.
_CAUSES: dict[Cause, str] = {
    "tool": r"command not found|: not found$|command \S+ not found|is not recognized as|executable file not found"
    r"|no module named|cannot find (?:module|package) ['\"][^./]|is not installed|bad interpreter"
    r"|env: \S+ no such file|cannot open shared object|\.h(?:pp)?: no such file|cannot find -l|library not loaded"
    r"|there is no package called|cannot load such file|unable to locate package|no such command",
    "environment": r"permission denied|operation not permitted|eacces|eperm|read-only file system|not trusted"
    r"|connection refused|econnrefused|(?:cannot|can't|could not|couldn't|unable to|failed to) connect"
    r"|address already in use|eaddrinuse|(?:is|are) not set|must be set|unbound variable|environment variable"
    r"|externally-managed|does not match .*version|version mismatch|requires (?:python|node|go|rust\w*|java|ruby)\b"
    r"|unsupported (?:engine|version|class file|platform)|incompatible (?:version|architecture|with)|eresolve"
    r"|certificate verif|self.signed cert|out of memory|too many open files|no space left|dubious ownership"
    r"|lock ?file.*(?:outdated|out of date|up to date|needs|frozen)|outdated.lock|updates to \S+ needed"
    r"|missing go\.sum|no such table|relation \S+ does not exist|pending migration|not logged in|not authenticated"
    r"|authentication (?:failed|required)|already (?:used by worktree|checked out)|index\.lock|unable to read [0-9a-f]"
    r"|(?:please|did you|try|first) (?:run|running|install)\b|could not resolve host|tell me who you are"
    r"|improperlyconfigured|is out of date|cannot open display",
    "routine": r"conflict \(|could not apply|\[rejected\]|nothing to commit|would be overwritten|no upstream"
    r"|timed out after|already exists|unmerged|unstaged changes",
    "code": r"assertionerror|assertion failed|^\s*--- fail|error ts\d|error\[e\d|\.\w{1,4}:\d+:\d+:? "
    r"|\.\w{1,4}\(\d+,\d+\): |^\W*(?:e +)?(?:type|name|attribute|syntax|reference|index|value|indentation)error\b"
    r"|^panic: |panicked at|^e +assert|expect\(received\)|timeout of \d+ms exceeded",
    "usage": r"(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|bad|no such) "
    r"(?:flag|option|argument|switch|parameter|choice|command|subcommand|shorthand|task|json field)"
    r"|flag provided but not defined|no rule to make target|missing script|no matches found:|mutually exclusive"
    r"|cannot be used (?:with|together)|not allowed with|none of the others can|(?:is|are) required|requires an arg"
    r"|is not a \w+ command|http 4\d\d|quoting issues|invalid command code|no test files found"
    r"|could not (?:find|read) \S*(?:package\.json|cargo\.toml)|go\.mod file not found|no configuration file",
    "path": r"no such file or dir|(?:file or )?directory not found|does not exist|cannot find module|enoent|not found",
    "other": r"^\W*(?:\w+\.)*\w*(?:error|exception)\b|^\W*fatal\b|\berror[: ]|\berr[!_]|\bfailed\b|\bcannot\b"
    r"|\bunable to\b",
}
# Lines that a passing run does not print.
_SURE = (
    r"^\W*(?:traceback \(most recent|(?:\w+\.)*[a-z]+(?:error|exception): |fatal(?: error)?: |panic: "
    r"|error(?:\[\w+\])?: )"
    r"|^(?:--- fail|fail\b|failed\b|e {3}|npm (?:err!|error)|make(?:\[\d+\])?: \*\*\*|mise error|exit status [1-9])"
    r"|^[\w/.():-]+(?: line \d+:| \d+:)?(?: [\w./-]+:)? (?:error: |command not found|not found$|permission denied)"
    r"|(?:^|[ =(])[1-9]\d* (?:failed|failing|errors? (?:found|generated))|found [1-9]\d* errors?|\berror ts\d"
    r"|^\S+:\d+(?::\d+)?: (?:fatal )?error|error task failed|err_pnpm_|elifecycle|build failed|segmentation fault"
    r"|^\S*python[\d.]*: no module named|^\S+\.go:\d+:\d+: "
)
_NOT_AN_ERROR = re.compile(
    r"\s*(?:#|//) \w+ |.*new version|.{399}|\W*(?:warn|note\b|hint\b|info\b|debug\b|at \S|file \"|raise |\$ "
    r"|ok\b|pass)|.*level=(?:info|warn)"
)
_SUMMARY = re.compile(
    r"task failed|elifecycle|exit (?:status|code)|^\W*make.*error \d|^failed \(|failed to import test"
)
_NOT_FOUND = re.compile(r"command not found: (\S+)|(\S+): (?:command )?not found$|command \W?([\w.-]+)\W? not found")
_PREFIX = re.compile(
    r"^(?:\W*e {2,}|\W*\d{4}-\d\d-\d\d[t ][\d:.,]+\S*\s*|\[[^\]]*\]\s*|(?:\S*/)?(?:(?:ba|z|da)?sh"
    r"|\(eval\)):(?: ?(?:line )?\d+:)? ?)+"
)
_PATH = re.compile(r"(?:\b[a-z]:)?[\w.~@+-]*(?:[/\\]+[\w.~@+-]+)+/?")
_VOLATILE = re.compile(
    r"\b(?:tmp|temp)[\w.-]{4,}|\b0x[0-9a-f]+|\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b|\b(?=(?:[a-z]*\d+[a-z]){2})\w{6,}"
    r"|(?<![a-z\d])\d+(?:[.:,]\d+)*(?: ?(?:ms|s|m|secs?|seconds?|minutes?)\b)?(?:\d+(?:\.\d+)?s\b)?"
)


@frozen
class Symptom:
    line: str
    cause: Cause


@cache
def _pattern(source: str) -> "re.Pattern[bytes]":
    """RE2, because output is other people's text and these run over all of it."""
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    return re2.compile(f"(?m){source}".encode(), options)  # type: ignore[no-any-return]


@lru_cache(256)
def symptom(output: str) -> Symptom:
    data = output.encode(errors="replace")
    lowered = data.lower()
    fallback = ""
    for cause, source in _CAUSES.items():
        position = 0
        for _ in range(20):
            if not (found := _pattern(source).search(lowered, position)):
                break
            start = lowered.rfind(b"\n", 0, max(found.end() - 1, 0)) + 1
            position = end if (end := lowered.find(b"\n", found.end())) >= 0 else len(data)
            line = data[start:position].decode(errors="ignore").strip()[:400]
            if _SUMMARY.search(line.lower()) and cause == "other":
                fallback = fallback or line
            elif not _NOT_AN_ERROR.match(line.lower()):
                # A test that fails on the words "permission denied" is still a failing test.
                quoted = cause in ("tool", "environment") and _pattern(_CAUSES["code"]).search(line.lower().encode())
                return Symptom(line, "code" if quoted and ".h" not in line else cause)
    lines = [line.strip() for line in output.split("\n") if line.strip() and not _SUMMARY.search(line.lower())]
    return Symptom((lines[-1] if lines else fallback)[:400], "other")


def shows_error(output: str) -> bool:
    return bool(output and _pattern(_SURE).search(output.encode(errors="replace").lower()))


def signature(line: str) -> str:
    """An error line without what differs between two meetings with the same problem."""
    text = _PREFIX.sub("", line[:400].strip().lower())
    if missing := _NOT_FOUND.search(text):
        name = next(filter(None, missing.groups()))
        if "command" in text or text.count(" ") == 2:
            return f"command not found: {name.rpartition('/')[2]}"
    text = re.sub(r"['\"`‘’“”]", "", _VOLATILE.sub("#", _PATH.sub(_file_name, text)))
    return " ".join(re.sub(r"(?:[:(]#\)?)+(?=[: ]|$)", "", text).split())[:200]


def output_signature(output: str) -> str:
    """Empty when the output says too little to tell one problem from another."""
    found = signature(symptom(output).line)
    return found if len(re.findall(r"[^\W\d]{2,}", found)) >= 3 else ""


def key(signature: str) -> str:
    """What signatures are compared by. A shared file holds only this."""
    return (
        signature
        if signature.startswith("sha256:")
        else f"sha256:{sha256(signature.encode(errors='replace')).hexdigest()[:16]}"
    )


def signature_keys(text: str) -> set[str]:
    """Of the errors that may be in pasted text, even with words before or after them on their line."""
    lines = [line for line in text.split("\n") if line.strip()]
    found = set()
    for line in lines[:20] + lines[20:][-40:]:
        words = signature(line).split()
        found.add(" ".join(words))
        if len(lines) <= 3:
            found.update(" ".join(words[start:]) for start in range(len(words) - 2))
            found.update(" ".join(words[:end]) for end in range(3, len(words)))
    if len(lines) > 60:
        found.add(output_signature(text))
    return {key(each) for each in found if each}


def _file_name(found: re.Match[str]) -> str:
    """Keep a file's name, and a package's whole: those are the problem, while folders are the machine."""
    path = found[0]
    if path.startswith("@") or re.match(r"[a-z]+\.(?:com|org|io|dev|net)/", path):
        return path
    name = re.split(r"[/\\]", path.rstrip("/."))[-1]
    return name if re.fullmatch(r".*\.[a-z]{1,5}", name) else "<path>"
