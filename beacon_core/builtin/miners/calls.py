"""A call as it was made: its words, and all else that can decide whether it works."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import msgspec

from beacon_core import Event, Step, steps
from beacon_core.builtin.miners import places

CALLS = ("command", "file", "tool_call", "mcp")
"""The types of event that an agent spends a call on."""
# What runs another program in the project's own environment, with any options of its own.
_LAUNCHER = re.compile(
    r"(?P<name>(?:uv|poetry|pipenv|pdm|hatch|conda|pixi) run|(?:bundle|pnpm|npm|yarn|mise|asdf|direnv"
    r"|bun) (?:exec|dlx|x)"
    r"|npx|bunx|uvx|xvfb-run|\S*python[\d.]* -m)"
    r"(?: (?:--(?:with|python|group|extra|project|directory|package|from)|-[np]) \S+| --?[\w=-]*)* (?=\S)"
)
_INTERPRETER = re.compile(r"python|node|ruby|perl|php|deno|tsx|(?:ba|z)?sh|pwsh|Rscript")
_VERSIONED = re.compile(r"(python|pip|ruby|php)[\d.]+")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9]*(?:[:_-][a-z0-9]+)*")
_ARGUMENT = re.compile(r'"(\w+)":("[^"\\]*+(?:\\.[^"\\]*+)*"|[\w.-]+|[\[{])')
_TAKES_NAMES = frozenset(("test", "pytest", "install", "add", "remove"))
"""What follows these is what they work on, not a further subcommand."""
_GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree")
_LONGEST_WORD = 70
_MOST_WORDS = 16


class Call(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    job: str
    """What it is for, whatever the launcher and the options: `go test`, or a tool's name."""
    words: tuple[str, ...] = ()
    """A command from its program on, or a tool's `name=value` arguments. Long ones are cut."""
    launcher: str = ""
    """As written, such as `uv run --with pytest`."""
    variables: tuple[str, ...] = ()
    wrappers: tuple[str, ...] = ()
    folder: str = ""
    escalated: bool = False
    looks: bool = False
    is_tool: bool = False

    @property
    def program(self) -> str:
        return self.job.partition(" ")[0]

    @property
    def is_script(self) -> bool:
        return bool(_INTERPRETER.fullmatch(self.program))

    @property
    def runner(self) -> str:
        """The launcher less its options, or else the program as it was written."""
        found = _LAUNCHER.match(f"{self.launcher} x")
        return found["name"] if found else "" if self.is_tool else self.words[0]

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.words if self.is_tool else self.words[1:]

    @property
    def settings(self) -> dict[str, str]:
        """Its variables' values, by name."""
        return {name: value for name, _, value in (each.partition("=") for each in self.variables)}

    @property
    def tokens(self) -> frozenset[str]:
        """The arguments, parted at `=` and `,` and without quotes."""
        return _tokens(self.arguments)


def unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word


@lru_cache(8192)
def _tokens(arguments: tuple[str, ...]) -> frozenset[str]:
    parts = (part for word in arguments for part in unquoted(word).replace(",", "=").split("="))
    return frozenset(unquoted(part) for part in parts if part)


def calls_of(event: Event, started_in: str) -> list[Call]:
    """Return a call for each program that a command line runs, or one for a tool."""
    if event.type != "command":
        name = f"{event.server} {event.tool}".strip() or event.type
        return [Call(job=name, words=tuple(_tool_arguments(event.arguments)), is_tool=True)]
    return list(_commands(event.command, event.shell, places.absolute(event.cwd or started_in), event.escalated))


@lru_cache(2048)
def _commands(line: str, shell: str, folder: str, escalated: bool) -> tuple[Call, ...]:
    exported: tuple[str, ...] = ()
    found = []
    for step in steps(line, shell):
        if step.program == "export":
            exported += tuple(word for word in step.words[1:] if "=" in word)
        if step.words and not step.nested:
            found.append(_call(step, folder, exported, escalated))
        if step.program.lower() in ("cd", "pushd", "set-location") and step.words[1:] and not step.nested:
            folder = places.absolute(unquoted(step.words[-1]), folder)
    return tuple(found)


def _call(step: Step, folder: str, exported: tuple[str, ...], escalated: bool) -> Call:
    words = tuple(map(_short, step.words[:_MOST_WORDS]))
    if len(step.words) > _MOST_WORDS:
        words += ("…",)
    launcher = _LAUNCHER.match(" ".join(words)) if not step.looks else None
    start = len(launcher[0].split()) if launcher else 0
    if not words[start:]:
        start = 0
    if step.program == "git" and words[1:2] == ("-C",) and words[2:]:
        folder, words = places.absolute(unquoted(step.words[2]), folder), words[:1] + words[3:]
    return Call(
        job=_job(words[start:], step.looks),
        words=words[start:],
        launcher=" ".join(words[:start]),
        variables=tuple(map(_short, step.variables if step.program == "export" else exported + step.variables)),
        wrappers=step.wrappers,
        folder=folder,
        escalated=escalated,
        looks=step.looks and not step.writes,
    )


def _job(words: Sequence[str], looks: bool) -> str:
    program = places.name(unquoted(words[0])).removesuffix(".exe")
    program = versioned[1] if (versioned := _VERSIONED.fullmatch(program)) else program
    arguments = words[1:]
    if program == "git":
        names = [word for before, word in pairwise(words) if word[0] != "-" and before not in _GIT_VALUED]
        return " ".join(["git", *names[:1]])
    if _INTERPRETER.fullmatch(program):
        script = unquoted(arguments[0]) if arguments else "-"
        return f"{program} {'FILE' if places.is_temporary(script) else places.name(script) or script}"
    names = [program]
    for word in () if looks else arguments[:2]:
        if not _SUBCOMMAND.fullmatch(word) or names[-1] in _TAKES_NAMES:
            break
        names.append(word)
    return " ".join(names)


def _tool_arguments(arguments: str) -> Iterator[str]:
    """Yield `name=value` for each argument. They are not parsed as JSON, since long ones are stored cut."""
    for name, value in _ARGUMENT.findall(arguments)[:_MOST_WORDS]:
        yield f"{name}={unquoted(value) if len(value) <= 40 and value not in '[{' else '…'}"


def _short(word: str) -> str:
    if len(word) <= _LONGEST_WORD and "\n" not in word:
        return word
    if word[0] in "'\"" and (" " in word or "\n" in word):
        return f"{word[0]}…{word[0]}"
    return f"…{word[-_LONGEST_WORD:]}" if len(word) > 3 * _LONGEST_WORD or "\n" in word else word
