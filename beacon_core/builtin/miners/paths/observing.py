"""The paths that a trace could not read or add, and those that it did read."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from attrs import frozen

from beacon_core import Event, Observation, Trace, error_signature, matching_lines
from beacon_core.builtin.miners import error_lines, places
from beacon_core.builtin.miners.calls import CALLS, Call, calls_of

_TROUBLES = {
    "large": re.compile(r"(?i)exceeds (?:the )?max|too (?:large|big|long)"),
    "folder": re.compile(r"(?i)is a directory|EISDIR"),
    "missing": re.compile(
        r"(?i)does not exist|no such file|(?:file|path|directory) not found|cannot find (?:the )?path"
    ),
}
_IGNORED = re.compile(r"paths are ignored by one of your \.gitignore files:\n((?:(?!hint:).+(?:\n|$))+)")
_PATH_LIKE = re.compile(r"[\w.~/\\:@+-]*[\w/]")
_NEXT = 12
"""Events after a miss among which the path that was meant is looked for."""


@frozen(kw_only=True)
class Note(Observation):
    """`key` is the trouble (`missing`, `large`, `folder` or `ignored`), or `present` for paths that were used."""

    path: str = ""
    meant: str = ""
    """The path that was read next in its place."""
    calls: int = 1
    """This one, and those between it and the read of `meant`."""
    signature: str = ""
    present: tuple[str, ...] = ()


@frozen
class _Use:
    number: int
    path: str


def observe(trace: Trace, events: Sequence[Event]) -> Iterator[Note]:
    # A search may succeed, with no results, in a folder that is not there.
    used = (each for each in events if each.path and each.status == "ok" and '"pattern"' not in each.arguments)
    present = dict.fromkeys(places.absolute(each.path) for each in used)
    created = {
        places.absolute(each.path): each.number for each in events if each.type == "file" and each.status == "ok"
    }
    for position, event in enumerate(events):
        for trouble, path, line in _troubles(event, trace.info.cwd):
            # Looking before writing a new file is no mistake.
            if trouble != "missing" or created.get(path, 0) < event.number:
                later = events[position + 1 : position + 1 + _NEXT]
                meant = _meant(path, later, trace.info.cwd)
                yield Note(
                    key=trouble,
                    events=(event.number, *([meant.number] if meant else [])),
                    text=line[:240],
                    path=path,
                    meant=meant.path if meant else "",
                    calls=sum(each.type in CALLS and each.number <= meant.number for each in later) if meant else 1,
                    signature=error_signature(event.output),
                )
    if present:
        yield Note(key="present", present=tuple(present))


def _troubles(event: Event, started_in: str) -> Iterator[tuple[str, str, str]]:
    """Yield the sort of trouble, the path and the line that says so."""
    if event.type in ("tool_call", "mcp") and event.path and event.status == "failed":
        line = event.output.strip().partition("\n")[0]
        if trouble := _trouble(line):
            yield trouble, places.absolute(event.path), line
    elif event.type == "command" and (".gitignore files" in event.output or error_lines.failed(event)):
        calls = calls_of(event, started_in)
        yield from _ignored_paths(event, calls)
        yield from _unreadable_paths(event, calls)


def _ignored_paths(event: Event, calls: Sequence[Call]) -> Iterator[tuple[str, str, str]]:
    adds = [each for each in calls if each.job == "git add"]
    if adds and (ignored := _IGNORED.search(event.output)):
        for path in ignored[1].split("\n")[:-1] or [ignored[1]]:
            line = f"The following paths are ignored by one of your .gitignore files: {path}"
            yield "ignored", places.absolute(path, adds[0].folder), line


def _unreadable_paths(event: Event, calls: Sequence[Call]) -> Iterator[tuple[str, str, str]]:
    any_trouble = "|".join(each.pattern for each in _TROUBLES.values())
    lines = (line for line, _ in matching_lines(any_trouble, event.output))
    for line in lines if event.status == "failed" else error_lines.complaints(event.output):
        if len(line) < 400 and (trouble := _trouble(line)):
            named = set(_PATH_LIKE.findall(line.replace(": ", " ")))
            asked = [places.absolute(each, call.folder) for call in calls if call.looks for each in call.tokens & named]
            if asked:
                yield trouble, min(asked), line.strip()


def _trouble(line: str) -> str:
    return next((name for name, pattern in _TROUBLES.items() if pattern.search(line)), "")


def _meant(path: str, later: Sequence[Event], started_in: str) -> _Use | None:
    """The next path to be read that has this one's name, lies in it, or is a like-named neighbour."""
    folder, name = posixpath.split(path)
    uses = [use for event in later if event.status == "ok" for use in _uses(event, started_in) if use.path != path]

    def is_meant(use: _Use) -> bool:
        other_folder, other = posixpath.split(use.path)
        if other == name or other_folder == path:
            return True
        return other_folder == folder and SequenceMatcher(None, name, other).ratio() >= 0.55

    return next(filter(is_meant, uses), None)


def _uses(event: Event, started_in: str) -> Iterator[_Use]:
    if event.path:
        yield _Use(event.number, places.absolute(event.path))
    elif event.type == "command" and not error_lines.complaints(event.output):
        for call in calls_of(event, started_in):
            if call.program in ("cat", "read", "sed", "head", "nl", "Get-Content") and _PATH_LIKE.fullmatch(
                call.words[-1]
            ):
                yield _Use(event.number, places.absolute(call.words[-1], call.folder))
