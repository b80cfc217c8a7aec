"""Grouping troublesome paths by file or by folder."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from beacon_core import Observed, Occurrence, Pattern, Trace
from beacon_core.builtin.miners import places
from beacon_core.builtin.miners.paths.observing import Note
from beacon_core.builtin.miners.wording import code, commonest

_LABELS = {
    "missing": "is looked for and not found",
    "large": "is too large to read whole",
    "folder": "is read as a file, and is a folder",
    "ignored": "is added to git, which ignores it",
}


@frozen
class _Miss:
    trace: Trace
    origin: str
    note: Note
    path: str
    meant: str

    @property
    def is_elsewhere(self) -> bool:
        """It was missed in a worktree, and then read at the same place in another checkout."""
        return self.meant == self.path and not places.in_main_checkout(self.note.path, self.trace)


def patterns(history: Sequence[Observed[Note]]) -> Iterator[Pattern]:
    by_trouble: dict[str, list[_Miss]] = defaultdict(list)
    for each in history:
        for note in (note for note in each.observations if note.key != "present"):
            path, meant = places.relative(note.path, each.trace), places.relative(note.meant, each.trace)
            if path != ".":  # A checkout that has gone is no path of the project.
                by_trouble[note.key].append(_Miss(each.trace, each.origin, note, path, meant))
    seen = _seen(history) if "missing" in by_trouble else set()
    for trouble, misses in by_trouble.items():
        for subject, group in _worktrees_joined(_grouped(trouble, misses, seen)):
            yield _pattern(trouble, subject, group)


def _sessions(misses: Iterable[_Miss]) -> int:
    return len({miss.origin for miss in misses})


def _seen(history: Sequence[Observed[Note]]) -> set[str]:
    """Return each path that was seen to exist, and each folder above one."""
    seen: set[str] = set()
    for session in history:
        for path in (each for note in session.observations for each in note.present):
            path = places.relative(path, session.trace)
            while path and path not in seen:
                seen.add(path)
                path = posixpath.dirname(path.rstrip("/"))
    return seen


def _first_absent(path: str, seen: set[str]) -> str:
    """The highest folder of `path` that was never seen while the one above it was; or else the path."""
    highest = path
    while (folder := posixpath.dirname(highest)) and folder not in seen and folder != highest:
        highest = folder
    return highest if folder in seen and places.is_inside(path) else path


def _grouped(trouble: str, misses: Sequence[_Miss], seen: set[str]) -> Iterator[tuple[str, list[_Miss]]]:
    """Group misses by path, or by folder where the folder is the trouble or no one file accounts for most."""
    by_subject: dict[str, list[_Miss]] = defaultdict(list)
    for miss in misses:
        by_subject[_first_absent(miss.path, seen) if trouble == "missing" else miss.path].append(miss)
    by_folder: dict[str, dict[str, list[_Miss]]] = defaultdict(dict)
    for subject, group in by_subject.items():
        scattered = trouble in ("large", "ignored") or any(miss.is_elsewhere for miss in group)
        by_folder[posixpath.dirname(subject) if scattered and "/" in subject else subject][subject] = group
    for folder, parts in by_folder.items():
        whole = [miss for group in parts.values() for miss in group]
        if 3 * max(map(_sessions, parts.values())) < 2 * _sessions(whole):
            parts = {f"{folder}/": whole}
        yield from ((subject, group) for subject, group in parts.items() if _sessions(group) > 1)


def _worktrees_joined(groups: Iterable[tuple[str, list[_Miss]]]) -> Iterator[tuple[str, list[_Miss]]]:
    """What worktrees lack under one top folder has one cause."""
    by_top: dict[str, list[tuple[str, list[_Miss]]]] = defaultdict(list)
    for subject, group in groups:
        if _only_worktrees_lack(group) and places.is_inside(subject):
            by_top[subject.partition("/")[0]].append((subject, group))
        else:
            yield subject, group
    for parts in by_top.values():
        shared = posixpath.commonpath([subject for subject, _ in parts])
        yield parts[0] if len(parts) == 1 else (f"{shared}/", [miss for _, group in parts for miss in group])


def _only_worktrees_lack(misses: Sequence[_Miss]) -> bool:
    return _sessions(miss for miss in misses if miss.is_elsewhere) > 1


def _pattern(trouble: str, subject: str, misses: Sequence[_Miss]) -> Pattern:
    misses = sorted(reversed(misses), key=lambda miss: not miss.meant)
    in_worktrees = trouble == "missing" and _only_worktrees_lack(misses)
    # Most signatures say only that some file is missing, and would match any other that is.
    signatures = (miss.note.signature for miss in misses if places.name(subject).lower() in miss.note.signature)
    return Pattern(
        kind="path",
        key=f"{trouble} {subject}",
        aliases=tuple(dict.fromkeys(f"{trouble} {miss.path}" for miss in misses if miss.path != subject)),
        label=f"{code(subject)} {_LABELS[trouble]}{' in worktrees' if in_worktrees else ''}",
        occurrences=tuple(
            Occurrence(trace_id=each.trace.id, events=each.note.events, text=each.note.text, calls=each.note.calls)
            for each in misses
        ),
        confidence=0.5,
        subject=subject,
        absent=subject if trouble == "missing" and not in_worktrees else "",
        ignored=misses[0].path if trouble == "ignored" and places.is_inside(subject) else "",
        signatures=tuple(commonest(signatures, 5)),
    )
