"""The two ways in which harnesses record an edit, for normalizers."""

import re
from collections.abc import Iterator

from attrs import evolve

from beacon_core.model.event import Event, Operation

_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_OPERATIONS: dict[str, Operation] = {"Add": "create", "Update": "modify", "Delete": "delete"}


def replacement_diff(old: str, new: str) -> str:
    """A diff for "replace `old` with `new`", without the lines that they share at either end."""
    before, after = old.split("\n") if old else [], new.split("\n") if new else []
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    same = 0
    while same < min(len(before), len(after)) and before[same] == after[same]:
        same += 1
    sides = (("-", before[same:]), ("+", after[same:]))
    return "\n".join(sign + f"\n{sign}".join(lines) for sign, lines in sides if lines)


def patch_events(patch: str, template: Event) -> Iterator[Event]:
    """One copy of the `file` event `template` for each file in `apply_patch` text."""
    pieces = _HEADER.split(patch)
    for verb, path, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        diff = body.partition("\n*** End Patch")[0].strip("\n")
        yield evolve(template, path=path.strip(), operation=_OPERATIONS[verb], diff=diff)
