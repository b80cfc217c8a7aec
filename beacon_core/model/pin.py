"""A lesson as it stands in an instruction file."""

from attrs import frozen

from beacon_core.model.memory import Lesson, Reference

DIGEST_LENGTH = 6


@frozen(kw_only=True)
class Pin:
    memory_id: str
    text: str
    """One line of Markdown."""
    digest: str
    """The start of the lesson's digest when it was pinned."""
    cites: tuple[Reference, ...] = ()

    def is_of(self, lesson: Lesson) -> bool:
        return lesson.digest.startswith(self.digest)
