"""Wording a draft lesson. Everything in it but the connecting words comes from the events."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from beacon_core.learning.changes import Change, bare, core_words, head
from beacon_core.learning.symptoms import Symptom
from beacon_core.model.event import Event
from beacon_core.model.memory import Lesson
from beacon_core.text.cleaning import one_line
from beacon_core.text.regex import lazy
from beacon_core.text.shell import Step, steps

_TITLE = 80
_VERDICT = lazy(r"^.*(?:^ok\b|\bpass(?:ed|ing)\b|\bsuccess|\b0 (?:issues|errors)).*$", re.I | re.M)


def of_fix(change: Change, symptom: Symptom, failure: Event, passed: Event) -> Lesson:
    job = _job(change.before)
    error = one_line(re.sub(r"^(?:\S*sh|\(eval\)):(?: ?(?:line )?\d+:)? ?|^E +", "", symptom.line), 220)
    fixes = [f"Run {_code(_line(step))} first." for step in change.set_up]
    fixes += [
        f"{_verb(event)} {_code(event.path, 400)}{_added(event)}." for event in _last_per_file(change.build_files)
    ]
    if change.invocation:
        place = f" from {_code(change.folder, 400)}" if change.folder else ""
        fixes.append(f"Run it as {_code(_line(change.after))}{place}.")
    verdicts = _VERDICT.findall(passed.output[-600:])
    proof = f" and printed {_code(verdicts[-1], 80)}" if verdicts else ""
    body = [
        f"Error: {_code(_line(change.before))} failed with {_code(error, 220) if error else 'no recorded output'}",
        f"Fix: {' '.join(fixes)}",
        f"Confirmed: {_code(_job(change.after))} then exited 0{proof}.",
    ]
    kind = "gotcha" if change.invocation else "workflow" if change.set_up else "debugging_pattern"
    return Lesson(
        kind=kind,
        title=one_line(_fix_title(change, job, symptom), _TITLE),
        applicability=f"when {_code(job)} fails" + (error and f" with {_code(error, 120)}"),
        body="\n".join(body),
        tags=_tags(core_words(change.before)[0], *(step.program for step in change.set_up), *change.variables),
    )


def of_correction(rules: Sequence[str], said: Event, wrong: Event | None, followed: Sequence[Event]) -> Lesson:
    title = rules[0]
    for more in rules[1:]:
        if len(title) + len(more) + 2 <= _TITLE:
            title += f"; {more[0].lower()}{more[1:]}"
    if len(title) > _TITLE:
        # The clause that holds the order, without the reason for it.
        title = re.split(r" (?:since|because|otherwise|so that) ", title.rpartition("make sure that ")[2])[0]
    body = [f'Correction: the user said "{" ".join(said.text.split())}"']
    if wrong:
        stopped = wrong.status in ("denied", "interrupted")
        body.append(f"The agent {'was stopped from' if stopped else 'had been'} {_doing(wrong)}.")
    if followed:
        body.append(f"Confirmed: it went on by {' and '.join(map(_doing, followed))}, without error.")
    subject = wrong or next(iter(followed), None)
    return Lesson(
        kind="correction",
        title=one_line(title[:1].upper() + title[1:], _TITLE),
        applicability=f"before {_doing(subject, short=True)}" if subject else "when working in this repository",
        body="\n".join(body),
        tags=_tags(*(_main_step(each).program for each in (*filter(None, [wrong]), *followed) if steps(each.command))),
    )


def _fix_title(change: Change, job: str, symptom: Symptom) -> str:
    after = _job(change.after)
    if change.set_up:
        when = f"before {_code(job)}" if symptom.cause in ("tool", "path") else f"when {_code(job)} fails"
        return f"Run {_code(_brief(change.set_up[-1]), 44)} {when}"
    if change.variables:
        names = " ".join(each if len(each) <= 28 else each.partition("=")[0] for each in change.variables)
        return f"Set {_code(names)} when running {_code(job)}"
    if change.runner and after == job and change.before.wrappers and "sudo" not in change.after.wrappers:
        return f"Do not wrap commands in {_code(change.before.wrappers[0])}"
    if change.runner or (after != job and not (change.added or change.removed)):
        return f"Use {_code('sudo ' * ('sudo' in change.after.wrappers) + after)}, not {_code(job)}"
    if change.quoted:
        special = "".join(dict.fromkeys(re.findall(r"[?*\[\]!&$<>]", change.quoted[0])))
        return f"Quote {_code(job)} arguments" + (f" that contain {_code(special)}" if special else "")
    if change.build_files and not change.invocation:
        name = change.build_files[-1].path.replace("\\", "/").rpartition("/")[2]
        return f"{_verb(change.build_files[-1])} {_code(name)} to make {_code(job)} work"
    added, removed = _with_values(change), " ".join(word.partition("=")[0] for word in change.removed)
    if added and removed:
        return f"Pass {_code(added)}, not {_code(removed)}, to {_code(job)}"
    if removed and (kept := [w for w in change.after.words if w.startswith("--") and w[2:] in symptom.line]):
        return f"Do not combine {_code(removed)} with {_code(kept[0])} in {_code(job)}"
    last = change.after.words[-1]
    if added and last not in change.before.words and not last.startswith("-") and not added.endswith(last):
        return f"Use {_code(_line(change.after), 46)}, not {_code(_line(change.before), 24)}"
    if added or removed:
        return f"{'Pass' if added else 'Do not pass'} {_code(added or removed)} to {_code(job)}"
    if change.folder:
        return f"Run {_code(job)} from {_code(change.folder.rstrip('/').rpartition('/')[2])}"
    old, new = (
        [bare(word) for word in one.words if word not in other.words]
        for one, other in ((change.before, change.after), (change.after, change.before))
    )
    return _contrast(job, old[0], new[0])


def _with_values(change: Change) -> str:
    """The added flags, each with the new word after it unless that is long enough to be free text."""
    following = dict(pairwise(change.after.words))
    words = []
    for flag in change.added:
        value = following.get(flag, "") if flag.startswith("-") and "=" not in flag else ""
        new = 0 < len(value) <= 30 and value[0] != "-" and value not in (*change.before.words, *change.added)
        words.append(f"{flag} {value}" if new else flag)
    return " ".join(words)


def _contrast(job: str, old: str, new: str) -> str:
    """Only the part in which two arguments differ, with a word on either side."""
    before, after = (re.findall(r"[\w.:@-]+|\W", re.sub(r"\b\d{2,}\b", "N", each)) for each in (old, new))
    edits = [each for each in SequenceMatcher(None, before, after).get_opcodes() if each[0] != "equal"]
    if not edits:
        return f"Use {_code(new, 40)} with {_code(job)}"
    (_, start, _, _, _), (_, _, old_end, _, new_end) = edits[0], edits[-1]
    if dropped := start == new_end and "".join(before[start:old_end]).strip():
        return f"Avoid {_code(dropped, 40)} in the arguments of {_code(job)}"
    start = max(start - 2, 0)
    old, new = "".join(before[start : old_end + 1]), "".join(after[start : new_end + 1])
    return f"Use {_code(new, 26)}, not {_code(old, 22)}, with {_code(job)}"


def _job(step: Step) -> str:
    """The command as far as its subcommands, launcher included."""
    words = core_words(step)
    launcher = step.words[: len(step.words) - len(words) + 1]
    names = head(step).split()[1:]
    script = [word for word in words[1:2] if not names and re.fullmatch(r"[\w./-]+\.(?:py|[cm]?[jt]s|sh|rb)", word)]
    return " ".join((*launcher, *names, *script))


def _line(step: Step) -> str:
    """The command, with long quoted text, such as a message or a filter, cut short."""
    words = (f"{word[:41]}…{word[0]}" if word[0] in "'\"" and len(word) > 72 else word for word in step.words)
    return " ".join(step.variables + step.wrappers + tuple(words))


def _brief(step: Step) -> str:
    text = re.sub(r"^git -C \S+", "git", step.text)
    if "/tmp/" in text:
        return _job(step)
    if len(text) <= 44:
        return text
    # What is installed or set says more than the options do.
    words = re.sub(r"^git -C \S+", "git", " ".join(step.words)).split()
    return " ".join(word for word in words if word == "-m" or not word.startswith("-"))


def _main_step(event: Event) -> Step:
    parts = steps(event.command)
    return next((step for step in parts if step.words and not step.looks), parts[0])


def _doing(event: Event, *, short: bool = False) -> str:
    if event.type == "file":
        return f"editing {_code(event.path, 400)}"
    if event.type == "command" and steps(event.command) and _main_step(event).words:
        short = short or "<<" in event.command
        return f"running {_code(_job(_main_step(event)) if short else _line(_main_step(event)))}"
    return f"using {_code(event.tool or event.type)}"


def _verb(edit: Event) -> str:
    return {"create": "Create", "modify": "Update", "delete": "Delete"}[edit.operation]


def _added(edit: Event) -> str:
    lines = [line[1:].strip() for line in edit.diff.split("\n") if line.startswith("+") and not line.startswith("+++")]
    return f" with {_code(' '.join(lines), 160)}" if any(lines) else ""


def _last_per_file(edits: Sequence[Event]) -> list[Event]:
    return list({edit.path: edit for edit in edits}.values())[-3:]


def _code(text: str, width: int = 240) -> str:
    return f"`{one_line(text, width).replace('`', chr(39))}`"


def _tags(*names: str) -> tuple[str, ...]:
    tags = (name.partition("=")[0].lower() for name in names)
    return tuple(dict.fromkeys(tag for tag in tags if re.fullmatch(r"[\w.+-]{2,30}", tag)))[:4]
