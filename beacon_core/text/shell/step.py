"""One simple command, and the words in front of its program."""

from collections.abc import Sequence

from attrs import frozen

from beacon_core.text.regex import lazy
from beacon_core.text.shell import looking

_ASSIGNMENT = lazy(r"[A-Za-z_]\w*\+?=")
# Programs that run the rest of their arguments, each with its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "timeout": "-s -k --signal --kill-after",
    "gtimeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "xargs": "-I -J -n -P -L -d -E -s -a",
    "time": "-f -o",
    "exec": "-a",
    "nohup": "",
    "command": "",
    "rtk": "",
}
# rtk shortens the output of the command after it, which may follow one of its own subcommands.
_RTK_RUNS = ("proxy", "err", "test", "summary")


@frozen(kw_only=True)
class Step:
    words: tuple[str, ...]
    """The program and its arguments, as written. Empty when the step only sets variables."""
    variables: tuple[str, ...] = ()
    """`NAME=value` words before the program."""
    wrappers: tuple[str, ...] = ()
    """Words such as `sudo -u postgres` or `timeout 60` that run the program."""
    program: str = ""
    """Without its folder."""
    looks: bool = True
    """It changes nothing, but for any `writes`. Its exit status is an answer, not a failure."""
    piped: bool = False
    """It reads the previous step's output."""
    then: str = ";"
    """The operator after it."""
    writes: str = ""
    """The file that its output is redirected to."""
    nested: bool = False
    """It runs inside another step's argument, as in `$(…)`."""

    @property
    def text(self) -> str:
        return " ".join(self.variables + self.wrappers + self.words)


def unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word


def simple_step(
    words: Sequence[str], *, piped: bool = False, then: str = ";", writes: str = "", nested: bool = False
) -> Step:
    variables: list[str] = []
    wrappers: list[str] = []
    start = 0
    while start < len(words):
        word = words[start]
        if "=" in word and _ASSIGNMENT.match(word):
            variables.append(word)
            start += 1
        elif word in _WRAPPERS and (end := _wrapper_end(words, start)) < len(words):
            wrappers += () if (word, end) == ("env", start + 1) else words[start:end]
            start = end
        else:
            break
    rest = tuple(words[start:])
    program = unquoted(rest[0]).replace("\\", "/").rpartition("/")[2].removesuffix(".exe") if rest else ""
    return Step(
        words=rest,
        variables=tuple(variables),
        wrappers=tuple(wrappers),
        program=program,
        looks=not rest or looking.looks(program, rest[1:]),
        piped=piped,
        then=then,
        writes=writes,
        nested=nested,
    )


def _wrapper_end(words: Sequence[str], start: int) -> int:
    """Where the wrapped command begins; past the end if there is none, as in `command -v git`."""
    name, position = words[start], start + 1
    valued = _WRAPPERS[name].split()
    while position < len(words) and words[position].startswith("-"):
        if name == "command" and words[position] in ("-v", "-V"):
            return len(words)
        position += 2 if words[position] in valued else 1
    if name == "rtk" and position < len(words) and words[position] in _RTK_RUNS:
        return position + 1
    return position + 1 if name.endswith("timeout") else position  # Past its duration.
