"""Where a text seems to name a path, a target, a script or a task. Nothing here looks at files."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterator

from beacon_core.memory.invocations import PROGRAMS, invocation
from beacon_core.model.memory import Reference
from beacon_core.text.regex import lazy

Mention = list[list[Reference]]
"""For each word in turn, what it could mean, likeliest first. A word counts only if those before it did."""

_RUN = lazy(r"[\w./@+$,()\[\]-]+")
_QUOTED = lazy(r"(?=([`\"'])([^`\"'\n]{1,200})\1)")
_PATH = lazy(r"(?![/ ])(?:.*/.*|.*\.[A-Za-z]\w*|[A-Z]\w*file)")
_CD = lazy(r"""\bcd +(?:"([^"\n]+)"|'([^'\n]+)'|([\w./@-]+))""")
_ARGUMENTS = r"""(?: +(?:"[^"\n]*"|'[^'\n]*'|[\w./@:=$*+-])+){1,20}"""
_COMMAND = lazy(rf"\b({'|'.join(PROGRAMS)})(?=({_ARGUMENTS}))", re.ASCII)
_STARTS_COMMAND = lazy(r"(?:^|[`\n&;$]|\b[Rr]un) *$")
_WORD = lazy(r"""(?:"[^"]*"|'[^']*'|\S)+""")
_MOST_CUTS = 60
_MOST_FOLDERS = 8


def mentions(text: str, folders_of: Callable[[str], list[str]]) -> Iterator[Mention]:
    """`folders_of` gives the folders that a workspace package of some name may be in."""
    moves = [(found.start(), found[1] or found[2] or found[3]) for found in _CD.finditer(text)]
    named = re.findall(r"\b(?:from|in) +`?([\w./-]+)", text)

    def places(position: int) -> list[str]:
        line = text.rfind("\n", 0, position)
        before = [(start, folder) for start, folder in reversed(moves) if start < position][:_MOST_FOLDERS]
        return [*(folder for start, folder in before if start > line), "", *(folder for _, folder in before)]

    for position, spellings in sorted(_paths(text)):
        paths = (_joined(folder, name) for name in spellings for folder in places(position))
        yield [[Reference(kind="path", name=each) for each in dict.fromkeys(paths) if each]]
    for found in _COMMAND.finditer(text):
        if found[1] in ("just", "task") and not _STARTS_COMMAND.search(
            text[max(found.start() - 12, 0) : found.start()]
        ):
            continue  # Both are everyday words.
        asked = invocation(found[1], (re.sub("[\"']", "", each) for each in _WORD.findall(found[2])))
        near, folder = places(found.start()), asked.folder
        if asked.package:
            folders = folders_of(asked.package)
        else:
            folders = [_joined(each, folder) for each in near] if folder else [*near, *(f for _, f in moves), *named]
        folders = list(dict.fromkeys(_joined(each.rstrip("."), "") for each in folders))
        yield [[Reference(kind=asked.kind, name=name, folder=each) for each in folders] for name in asked.names]


def _joined(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path


def _paths(text: str) -> Iterator[tuple[int, list[str]]]:
    """Brackets, commas and CJK letters may be in a path or around it, so each is tried as an edge, longest first."""
    for found in _QUOTED.finditer(text):
        if " " in found[2] and _PATH.fullmatch(found[2]):
            yield found.start(), [found[2]]
    for found in _RUN.finditer(text):
        run = found[0]
        if not re.search(r"/|\.\w|file", run) or text[found.start() - 1 : found.start() + 1].startswith(("~", ":")):
            continue
        edges = [i for i, letter in enumerate(run) if letter in ",()[]" or unicodedata.east_asian_width(letter) == "W"]
        ends = [*(i for i in edges if run[i - 1] != "/"), len(run)]
        for start in [0, *(i + 1 for i in edges)][: 4 * _MOST_CUTS]:
            spans = [run[start:end].rstrip(".") for end in [end for end in ends if end > start][:_MOST_CUTS]]
            if spellings := [each for each in reversed(spans) if len(each) < 256 and _PATH.fullmatch(each)]:
                yield found.start() + start, spellings
