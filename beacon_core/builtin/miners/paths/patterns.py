"""Grouping troublesome paths by file, or by the folder that is the trouble."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from beacon_core.builtin.miners import places
from beacon_core.builtin.miners.paths import drafts
from beacon_core.builtin.miners.paths.misses import Miss, Presence, sessions
from beacon_core.builtin.miners.paths.observing import Note
from beacon_core.builtin.miners.wording import code, commonest
from beacon_core.model.pattern import Observed, Occurrence, Pattern


def patterns(history: Sequence[Observed[Note]]) -> Iterator[Pattern]:
    misses = [Miss.of(each, note) for each in history for note in each.observations if note.key != "present"]
    by_trouble: dict[str, list[Miss]] = defaultdict(list)
    for miss in misses:
        by_trouble[miss.note.key].append(miss)
    presence = Presence(history if misses else ())
    for trouble, found in by_trouble.items():
        for subject, group in _worktrees_joined(list(_grouped(trouble, found, presence))):
            confidence, draft = drafts.read(trouble, subject, group, presence)
            group = sorted(reversed(group), key=lambda miss: not miss.meant)
            yield Pattern(
                kind="path",
                key=f"{trouble} {subject}",
                label=f"{code(subject)} {drafts.LABELS[trouble]}",
                occurrences=tuple(
                    Occurrence(trace_id=each.trace.id, events=each.note.events, text=each.note.text) for each in group
                ),
                confidence=confidence,
                draft=draft,
                subject=subject,
                # Most say only that some file is missing, and would match any other that is.
                signatures=tuple(
                    commonest((m.note.signature for m in group if places.name(subject).lower() in m.note.signature), 5)
                ),
            )


def _worktrees_joined(groups: Sequence[tuple[str, list[Miss]]]) -> Iterator[tuple[str, list[Miss]]]:
    """What worktrees lack under one top folder has one cause."""
    by_top: dict[str, list[tuple[str, list[Miss]]]] = defaultdict(list)
    for subject, group in groups:
        if sessions(miss for miss in group if miss.is_elsewhere) > 1 and places.is_inside(subject):
            by_top[subject.partition("/")[0]].append((subject, group))
        else:
            yield subject, group
    for parts in by_top.values():
        shared = posixpath.commonpath([subject for subject, _ in parts])
        yield parts[0] if len(parts) == 1 else (f"{shared}/", [miss for _, group in parts for miss in group])


def _grouped(trouble: str, misses: Sequence[Miss], presence: Presence) -> Iterator[tuple[str, list[Miss]]]:
    """By path; but by folder where the folder is the trouble, or where no one file accounts for most."""
    by_subject: dict[str, list[Miss]] = defaultdict(list)
    for miss in misses:
        by_subject[presence.first_absent(miss.path) if trouble == "missing" else miss.path].append(miss)
    by_folder: dict[str, list[Miss]] = defaultdict(list)
    for subject, group in by_subject.items():
        scattered = trouble == "large" or any(miss.is_elsewhere for miss in group) or trouble == "ignored"
        by_folder[posixpath.dirname(subject) if scattered and "/" in subject else subject] += group
    seen_once = []
    for folder, group in by_folder.items():
        parts: dict[str, list[Miss]] = defaultdict(list)
        for miss in group:
            parts[presence.first_absent(miss.path) if trouble == "missing" else miss.path].append(miss)
        most = max(map(sessions, parts.values()))
        if len(parts) > 1 and 3 * most < 2 * sessions(group):
            parts = {f"{folder}/": group}
        yield from ((subject, each) for subject, each in parts.items() if sessions(each) > 1)
        seen_once += [miss for each in parts.values() if sessions(each) == 1 for miss in each]
    if trouble == "ignored" and sessions(seen_once) > 1:
        yield drafts.SEVERAL, seen_once
