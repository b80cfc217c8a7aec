"""Preparing a memory for a file that may be committed."""

from collections.abc import Callable
from pathlib import Path

from attrs import evolve

from beacon_core.memory import lessons
from beacon_core.model.memory import Evidence, Memory
from beacon_core.model.project import Project
from beacon_core.text.anonymising import anonymous


def shareable(memory: Memory, redact: Callable[[str], str], home: Path | None = None) -> Memory:
    """Without excerpts, account names or the checkout's path. `redact` should be the outbound one."""
    scrub = scrubber(memory, redact, home)
    return evolve(
        memory,
        lesson=lessons.redacted(memory.lesson, scrub),
        references=tuple(each for each in memory.references if scrub(str(each)) == str(each)),
        project=Project(id=memory.project.id),
        evidence=tuple(
            Evidence(trace_id=each.trace_id, summary=scrub(_whole_words(each.summary))) for each in memory.evidence
        ),
    )


def scrubber(memory: Memory, redact: Callable[[str], str], home: Path | None) -> Callable[[str], str]:
    """What `shareable` does to each text."""
    return lambda text: anonymous(redact(text), memory.project.path, str(home or ""))


def _whole_words(title: str) -> str:
    """A title was cut before outbound redaction, which would not recognise half an address."""
    return title.rpartition(" ")[0] + "…" if title.endswith("…") else title
