"""The blocks of pins in a set of instruction files, and the edits that change them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from beacon_core import BeaconError
from beacon_core.builtin.pins import block, pin_text, placement
from beacon_core.builtin.pins.block import Block, Contents
from beacon_core.builtin.pins.placement import Choice
from beacon_core.builtin.pins.records import Pin
from beacon_core.toolkit.files import Edit
from beacon_core.toolkit.repository import Layout

Blocks = Mapping[Path, Block]


def blocks_in(layout: Layout) -> dict[Path, Block]:
    """Return each file's block, also in an imported file, where people may have moved it."""
    declared = layout.existing()
    paths = dict.fromkeys((*declared, *(each for path in declared for each in sorted(layout.imported(path)))))
    ours = (path for path in paths if layout.user or path.is_relative_to(layout.root))
    return {path: found for path in ours if (found := block.find(layout.text(path) or ""))}


def refuse_faults(layout: Layout, blocks: Blocks) -> None:
    """Raise if any block has a fault."""
    for path, found in blocks.items():
        for fault in found.faults:
            raise BeaconError(f"nothing was changed, as at {layout.name(path)}:{fault.line} {fault.reason}")


def pins_in(blocks: Blocks) -> dict[str, Pin]:
    """Return the pins of all blocks, by label."""
    return {pin.label: pin for found in blocks.values() for pin in found.contents.pins}


def edits(
    layout: Layout,
    blocks: Blocks,
    choice: Choice,
    new: Sequence[Pin],
    dropped: Collection[str],
    pointers: Sequence[str],
) -> Iterator[Edit]:
    """Each file gets every file's pins but those labelled in `dropped`, and keeps its own wording of all but `new`."""
    everywhere = pins_in(blocks)
    for path, header in {each.path: each.header for each in choice}.items():
        before = layout.text(path)
        old = blocks[path].contents if path in blocks else Contents(new_file=before is None)
        pins = everywhere | {pin.label: pin for pin in (*old.pins, *new)}
        contents = Contents(
            pins=tuple(pin for name, pin in pins.items() if name not in dropped),
            pointers=tuple(pointers),
            user=layout.user,
            new_file=old.new_file,
            new_links=old.new_links,
        )
        if not contents.pins and not contents.pointers:
            yield from _removal(layout, path, old)
            continue
        cut = layout.limit(path)
        after = block.with_block(header if before is None else before, contents, cut[1] if cut else None)
        if exposed := sorted(pin_text.outside_backticks(after) - pin_text.outside_backticks(before or "")):
            raise BeaconError(
                f"nothing was changed, as a backtick without its pair in {layout.name(path)} or in a pin "
                f"would make {exposed[0]} an import; close or remove that backtick"
            )
        yield from _edit(layout, path, after)


def _removal(layout: Layout, path: Path, contents: Contents) -> Iterator[Edit]:
    """The last pin takes with it the block, and the files and links that were made for it."""
    headers = {each.header.strip() for own in layout.declared.values() for each in own} | {""}
    for link in _own_links(layout, path, contents):
        yield Edit(path=link, before=str(link.readlink()), after=None, is_link=True)
    rest = block.without_block(layout.text(path) or "")
    words = rest.replace("\r", "").strip()
    only_ours = words in headers or f"{re.sub('`.+`', '`{}`', words)}\n" == placement.REFERRAL
    yield from _edit(layout, path, None if contents.new_file and only_ours else rest)


def _own_links(layout: Layout, path: Path, contents: Contents) -> list[Path]:
    declared = dict.fromkeys(each.path for own in layout.declared.values() for each in own)
    return [
        each for each in declared if each.name in contents.new_links and each.is_symlink() and layout.real(each) == path
    ]


def _edit(layout: Layout, path: Path, after: str | None) -> Iterator[Edit]:
    if after != layout.text(path):
        if obstacle := placement.obstacle(layout, path):
            raise BeaconError(f"nothing was changed, as {layout.name(path)} holds pins and {obstacle}; change that")
        yield Edit(path=path, before=layout.text(path), after=after)
