"""Finding the line of a command's output that says what went wrong, and naming it."""

import re
from functools import lru_cache
from hashlib import sha256
from typing import Literal

from attrs import frozen

from beacon_core.text.regex import lazy, linear

SAID = "said: "
"""Starts the signature of a correction, which is its terms and not an error."""
Cause = Literal["tool", "environment", "routine", "code", "usage", "path", "other"]

_NETWORK = (
    r"could not resolve host|temporary failure in name resolution|eai_again|enotfound \w+\.\w|etimedout|econnreset"
    r"|(?:i/o|handshake) timeout|(?:connection|read|operation) timed out|connection reset"
    r"|50[234] (?:bad g|service|gate)"
)
# In order of precedence, over lower-cased output.
_CAUSES: dict[Cause, str] = {
    "tool": r"command not found|: not found$|command \S+ not found|is not recognized as|executable file not found"
    r"|no module named|cannot find (?:module|package) ['\"][^./]|is not installed|bad interpreter"
    r"|env: \S+ no such file|cannot open shared object|\.h(?:pp)?: no such file|cannot find -l|library not loaded"
    r"|there is no package called|cannot load such file|unable to locate package|no such command"
    r"|executable doesn't exist|no required module provides",
    "environment": r"permission denied|operation not permitted|eacces|eperm|read-only file system|not trusted"
    r"|connection refused|econnrefused|(?:cannot|can't|could not|couldn't|unable to|failed to) connect"
    r"|address already in use|eaddrinuse|(?:is|are) not set|must be set|unbound variable|environment variable"
    r"|externally-managed|does not match .*version|version mismatch|requires (?:python|node|go|rust\w*|java|ruby)\b"
    r"|unsupported (?:engine|version|class file|platform)|incompatible (?:version|architecture|with)|eresolve"
    r"|certificate verif|self.signed cert|out of memory|too many open files|no space left|dubious ownership"
    r"|lock ?file.*(?:outdated|out of date|up to date|needs|frozen)|outdated.lock|updates to \S+ needed"
    r"|missing go\.sum|no such table|relation \S+ does not exist|pending migration|not logged in|not authenticated"
    r"|authentication (?:failed|required)|already (?:used by worktree|checked out)|index\.lock|unable to read [0-9a-f]"
    r"|(?:please|did you|try|first) (?:run|running|install)\b|minimum supported|tell me who you are"
    r"|improperlyconfigured|is out of date|cannot open display",
    "routine": r"conflict \(|could not apply|\[rejected\]|nothing to commit|would be overwritten|no upstream"
    r"|timed out after|already exists|unmerged|unstaged changes|" + _NETWORK,
    "code": r"assertionerror|assertion failed|^\s*--- fail|error ts\d|error\[e\d|\.\w{1,4}:\d+:\d+:? "
    r"|\.\w{1,4}\(\d+,\d+\): |^\W*(?:e +)?(?:type|name|attribute|syntax|reference|index|value|indentation)error\b"
    r"|^panic: |panicked at|^e +assert|expect\(received\)|timeout of \d+ms exceeded",
    "usage": r"(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|bad|no such) "
    r"(?:flag|option|argument|switch|parameter|choice|command|subcommand|shorthand|task|json field)"
    r"|flag provided but not defined|no rule to make target|missing script|no matches found:|mutually exclusive"
    r"|cannot be used (?:with|together)|not allowed with|none of the others can|(?:is|are) required|requires an arg"
    r"|is not a \w+ command|http 4\d\d|quoting issues|invalid command code|no test files found"
    r"|could not (?:find|read) \S*(?:package\.json|cargo\.toml)|go\.mod file not found|no configuration file"
    r"|specify which",
    "path": r"no such file or dir|(?:file or )?directory not found|does not exist|cannot find module|enoent|not found",
    "other": r"^\W*(?:\w+\.)*\w*(?:error|exception)\b|^\W*fatal\b|\berror[: ]|\berr[!_]|\bfailed\b|\bcannot\b"
    r"|\bunable to\b",
}
_NOT_AN_ERROR = lazy(
    r"\s*(?:#|//) \w+ |.*new version|.{399}|\W*(?:warn|note\b|hint\b|info\b|debug\b|at \S|file \"|raise |\$ "
    r"|ok\b|pass(?:ed|ing)?\b)|.*level=(?:info|warn)"
)
_SUMMARY = lazy(r"task failed|elifecycle|exit (?:status|code)|^\W*make.*error \d|^failed \(|failed to import test")
# Compilers report these at a line of code, though the code is not at fault.
_ABSENT = lazy(r"\.h(?:pp)?: no such|missing go\.sum|no required module|(?:\d:|ts2307:) cannot find (?:mod|pack)")
# What docker compose, BuildKit and turbo put before each line that they pass on.
_RELAYED = lazy(
    r"^(?:[\w.-]{1,60}[-_]\d{1,3} {1,40}\| |#\d{1,4} (?:\d+\.\d+ |(?=ERROR))"
    r"|@?[a-z][\w/-]{0,60}(?::[a-z][a-z0-9-]{0,30}){1,3}: )",
    re.M,
)
# Lines that many problems share: (the line, the later line that tells them apart, whether the first is worth keeping).
_HEADERS = [
    (lazy(header, re.I), lazy(detail, re.I | re.M), kept)
    for header, detail, kept in (
        (
            r"failure: build (?:failed|completed)",
            r"^ *> (?!run with|get more|task )(.+)|went wrong:\r?\n(.+)\n\r?\n\* ",
            False,
        ),
        (r"cmake error at .*:$", r"(\w.*)", False),
        (r"npm (?:err!|error) code eresolve", r"^npm \S+ +((?:peer|peeroptional) .+)", True),
        (r"npm (?:err!|error) code \w+$", r"^npm \S+ +(?!errno|syscall open|a complete log)(\S.*)", True),
        (r"(?:error: )?expect\(received\)", r"^ *(expected.+)", True),
        (r"--- fail", r"^ +(\S+\.go:\d+: .+)", True),
        (r"thread .* panicked at \S+:$", r"(\w.*)", True),
    )
]
_SHORT = lazy(r"\w(?:error|exception): \w|error:? e(?!rror)[a-z]{3,}$|segmentation fault|bus error|--- fail: \w")
_LOCATION = lazy(r"^\S+\.\w{1,5}(?::\d+:\d+|\(\d+,\d+\))(?::| -) ")
_ADDRESS = lazy(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|(?<!\w)::1?):(\d+)|\bport (\d+)")
# These name a service. Any other port is likely to have been picked at random.
_PORTS = frozenset(
    "22 80 443 1433 2375 3000 3306 4566 5000 5173 5432 5672 6379 8000 8080 9000 9092 9200 11211 27017".split()  # noqa: SIM905
)
_NAMES_A_MODULE = lazy(r"module|package|import|resolve|load such file|permission denied")
_NOT_FOUND = lazy(r"command not found: (\S+)|(\S+): (?:command )?not found$|command \W?([\w.-]+)\W? not found")
_PREFIX = lazy(
    r"^(?:\W*e {2,}|\W*\d{4}-\d\d-\d\d[t ][\d:.,]+\S*\s*|\[[^\]]*\]\s*|(?:\S*/)?(?:(?:ba|z|da)?sh"
    r"|\(eval\)):(?: ?(?:line )?\d+:)? ?)+"
)
_PATH = lazy(r"(?:\b[a-z]:)?[\w.~@+-]*+(?:[/\\]+[\w.~@+-]+)+/?")
_VOLATILE = lazy(
    r"\b(?:tmp|temp)[\w.-]{4,}|\b0x[0-9a-f]+|\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b|\b(?=(?:[a-z]*\d+[a-z]){2})\w{6,}"
    r"|(?<![a-z\d])\d+(?:[.:,]\d+)*(?: ?(?:ms|s|m|secs?|seconds?|minutes?)\b)?(?:\d+(?:\.\d+)?s\b)?"
)


@frozen
class Symptom:
    line: str
    cause: Cause


@lru_cache(256)
def symptom(output: str) -> Symptom:
    """Return the line of `output` that best says what went wrong, and the sort of cause that it points to."""
    output = _RELAYED.sub("", output)
    data = output.encode(errors="replace")
    lowered = data.lower()
    fallback = ""
    for cause, source in _CAUSES.items():
        position = 0
        for _ in range(20):
            if not (found := linear(source).search(lowered, position)):
                break
            start = lowered.rfind(b"\n", 0, max(found.end() - 1, 0)) + 1
            position = end if (end := lowered.find(b"\n", found.end())) >= 0 else len(data)
            line = data[start:position].decode(errors="ignore").strip()[:400]
            if _SUMMARY.search(line.lower()) and cause == "other":
                fallback = fallback or line
            elif not _NOT_AN_ERROR.match(line.lower()):
                detailed = _detailed(line, data[position : position + 2000].decode(errors="ignore"))
                return Symptom(detailed, _true_cause(detailed.lower(), cause))
    lines = (line.strip()[:400] for line in reversed(output.split("\n")))
    return Symptom(next((line for line in lines if line and not _SUMMARY.search(line.lower())), fallback), "other")


def _detailed(line: str, following: str) -> str:
    for header, detail, kept in _HEADERS:
        if header.match(line) and (found := detail.search(following)):
            return f"{line if kept else ''} {found[found.lastindex or 0]}".strip()[:400]
    return line


def _true_cause(line: str, cause: Cause) -> Cause:
    data = line.encode()
    if cause in ("tool", "environment") and linear(_CAUSES["code"]).search(data) and not _ABSENT.search(line):
        return "code"  # A test that fails on the words "permission denied" is still a failing test.
    return "routine" if cause == "environment" and linear(_NETWORK).search(data) else cause


@lru_cache(256)
def signature(line: str) -> str:
    """An error line without what differs between two meetings with the same problem."""
    text = _PREFIX.sub("", _RELAYED.sub("", line[:400].strip()).strip().lower())
    text = _LOCATION.sub("", text).replace("npm err!", "npm error")
    if missing := _NOT_FOUND.search(text):
        name = next(filter(None, missing.groups()))
        if "command" in text or text.count(" ") == 2:
            return f"command not found: {name.rpartition('/')[2]}"
    text = _PATH.sub(_module_name if _NAMES_A_MODULE.search(text) else _file_name, _ADDRESS.sub(_port, text))
    text = re.sub(r"['\"`‘’“”]", "", _VOLATILE.sub("#", text.replace("(::1)", "(127.0.0.1)")))
    return " ".join(re.sub(r"(?:[:(]#\)?)+(?=[: ]|$)", "", text).split())[:200]


def error_signature(output: str) -> str:
    """What stays the same when the error in `output` is met again. Empty when it says too little."""
    found = signature(symptom(output).line)
    return found if len(re.findall(r"[^\W\d]{2,}", found)) >= 3 or _SHORT.search(found) else ""


def key(signature: str) -> str:
    """Return the hash by which signatures are compared. A shared file holds only this."""
    return (
        signature
        if signature.startswith("sha256:")
        else f"sha256:{sha256(signature.encode(errors='replace')).hexdigest()[:16]}"
    )


def signature_keys(text: str) -> set[str]:
    """Return the keys of the errors that may be in pasted text, even with other words on their line."""
    lines = [line for line in text.split("\n") if line.strip()]
    found = set()
    for line in lines[:20] + lines[20:][-40:]:
        words = signature(line).split()
        found.add(" ".join(words))
        if len(lines) <= 3:
            found.update(" ".join(words[start:]) for start in range(len(words) - 2))
            found.update(" ".join(words[:end]) for end in range(3, len(words)))
    if len(lines) > 60 or any(header.search(line[:400].strip()) for line in lines for header, _, _ in _HEADERS):
        found.add(error_signature(text))
    return {key(each) for each in found if each}


def _port(found: re.Match[str]) -> str:
    """Return `port` and a service's number as one word, so that the number is not dropped as volatile."""
    number = found[1] or found[2]
    return f"port{number}" if number in _PORTS else "port"


def _module_name(found: re.Match[str]) -> str:
    """Return a relative path whole, since it is the same on every machine, and any other as `_file_name` does."""
    name = _file_name(found)
    return found[0].removeprefix("./") if name == "<path>" and not re.match(r"[/\\~]|[a-z]:", found[0]) else name


def _file_name(found: re.Match[str]) -> str:
    """Keep a file's name, and a package's whole: those are the problem, while folders are the machine."""
    path = found[0]
    if path.startswith("@") or re.match(r"[a-z]+\.(?:com|org|io|dev|net)/", path):
        return path
    name = re.split(r"[/\\]", path.rstrip("/."))[-1]
    return name if re.fullmatch(r".*\.[a-z]{1,5}", name) else "<path>"
