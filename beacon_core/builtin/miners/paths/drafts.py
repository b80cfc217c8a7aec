"""What the history shows of a troublesome path, and the lesson that it bears out."""

import posixpath
from collections.abc import Sequence

from beacon_core.builtin.miners import places, wording
from beacon_core.builtin.miners.paths.misses import Miss, Presence, sessions
from beacon_core.builtin.miners.wording import code, commonest, listed
from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import count

SEVERAL = "Some paths"
"""The subject of ignored paths that were each met once."""
LABELS = {
    "missing": "is looked for and not found",
    "large": "is too large to read whole",
    "folder": "is read as a file, and is a folder",
    "ignored": "is added to git, which ignores it",
}


def read(trouble: str, subject: str, misses: Sequence[Miss], presence: Presence) -> tuple[float, Lesson | None]:
    """The confidence, and a draft if it has earned one."""
    if not places.is_inside(subject):
        return 0.35, None
    if trouble == "missing":
        return _missing(subject, misses, presence)
    name, many = code(subject), sessions(misses) > 2
    if trouble == "large":
        what = f"Files in {name} are often" if subject.endswith("/") else f"{name} is"
        fix = "Search it for the part that you need, and read that with an offset and a limit."
        return 0.72 if many else 0.55, _lesson(f"{what} too large to read whole", subject, misses, fix)
    if trouble == "ignored":
        what = f"Files in {name} are" if subject.endswith("/") else f"{name} is"
        fix = "Leave it out of `git add`, and do not force it in unless you are asked to."
        if subject == SEVERAL:
            folders = listed(
                [code(each) for each in commonest((posixpath.dirname(m.path) or m.path for m in misses), 3)]
            )
            title = wording.title(
                f"Some files in {folders} are git-ignored: do not try to commit them",
                "Check that a file is not git-ignored before adding it",
            )
            return 0.6, _lesson(title, "git add", misses, f"Ignored files were met in {folders}. {fix}")
        return 0.8, _lesson(f"{what} git-ignored: do not try to commit it", subject, misses, fix)
    inside = commonest((miss.meant for miss in misses if miss.meant.startswith(f"{subject}/")), 2)
    fix = "List it, or read a file in it" + (f", such as {code(inside[0])}." if inside else ".")
    return (0.7, _lesson(f"{name} is a directory, not a file", subject, misses, fix)) if many else (0.45, None)


def _missing(subject: str, misses: Sequence[Miss], presence: Presence) -> tuple[float, Lesson | None]:
    name = code(subject)
    if sessions(miss for miss in misses if miss.is_elsewhere) > 1:
        fix = "It is only in the main checkout. From a worktree, read it there by its absolute path."
        return 0.85, _lesson(f"{name} is missing from worktrees: read it in the main checkout", subject, misses, fix)
    # Seen since the last miss, or between two: it comes and goes with the branch, or has since been made.
    if (
        presence.last_seen(subject.rstrip("/"))
        >= sorted(miss.trace.started_at or "-" for miss in misses)[len(misses) // 2]
    ):
        return 0.4, None
    found = [miss for miss in misses if miss.meant and miss.meant != miss.path]
    is_folder = any(miss.path != subject for miss in misses)
    is_folder = is_folder or "." not in places.name(subject)
    found = [miss for miss in found if _has_same_stem(miss) or not is_folder]
    places_meant = {miss: posixpath.dirname(miss.meant) + "/" if is_folder else miss.meant for miss in found}
    [meant] = commonest(places_meant.values()) or [""]
    agreeing = sessions(miss for miss in found if places_meant[miss] == meant)
    if agreeing > 1 or (agreeing and all(map(_has_same_stem, found)) and len(set(places_meant.values())) == 1):
        short = posixpath.basename(meant) if posixpath.dirname(meant) == posixpath.dirname(subject) else ""
        short = meant if is_folder or not short else short
        advice = f"{'look in' if is_folder else 'use'} {code(short)}"
        title = wording.title(
            f"{name} does not exist: {advice}",
            f"{code('/'.join(subject.split('/')[-2:]))} does not exist: {advice}",
            f"{code(places.name(subject))} is not where agents look for it",
        )
        fix = f"There is no {name}. What agents read next was {'in ' * is_folder}{code(meant)}."
        return 0.85 if sessions(misses) > 2 else 0.6, _lesson(title, subject, misses, fix)
    if sessions(misses) < 4:
        return 0.5, None
    fix = f"There is no {name}, and no session read it. Search for what you need instead of assuming this path."
    return 0.65, _lesson(f"{name} does not exist", subject, misses, fix)


def _has_same_stem(miss: Miss) -> bool:
    asked, meant = (posixpath.splitext(places.name(each))[0] for each in (miss.path, miss.meant))
    return asked == meant


def _lesson(title: str, subject: str, misses: Sequence[Miss], fix: str) -> Lesson:
    shown = misses[-1]
    lines = [
        f"Error: {code(shown.path)} gave {code(shown.note.text.partition(' Note: ')[0], 130)}.",
        f"Fix: {fix}",
        f"Evidence: {count(len(misses), 'failed call')} in {count(sessions(misses), 'session')}.",
    ]
    return wording.lesson("gotcha", title, f"when working with {code(subject)}", lines, [places.name(subject)], False)
