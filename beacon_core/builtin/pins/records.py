"""A lesson as it stands in an instruction file."""

import re

from attrs import frozen

from beacon_core import Reference


@frozen(kw_only=True)
class Pin:
    memory_id: str
    """Whole, or as `label` shortens it."""
    text: str
    """Markdown: the whole lesson or its short form, word for word."""
    digest: str = ""
    """Only in a pin of Beacon 0.2.0, which had no shared file: the start of the lesson's digest."""
    cites: tuple[Reference, ...] = ()
    """Only in a pin of Beacon 0.2.0."""

    @property
    def label(self) -> str:
        return label(self.memory_id)


@frozen(kw_only=True)
class ScopedPin:
    """A pinned lesson about some files. It is a rule for harnesses that have them, and a pointer for the others."""

    memory_id: str
    text: str
    paths: tuple[str, ...]
    """As the lesson has them."""
    file: str
    """Its shared file, from the repository's root."""


def label(memory_id: str) -> str:
    """Return the start of an id that Beacon made, which commands accept for it. One that a person chose stays whole."""
    return memory_id[:15] if re.fullmatch("memory_[0-9a-f]{32}", memory_id) else memory_id
