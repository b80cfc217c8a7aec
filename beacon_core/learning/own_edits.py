"""Failures that the agent's own work in progress caused. They teach nothing about the repository."""

import re
from collections.abc import Sequence

from beacon_core.learning.changes import Change, bare, is_build_file
from beacon_core.learning.symptoms import Symptom
from beacon_core.model.event import Event
from beacon_core.text.regex import lazy

_MISSING = lazy(
    r"(?:no module named|cannot find (?:module|package)|load such file --|unresolved import|provid(?:es|ing) package"
    r"|(?:can't|could not) resolve) ['\"`]?([\w@./-]+)",
    re.I,
)


def explain(change: Change, symptom: Symptom, earlier: Sequence[Event], between: Sequence[Event]) -> bool:
    """`earlier` led up to the failure, and `between` lies between it and the pass."""
    edits = _edits(earlier)
    if {edit.path for edit in edits} & {edit.path for edit in change.build_files}:
        return True
    if not (missing := _MISSING.search(symptom.line)):
        return False
    name = missing[1].rstrip(".")
    if change.variables or change.runner:
        return False  # A new file can import an old module that the command could never find.
    if any(re.split(r"[./]", name)[-1] == _module(edit.path) for edit in _edits(between)):
        return True
    word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    adding = [edit for edit in edits if word.search(_added(edit))]
    installed = {re.split(r"(?<=\w)[@=<>\[]", bare(each))[0] for step in change.set_up for each in step.words[2:]}
    return bool(adding) and (
        any(name == each or name.startswith((f"{each}/", f"{each}.")) for each in installed)
        or any(is_build_file(edit.path) for edit in adding)
        or any(word.search(_added(edit)) for edit in change.build_files)
    )


def _edits(events: Sequence[Event]) -> list[Event]:
    return [event for event in events if event.type == "file" and event.status not in ("failed", "denied")]


def _added(edit: Event) -> str:
    return "\n".join(line for line in edit.diff.split("\n") if line.startswith("+") and not line.startswith("+++"))


def _module(path: str) -> str:
    *folders, name = re.split(r"[/\\]", path)
    stem = name.partition(".")[0]
    return folders[-1] if folders and stem in ("__init__", "index", "mod") else stem
