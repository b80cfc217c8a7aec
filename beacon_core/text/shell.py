"""Reading a shell command line well enough to say what it runs. Nothing here runs one."""

import re
from functools import lru_cache

from attrs import frozen

from beacon_core.text.regex import lazy

_HEREDOC = lazy(r"<<-?\s*\\?(['\"]?)(\w+)\1([^\n]*)\n.*?(?:\n\s*\2[ \t]*(?=\n|$)|\Z)", re.DOTALL)
_TOKEN = lazy(
    r"""(?P<joint>\|\||&&|\|&?|;|\n|&(?![>\d]))
    |(?P<redirect>(?:\d?>&[\d-]|(?:&|\d)?>>?[ \t]*[^\s;|&()]*|<{1,3}[ \t]*[^\s;|&()]*))
    |(?P<comment>\#[^\n]*)
    |(?P<word>(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$\((?:[^()]|\([^()]*\))*\)|\\.|[^\s;|&<>()'"\\])+)""",
    re.VERBOSE | re.DOTALL,
)
_SPECIAL = lazy(r"""[\n;|&<>()'"\\#]""")
_ASSIGNMENT = lazy(r"[A-Za-z_]\w*=")
_KEYWORDS = frozenset(["if", "then", "else", "elif", "fi", "do", "done", "while", "until", "!", "{", "}"])
_WRAPPERS = frozenset(["sudo", "env", "time", "timeout", "nohup", "nice", "exec", "stdbuf"])
# Programs that only look. Their exit status is an answer, not a failure.
_LOOKERS = frozenset(
    """[ [[ ag awk basename bat cat cmp column command cut date df diff dirname du echo egrep false fd fgrep file
    find for free grep head hexdump id jq less ls lsof md5sum nl nproc od pgrep printenv printf ps pwd read readlink
    realpath rg sed sha256sum sleep sort stat strings tail tee test tr tree true type uname uniq wait wc whereis
    which whoami xargs xxd yq : cd pushd popd set exit""".split()  # noqa: SIM905
)
_GIT_LOOKERS = frozenset(
    "status log diff show blame grep ls-files ls-tree rev-parse rev-list cat-file show-ref merge-base".split()  # noqa: SIM905
)


@frozen
class Step:
    """One simple command of a line."""

    variables: tuple[str, ...]
    """`NAME=value` words before the program."""
    words: tuple[str, ...]
    """The program and its arguments, as written."""
    piped: bool
    """It reads the previous step's output."""
    then: str
    """The operator after it."""
    writes: str
    """The file that its output is redirected to."""
    wrappers: tuple[str, ...]
    """Words such as `sudo` or `timeout 60` that run the program."""

    @property
    def program(self) -> str:
        return self.words[0].strip("'\"").rpartition("/")[2] if self.words else ""

    @property
    def text(self) -> str:
        return " ".join(self.variables + self.wrappers + self.words)

    @property
    def looks(self) -> bool:
        if self.program == "git":
            return next((word for word in self.words[1:] if word[0] != "-" and "/" not in word), "") in _GIT_LOOKERS
        if self.program == "sed" and any(word.startswith("-i") for word in self.words):
            return False
        return self.program in _LOOKERS or self.words[-1:] in (("--help",), ("--version",))


@lru_cache(4096)
def steps(line: str) -> tuple[Step, ...]:
    if not _SPECIAL.search(line):
        found = [_step(words, False, "\n", "")] if (words := line.split()) else []
        return tuple(step for step in found if step.words or step.variables)
    if "<<" in line:
        line = _HEREDOC.sub(r"- \3", line)
    found, words = [], []
    piped, writes = False, ""
    for token in _TOKEN.finditer(line.replace("\\\n", " ") + "\n"):
        kind, text = token.lastgroup, token[0]
        if kind == "word":
            words.append(text)
        elif kind == "redirect":
            target = text.lstrip("&0123456789>").strip()
            if ">" in text and ">&" not in text and not target.startswith("/dev/"):
                writes = target
        elif kind == "joint" and words:
            found.append(_step(words, piped, text, writes))
            words, piped, writes = [], text in ("|", "|&"), ""
    return tuple(step for step in found if step.words or step.variables)


@lru_cache(4096)
def only_looks(line: str, shell: str = "") -> bool:
    return all(step.looks and not step.writes for step in steps(line) if step.words)


def _step(words: list[str], piped: bool, then: str, writes: str) -> Step:
    variables, start, wrapped = [], 0, False
    for word in words:
        if _ASSIGNMENT.match(word):
            variables.append(word)
        elif word in _WRAPPERS:
            wrapped = True
        elif word not in _KEYWORDS and not (wrapped and (word[0] == "-" or word[0].isdigit())):
            break
        start += 1
    if not start:
        return Step((), tuple(words), piped, then, writes, ())
    wrappers = tuple(word for word in words[:start] if word not in _KEYWORDS and word not in ("env", *variables))
    return Step(tuple(variables), tuple(words[start:]), piped, then, writes, wrappers)
