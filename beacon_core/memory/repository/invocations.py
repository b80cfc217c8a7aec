"""Which target, script or task a command line asks its runner for."""

from collections.abc import Iterable

from attrs import frozen

_RUN = ("run", "run-script")
_PACKAGE_FLAGS = ("--filter", "-F", "--workspace", "workspace")
# Where a runner takes either a script or any program, these are too plain to be a program.
_SCRIPT_NAMES = ("build", "dev", "format", "lint", "test", "typecheck")


@frozen
class _Syntax:
    kind: str
    folder_flags: tuple[str, ...] = ()
    valued_flags: tuple[str, ...] = ()
    file_flags: tuple[str, ...] = ()
    """They take the definitions from somewhere else, or make a missing one no error."""
    verbs: tuple[str, ...] = ()
    several: bool = False
    """It takes several names. With the others, what follows the name is its arguments."""
    runs_programs: bool = False


_NODE_FOLDER = ("-C", "--prefix", "--dir", "--cwd")
_SYNTAXES = {
    "make": _Syntax("make", ("-C", "--directory"), ("-I", "-o", "-W"), ("-f", "--file", "--makefile"), several=True),
    "npm": _Syntax("script", _NODE_FOLDER, (), ("--if-present",), _RUN),
    "pnpm": _Syntax("script", _NODE_FOLDER, (), ("--if-present",), _RUN),
    "yarn": _Syntax("script", _NODE_FOLDER, verbs=_RUN, runs_programs=True),
    "bun": _Syntax("script", _NODE_FOLDER, verbs=_RUN, runs_programs=True),
    "just": _Syntax("just", ("-d", "--working-directory"), (), ("-f", "--justfile", "-g", "--set", "--completions")),
    "task": _Syntax("task", ("-d", "--dir"), ("-o", "--output"), ("-t", "--taskfile", "-g", "--global"), several=True),
    "mise": _Syntax("mise", ("-C", "--cd"), ("-E", "--env", "-t", "--tool", "-o", "--output"), verbs=("run", "r")),
    "poe": _Syntax("poe", ("-C", "--directory", "--root"), ("-e", "--executor")),
    "pdm": _Syntax("pdm", ("-p", "--project"), ("--venv",), verbs=_RUN, runs_programs=True),
    "hatch": _Syntax("hatch", (), (), ("-e", "--env"), _RUN, runs_programs=True),
    "pixi": _Syntax("pixi", (), ("-e", "--environment"), ("--manifest-path",), _RUN, runs_programs=True),
}
PROGRAMS = tuple(_SYNTAXES)


@frozen(kw_only=True)
class Invocation:
    kind: str
    """As in `Reference`."""
    names: tuple[str, ...]
    """The words that may be targets, scripts or tasks."""
    folder: str
    package: str
    """The workspace package that a flag names."""
    certain: bool
    """It fails unless the first name is defined, which so cannot be a program or one of the runner's own commands."""


def invocation(program: str, arguments: Iterable[str]) -> Invocation:
    """Parse the unquoted arguments of one of `PROGRAMS`. Prose may follow the command."""
    syntax, words = _SYNTAXES[program], iter(arguments)
    names: list[str] = []
    folder = package = ""
    has_verb = elsewhere = False
    for word in words:
        flag, _, value = word.partition("=")
        if flag in syntax.folder_flags:
            folder = value or next(words, "")
        elif syntax.kind == "script" and (flag in _PACKAGE_FLAGS or (program, flag) == ("npm", "-w")):
            package = value or next(words, "")
        elif flag in syntax.valued_flags:
            value = value or next(words, "")
        elif flag in syntax.file_flags:
            elsewhere = True
        elif word == "--":
            break
        elif word in syntax.verbs and not has_verb and not names:
            has_verb = True
        elif not (word.startswith("-") or "=" in word or word.isdigit()):
            names.append(word.rstrip(".:"))
            # Prose follows the end of a sentence, and a script's own arguments follow its name, except with npm.
            if word.endswith((".", ":")) or not (syntax.several or program == "npm"):
                break
    return Invocation(
        kind=syntax.kind,
        names=tuple(names if syntax.several else names[:1]),
        folder=folder,
        package=package.rstrip("."),
        certain=bool(names) and not elsewhere and _is_certain(program, names[0], has_verb),
    )


def _is_certain(program: str, name: str, has_verb: bool) -> bool:
    syntax = _SYNTAXES[program]
    if not syntax.verbs or (has_verb and not syntax.runs_programs):
        return True
    if syntax.kind != "script":
        return has_verb and name.rpartition(":")[2] in _SCRIPT_NAMES
    if not has_verb and (program, name) in (("bun", "test"), ("bun", "build")):
        return False
    return name == "test" if program == "npm" else ":" in name or name in _SCRIPT_NAMES
