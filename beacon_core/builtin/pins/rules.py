"""Path-scoped rules: a file for each pinned lesson that is about some files. This is a stored format."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from beacon_core import BeaconError, InstructionFile
from beacon_core.builtin.pins import pin_text, placement
from beacon_core.builtin.pins.records import Pin, ScopedPin, label
from beacon_core.toolkit.files import Edit
from beacon_core.toolkit.repository import Layout
from beacon_core.toolkit.text import globs, markdown

_MARKER = "<!-- beacon:rule {} (do not edit) -->"
_OURS = re.compile(r"(?s)\s*<!-- beacon:rule (\w+) [^\n]*-->\s*(?:[^\n]+\n)*\n(.*)")

Rules = Mapping[Path, Pin]
Folders = Mapping[Path, InstructionFile]
"""By real path."""


def rules_in(layout: Layout) -> dict[Path, Pin]:
    """Return the rules that Beacon wrote, each with its lesson's id and words."""
    found = {}
    for folder, declared in _folders(layout, layout.declared).items():
        for path in sorted(folder.glob(f"beacon-*{declared.suffix}")):
            if not path.is_symlink() and (ours := _OURS.match(_split(layout.text(path) or "")[1])):
                found[path] = Pin(memory_id=ours[1], text=ours[2].rstrip())
    return found


def choose(layout: Layout, harnesses: Collection[str], rules: Rules) -> Folders:
    """Return the folders that have rules, and one more for each harness that reads none of those.

    A harness that reads two folders would get each lesson twice, so those with the least choice go first.
    """
    holders = {path.parent for path in rules}
    chosen = {path: each for path, each in _folders(layout, layout.declared).items() if path in holders}
    for own in sorted((_folders(layout, [name]) for name in harnesses), key=len):
        if own and own.keys().isdisjoint(chosen):
            best = min(own, key=lambda path: not path.is_dir())
            chosen[best] = own[best]
    return chosen


def reached(layout: Layout, folders: Collection[Path]) -> list[str]:
    """Return the harnesses that read one of these folders."""
    return [name for name in layout.declared if not _folders(layout, [name]).keys().isdisjoint(folders)]


def edits(
    layout: Layout, rules: Rules, folders: Folders, scoped: Sequence[ScopedPin], changed: Collection[str]
) -> Iterator[Edit]:
    """Give each folder a rule for each of `scoped`. Of those that exist, only the labels in `changed` are touched."""
    wanted = set()
    for folder, declared in folders.items():
        for each in scoped:
            name = label(each.memory_id)
            wanted.add(path := folder / f"beacon-{name.removeprefix('memory_')}{declared.suffix}")
            before, after = layout.text(path), _render(each, declared, layout.root)
            if path not in rules and (before is not None or path.is_symlink()):
                raise BeaconError(
                    f"nothing was changed, as {layout.name(path)} is not Beacon's rule; rename or delete it"
                )
            if before is None or (name in changed and not _is_same(before, after)):
                yield Edit(path=path, before=before, after=after)
    for path, pin in rules.items():
        if pin.label in changed and path not in wanted:
            yield Edit(path=path, before=layout.text(path), after=None)


def _folders(layout: Layout, harnesses: Collection[str]) -> dict[Path, InstructionFile]:
    found: dict[Path, InstructionFile] = {}
    for each in (each for name in harnesses for each in layout.declared[name] if each.scoped_header):
        folder = layout.real(each.path)
        if not layout.user and not folder.is_file() and not placement.obstacle(layout, folder / "beacon-.md"):
            found.setdefault(folder, each)
    return found


def _render(pin: ScopedPin, declared: InstructionFile, root: Path) -> str:
    """The text names its files too, since Cline CLI 3.0.76 loads every rule, whatever its paths."""
    spelt = globs.portable(pin.paths, root)
    header = declared.scoped_header.format(list=json.dumps(spelt, ensure_ascii=False), commas=",".join(spelt))
    area = " or ".join(f"`{glob}`" for glob in pin.paths)
    return f"{header}\n{_MARKER.format(pin.memory_id)}\n\nAn approved lesson for work on {area}:\n\n{pin.text}\n"


def _is_same(one: str, other: str) -> bool:
    """Blind to what formatters change, in the frontmatter too."""
    (header, body), (other_header, other_body) = _split(one), _split(other)
    same_header = re.sub(r"""[\s"']""", "", header) == re.sub(r"""[\s"']""", "", other_header)
    return same_header and pin_text.reads_the_same(body, other_body)


def _split(text: str) -> tuple[str, str]:
    text = text.replace("\r\n", "\n").removeprefix("\ufeff")
    body = markdown.PREAMBLE.sub("", text, count=1)
    return text.removesuffix(body), body
