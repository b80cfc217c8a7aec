"""What an approval does, in the same words for `review`, `candidates show` and `import`."""

from collections.abc import Iterable, Iterator

from beacon_core.memory.effects import Effects, diff
from beacon_core.model.codec import present
from beacon_core.model.memory import Candidate, Evidence, Lesson, Memory
from beacon_core.model.trace import event_id
from beacon_core.system.output import indented
from beacon_core.text.cleaning import count
from beacon_core.traces.views import Json


def origin_lines(candidate: Candidate) -> Iterator[str]:
    """Yield what a model's draft or a shared file brings besides its lesson."""
    if candidate.writer:
        yield f"Written by {candidate.writer}, from {count(candidate.sessions, 'session')}"
    yield from (f"Check: {each.text}" for each in candidate.marks)
    if candidate.shared_path:
        yield f"From {candidate.shared_path}"
    yield from (f"Not as its author wrote it: {each}" for each in candidate.alterations)
    if candidate.references:
        yield f"Cites: {', '.join(map(str, candidate.references))}"
    if candidate.shared_id and candidate.signature:
        yield f"A strong match for the error with the hash {candidate.signature}"


def quote_lines(evidence: Iterable[Evidence]) -> Iterator[str]:
    for each in evidence:
        yield from (f"{event_id(each.trace_id, one.number)} {one.speaker}: “{one.text}”" for one in each.quotes)


def effect_lines(effects: Effects, lesson: Lesson) -> Iterator[str]:
    """Yield what approving the wording `lesson` does to other memories."""
    if effects.obstacle:
        yield f"Cannot be approved: {effects.obstacle}"
    if old := effects.rewords:
        yield f"{'Brings back' if old.withdrawn else 'Overwrites'} {_named(old)}"
        yield from (f"    {line}" for line in diff(old.lesson, lesson))
    for memory in effects.retires:
        yield from retirement_lines(memory)
    if effects.replacement:
        yield f"In favour of {_named(effects.replacement)}"
        yield from indented(effects.replacement.lesson.body, "      ")


def retirement_lines(memory: Memory) -> Iterator[str]:
    yield f"Retires {_named(memory)}"
    yield from indented(memory.lesson.body, "    - ")


def effects_json(candidate: Candidate, effects: Effects, lesson: Lesson) -> Json:
    """Return the keys to add to a candidate's own JSON."""
    old = effects.rewords
    found = present(
        rewords=old and _brief(old) | {"diff": list(diff(old.lesson, lesson))} | present(restores=old.withdrawn),
        retires=[_brief(each) for each in effects.retires],
        replacement=effects.replacement and _brief(effects.replacement),
        obstacle=effects.obstacle,
    )
    return present(
        effects=found,
        retirement=candidate.retirement,
        shared_path=candidate.shared_path,
        alterations=list(candidate.alterations),
    )


def _named(memory: Memory) -> str:
    return f"{memory.id[:15]}: {memory.lesson.title}"


def _brief(memory: Memory) -> Json:
    return {"id": memory.id, "title": memory.lesson.title}
