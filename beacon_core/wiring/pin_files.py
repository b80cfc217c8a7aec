"""The blocks of pins in a set of instruction files, and the edits that change them."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import evolve

from beacon_core.errors import BeaconError
from beacon_core.model.pin import Pin
from beacon_core.wiring import block, placement
from beacon_core.wiring.block import Block, Contents
from beacon_core.wiring.files import Edit
from beacon_core.wiring.instructions import Layout
from beacon_core.wiring.placement import Choice

Blocks = Mapping[Path, Block]


def blocks_in(layout: Layout) -> dict[Path, Block]:
    """Also in a file that a declared one imports, where people may have moved the block."""
    declared = layout.existing()
    paths = dict.fromkeys((*declared, *(each for path in declared for each in sorted(layout.imported(path)))))
    ours = (path for path in paths if layout.user or path.is_relative_to(layout.root))
    return {path: found for path in ours if (found := block.find(layout.text(path) or ""))}


def sound_blocks(layout: Layout) -> dict[Path, Block]:
    """For a change. Nothing is changed while any block has a fault."""
    blocks = blocks_in(layout)
    for path, found in blocks.items():
        for fault in found.faults:
            raise BeaconError(f"nothing was changed, as at {layout.name(path)}:{fault.line} {fault.reason}")
    return blocks


def pins_in(blocks: Blocks) -> dict[str, Pin]:
    return {pin.memory_id: pin for found in blocks.values() for pin in found.contents.pins}


def pin_edits(
    layout: Layout, blocks: Blocks, choice: Choice, new: Sequence[Pin], dropped: Collection[str]
) -> Iterator[Edit]:
    """Each file gets every file's pins, and keeps its own wording of those that it had."""
    added, everywhere = placement.additions(choice), pins_in(blocks)
    for path, header in {each.path: each.header for each in choice}.items():
        before = layout.text(path)
        old = blocks[path].contents if path in blocks else Contents(new_file=before is None)
        pins = everywhere | {pin.memory_id: pin for pin in (*old.pins, *new)}
        links = [link for link, target in added.links.items() if target == path]
        contents = Contents(
            pins=tuple(pin for pin in pins.values() if pin.memory_id not in dropped),
            new_file=old.new_file,
            new_links=tuple(dict.fromkeys((*old.new_links, *(link.name for link in links)))),
        )
        cut = layout.limit(path, added)
        after = block.with_block(header if before is None else before, contents, cut[1] if cut else None)
        yield from _edit(layout, path, after)
        for link in links:
            yield Edit(path=link, before=None, after=os.path.relpath(path, link.parent), is_link=True)


def unpin_edits(layout: Layout, blocks: Blocks, dropped: Collection[str]) -> Iterator[Edit]:
    """The last pin takes with it the block, and the files and links that were made for it."""
    headers = {each.header.strip() for own in layout.declared.values() for each in own} | {""}
    for path, found in blocks.items():
        text, contents = layout.text(path) or "", found.contents
        if kept := tuple(pin for pin in contents.pins if pin.memory_id not in dropped):
            yield from _edit(layout, path, block.with_block(text, evolve(contents, pins=kept)))
            continue
        for link in _own_links(layout, path, contents):
            yield Edit(path=link, before=str(link.readlink()), after=None, is_link=True)
        rest = block.without_block(text)
        only_ours = contents.new_file and rest.replace("\r", "").strip() in headers
        yield from _edit(layout, path, None if only_ours else rest)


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
