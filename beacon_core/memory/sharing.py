"""Preparing a memory for a file that may be committed."""

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from pathlib import Path

from attrs import evolve

from beacon_core.errors import BeaconError
from beacon_core.memory import lessons
from beacon_core.model.memory import Evidence, Memory
from beacon_core.model.project import Project
from beacon_core.text.anonymising import anonymous


def shareable(memory: Memory, redact: Callable[[str], str], home: Path | None = None) -> Memory:
    """Return it without excerpts, traces' titles, accounts or the checkout's path. Pass the outbound `redact`."""
    scrub = scrubber(memory, redact, home)
    return evolve(
        memory,
        lesson=lessons.redacted(memory.lesson, scrub),
        references=tuple(each for each in memory.references if scrub(str(each)) == str(each)),
        project=Project(id=memory.project.id),
        evidence=tuple(Evidence(trace_id=each.trace_id) for each in memory.evidence),
    )


def scrubber(memory: Memory, redact: Callable[[str], str], home: Path | None) -> Callable[[str], str]:
    """Return the function that `shareable` applies to each text."""
    return lambda text: anonymous(redact(text), memory.project.path, str(home or ""), prose=False)


def refuse_if_altered(memory: Memory, shared: Memory, redact: Callable[[str], str]) -> None:
    """Raise, showing each change, unless `shared` has the approved words. `redact` is the one for stored text."""
    approved, outgoing = lessons.texts(lessons.redacted(memory.lesson, redact)), lessons.texts(shared.lesson)
    if changes := [change for name in approved for change in _changes(name, approved[name], outgoing[name])]:
        raise BeaconError(
            f"{memory.id} was not written, since sharing would change its approved words: {'; '.join(changes)}. "
            f"Accept that with --redact, or use `beacon memory edit {memory.id[:15]}` to reword it or to --keep TEXT"
        )


def _changes(field: str, before: str, after: str) -> Iterator[str]:
    old, new = before.split(), after.split()
    for action, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes() if old != new else ():
        if action != "equal":
            yield f'in its {field}, "{" ".join(old[start:end])}" would become "{" ".join(new[new_start:new_end])}"'
