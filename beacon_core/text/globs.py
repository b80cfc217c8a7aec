"""The globs in a lesson's `paths`: which files they match, and how to spell them for other programs."""

import os
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_CHOICES = 64
# Folders such as `(tabs)` and `[id]` are common, and matchers agree on no escape for them.
_AMBIGUOUS = re.compile(r"[(){},!#\"'`\\]|(?<![^/])\[+[^/*]*\]")


def matches(globs: Iterable[str], path: str) -> bool:
    """Return whether a file, named from the repository's root with forward slashes, is one that `globs` cover."""
    return any(_matcher(glob)(path) for glob in globs)


def portable(globs: Iterable[str], root: Path) -> list[str]:
    """Return globs that use only `*`, `**`, `?` and `[a-z]`, which every harness reads alike."""
    found = []
    for glob in (each for typed in globs for each in _choices(typed)):
        is_folder = glob.endswith("/") or os.path.isdir(root / glob)  # noqa: PTH112 (Path.is_dir can raise)
        spelt = _spelt(f"{glob.rstrip('/')}/**" if is_folder else glob)
        # Claude Code 2.1.358 drops a final `/**`, and then finds `billing` at any depth.
        found.append(f"{spelt}/*" if spelt.endswith("/**") else spelt)
    return list(dict.fromkeys(found))


@lru_cache(4096)
def _matcher(glob: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(f"/{_spelt(each)}" for each in _choices(glob)).match_file
    except (ValueError, re.error):
        return lambda path: False


def _choices(glob: str) -> list[str]:
    """Return each glob that `{a,b}` stands for."""
    found = [glob.removeprefix("./").lstrip("/")]
    while len(found) < _MOST_CHOICES and (glob := next(filter(_CHOICE.search, found), "")):
        before, choices, after = _CHOICE.split(glob, maxsplit=1)
        at = found.index(glob)
        found[at : at + 1] = [before + each + after for each in choices.split(",")]
    return found


def _spelt(glob: str) -> str:
    """Return it with `?` for each ambiguous sign. A wildcard with no folder, as in `*.sql`, is for any folder."""
    anywhere = "**/" if "/" not in glob and "*" in glob and glob != "**" else ""
    return anywhere + _AMBIGUOUS.sub(lambda found: re.sub(r"[^\w.-]", "?", found[0]), glob)
