"""The targets, scripts and tasks that a folder defines for each runner. Files are read; no runner is run."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from attrs import frozen

from beacon_core.system.working_tree import read
from beacon_core.text.regex import lazy

ANY = "*"
"""Among a folder's names when it may define more than its files show, as with an include from elsewhere."""
_MOST_INCLUDES = 40
_PLAIN_VALUE = lazy(r"[\w./ \t-]{1,500}")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_JUSTFILES = ("justfile", "Justfile", "JUSTFILE", ".justfile")
_TASKFILES = tuple(f"{t}askfile{dist}.{end}" for t in "Tt" for dist in ("", ".dist") for end in ("yml", "yaml"))
_MISE_CONFIGS = (
    *("mise.toml", ".mise.toml", "mise.*.toml", ".mise.*.toml", "mise/config*.toml", ".mise/config*.toml"),
    *(".config/mise.toml", ".config/mise/config*.toml", ".config/mise/conf.d/*.toml"),
)
_MISE_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")


@frozen
class Runner:
    noun: str
    names: Callable[[Path], Iterable[str]]
    """A `*` in one stands for any text. It raises `ValueError` for a file that cannot be parsed."""
    files: tuple[str, ...]
    """A folder that holds one of these may define some."""


@frozen
class Defined:
    names: frozenset[str]
    fault: str = ""
    """Why a file could not be read."""

    def has(self, name: str) -> bool:
        return name in self.names

    def may_have(self, name: str) -> bool:
        return bool(self.fault) or any(fnmatchcase(name, each.replace("[", "[[]")) for each in self.names)


def defined(kind: str, folder: Path) -> Defined:
    try:
        return Defined(frozenset(RUNNERS[kind].names(folder)))
    except (ValueError, RecursionError, OSError) as error:
        return Defined(frozenset(), str(error).partition("\n")[0] or type(error).__name__)


def _make(folder: Path) -> Iterator[str]:
    texts = [next(filter(None, (read(folder / name) for name in _MAKEFILES)), "")]
    for text in texts:  # It grows with each include.
        joined = _expanded(text.replace("\\\n", " "))
        for included in " ".join(re.findall(r"^ *[-s]?include +([^#\n]*)", joined, re.MULTILINE)).split():
            found = _inside(folder, included) if len(texts) < _MOST_INCLUDES else []
            texts += [each for each in map(read, found) if each not in texts]
            if not found and not re.search(r"(?:^|[./])env\b", included):
                yield ANY
        if re.search(r"\$[({]eval |^\.DEFAULT *:", joined, re.MULTILINE):
            yield ANY
        rules = re.sub(r"\$\((?:[^()\n]|\([^()\n]*\))*\)|\$\{[^{}\n]*\}|%", ANY, joined)
        for names in re.findall(r"^ *([^\s:=#][^:=#\n]*)::?(?![=:])", re.sub(r"\\:", "\0", rules), re.MULTILINE):
            yield from names.replace("\0", ":").split()


def _expanded(makefile: str) -> str:
    """Return a makefile with each variable that is set once, and to plain words, replaced by them."""
    settings = re.findall(r"^ *(?:export +)?(\w+) *[:?+]*=[ \t]*([^#\n]*)", makefile, re.MULTILINE)
    times = Counter(name for name, _ in settings)
    plain = {name: value.strip() for name, value in settings if times[name] == 1 and _PLAIN_VALUE.fullmatch(value)}
    return re.sub(r"\$[({](\w+)[)}]", lambda use: plain.get(use[1], use[0]), makefile)


def _scripts(folder: Path) -> Iterable[str]:
    return _table(json.loads(read(folder / "package.json") or "{}"), "scripts")


def _just(folder: Path) -> Iterator[str]:
    waiting = [folder / name for name in _JUSTFILES]
    for path in waiting:
        text = read(path)
        yield from re.findall(r"^@?([A-Za-z_][\w-]*)(?: [^\n]*?)?:(?!=)", text, re.MULTILINE)
        yield from re.findall(r"^alias +([\w-]+)", text, re.MULTILINE)
        for module in re.findall(r"^mod\?? +([\w-]+)", text, re.MULTILINE):
            yield from (module, f"{module}::{ANY}")
        for imported in re.findall(r"""^import\?? +['"](.+?)['"]""", text, re.MULTILINE):
            found = _inside(path.parent, imported) if len(waiting) < _MOST_INCLUDES else []
            waiting += found
            if not found:
                yield ANY


def _task(folder: Path) -> Iterator[str]:
    """Task and taskipy both call their program `task`."""
    yield from _table(_toml(folder / "pyproject.toml"), "tool", "taskipy", "tasks")
    yield from _taskfile(folder, 3)


def _taskfile(place: Path, depth: int) -> Iterator[str]:
    document = _yaml(next((place / name for name in _TASKFILES if read(place / name)), place))
    for name, task in _table(document, "tasks").items():
        yield from (name, *_texts(task, "aliases"))
    for namespace, include in _table(document, "includes").items():
        target = include if isinstance(include, str) else _table(include).get("taskfile")
        found = _inside(place if place.is_dir() else place.parent, str(target)) if depth else []
        names = list(_taskfile(found[0], depth - 1)) if found else [ANY]
        if _table(include).get("flatten"):
            yield from names
        for prefix in (namespace, *_texts(include, "aliases")):
            yield from (prefix, *(f"{prefix}:{name}" for name in names))


def _mise(folder: Path) -> Iterator[str]:
    places = [folder / name for name in _MISE_FOLDERS]
    tables = []
    for config in (_toml(path) for pattern in _MISE_CONFIGS for path in folder.glob(pattern)):
        tables.append(_table(config, "tasks"))
        for included in _texts(_table(config, "task_config"), "includes"):
            places += (found := _inside(folder, included))
            if not found:
                yield ANY
    for place in places:
        for path in place.rglob("*") if place.is_dir() else [place]:
            if path.suffix == ".toml":
                tables.append(_table(_toml(path)))
            elif text := read(path):
                yield from _mise_file_task(path.relative_to(place), text)
    for name, task in (each for table in tables for each in table.items()):
        yield from (name, *_texts(task, "alias"))


def _mise_file_task(path: Path, text: str) -> Iterator[str]:
    """`lint/go.sh` is `lint:go`, and `lint/_default` is `lint`."""
    for name in (path, path.with_suffix("") if path.name else path):
        yield ":".join(name.parts).removesuffix(":_default")
    for aliases in re.findall(r"^(?:#|//) ?\[?(?:MISE|mise)\]? +alias(?:es)? *=(.*)", text, re.MULTILINE):
        yield from re.findall(r"[\w:.-]+", aliases)


def _poe(folder: Path) -> Iterator[str]:
    own = _toml(folder / "poe_tasks.toml")
    for poe in (_table(_toml(folder / "pyproject.toml"), "tool", "poe"), _table(own, "tool", "poe"), _table(own)):
        for group in (poe, *_table(poe, "groups").values()):
            yield from _table(group, "tasks")
        if "include" in poe or "include_script" in poe:
            yield ANY


def _pdm(folder: Path) -> Iterator[str]:
    project = _toml(folder / "pyproject.toml")
    yield from (*_table(project, "tool", "pdm", "scripts"), *_table(project, "project", "scripts"))


def _hatch(folder: Path) -> Iterator[str]:
    for hatch in (_table(_toml(folder / "pyproject.toml"), "tool", "hatch"), _toml(folder / "hatch.toml")):
        environments = _table(hatch, "envs")
        for name, environment in environments.items():
            template = str(_table(environment).get("template", "default"))
            for script in (*_table(environment, "scripts"), *_table(environments, template, "scripts")):
                yield from (f"{name}:{script}", f"{name}.{ANY}:{script}")
                if name == "default":
                    yield script


def _pixi(folder: Path) -> Iterator[str]:
    for pixi in (_table(_toml(folder / "pyproject.toml"), "tool", "pixi"), _toml(folder / "pixi.toml")):
        for feature in (pixi, *_table(pixi, "feature").values()):
            for target in (feature, *_table(feature, "target").values()):
                yield from _table(target, "tasks")


def _inside(folder: Path, pattern: str) -> list[Path]:
    """What an include names, unless that takes a variable or lies outside the folder."""
    pattern = pattern.removeprefix("./").rstrip("/")
    is_plain = re.fullmatch(r"\.?\w[\w./*-]*", pattern) and ".." not in pattern and "**" not in pattern
    return sorted(folder.glob(pattern)) if is_plain else []


def _toml(path: Path) -> object:
    import tomllib

    return tomllib.loads(read(path))


def _yaml(path: Path) -> object:
    if not (text := read(path)):
        return None
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(error) from error


def _table(document: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return {str(key): value for key, value in document.items()} if isinstance(document, dict) else {}


def _texts(document: object, key: str) -> list[str]:
    value = _table(document).get(key)
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


RUNNERS = {
    "make": Runner("make target", _make, _MAKEFILES),
    "script": Runner("package script", _scripts, ("package.json",)),
    "just": Runner("just recipe", _just, _JUSTFILES),
    "task": Runner("task", _task, (*_TASKFILES, "pyproject.toml")),
    "mise": Runner("mise task", _mise, tuple({each.partition("/")[0] for each in (*_MISE_CONFIGS, *_MISE_FOLDERS)})),
    "poe": Runner("poe task", _poe, ("pyproject.toml", "poe_tasks.toml")),
    "pdm": Runner("pdm script", _pdm, ("pyproject.toml",)),
    "hatch": Runner("hatch script", _hatch, ("pyproject.toml", "hatch.toml")),
    "pixi": Runner("pixi task", _pixi, ("pyproject.toml", "pixi.toml")),
}
"""By the kind of a `Reference`."""
