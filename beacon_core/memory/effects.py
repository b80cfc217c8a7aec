"""All that approving a candidate does to the memories that are already there. Approval acts on this same record."""

from collections.abc import Callable, Collection, Iterator

from attrs import evolve, frozen

from beacon_core.memory import lessons
from beacon_core.memory.storage.store import Store
from beacon_core.model.memory import Candidate, Lesson, Memory


@frozen(kw_only=True)
class Effects:
    rewords: Memory | None = None
    """The memory whose text it overwrites, and which it brings back if that was withdrawn."""
    retires: tuple[Memory, ...] = ()
    replacement: Memory | None = None
    """For a retirement: the memory that takes their place."""
    obstacle: str = ""
    """Why it cannot be approved, and what to do instead."""

    def redacted(self, redact: Callable[[str], str]) -> "Effects":
        """Return it with today's redaction, which may hide more than that at the time of approval did."""

        def hide(memory: Memory) -> Memory:
            return evolve(memory, lesson=lessons.redacted(memory.lesson, redact))

        return evolve(
            self,
            rewords=self.rewords and hide(self.rewords),
            retires=tuple(map(hide, self.retires)),
            replacement=self.replacement and hide(self.replacement),
        )


def of(store: Store, candidate: Candidate, project_ids: Collection[str]) -> Effects:
    """Work out what approving a candidate would do. Only memories under `project_ids`, its own, can be touched."""

    def live(memory_id: str) -> Memory | None:
        memory = store.get(Memory, memory_id)
        return memory if memory and not memory.superseded_by and memory.project.id in project_ids else None

    retires = tuple(filter(None, map(live, candidate.retires)))
    if candidate.retirement:
        replacement = live(candidate.replacement)
        if not retires:
            return Effects(obstacle=f"{candidate.shared_id} is no longer live; reject this retirement")
        if candidate.replacement and not replacement:
            return Effects(obstacle=f"{candidate.replacement} is no longer live; reject this retirement")
        return Effects(retires=retires, replacement=replacement)
    earlier = store.get(Memory, candidate.shared_id)
    if earlier and earlier.project.id not in project_ids:
        return Effects(obstacle="its id belongs to a memory of another project; remove the file's `id` line")
    if earlier and earlier.superseded_by and not earlier.withdrawn:
        return Effects(
            obstacle=f"{earlier.id} has since been superseded by {earlier.superseded_by}; reject this version"
        )
    return Effects(rewords=earlier, retires=retires)


def diff(old: Lesson, new: Lesson) -> Iterator[str]:
    """Yield each field that differs, as lines that start with `-`, `+` or a space. The body is shown whole."""
    from difflib import SequenceMatcher

    before, after = lessons.texts(old), lessons.texts(new)
    for name in ("title", "kind", "applicability", "tags", "paths", "short"):
        if before[name] != after[name]:
            yield f"- {name}: {before[name] or '(none)'}"
            yield f"+ {name}: {after[name] or '(none)'}"
    if old.body != new.body:
        left, right = old.body.split("\n"), new.body.split("\n")
        for action, start, end, new_start, new_end in SequenceMatcher(None, left, right).get_opcodes():
            if action != "equal":
                yield from (f"- {line}" for line in left[start:end])
            yield from (f"{' ' if action == 'equal' else '+'} {line}" for line in right[new_start:new_end])
