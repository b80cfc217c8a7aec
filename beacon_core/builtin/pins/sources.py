"""The lessons behind pins and skills: those in memory and, in a repository, their shared files."""

from collections.abc import Collection, Mapping
from pathlib import Path

from attrs import evolve

from beacon_core import App, Lesson, Memory
from beacon_core.builtin.pins.records import label
from beacon_core.toolkit.files import frontmatter
from beacon_core.toolkit.memory import Reviewer, lessons
from beacon_core.toolkit.sharing import Consent, Exported, exporting, reading, shareable, team_notes

Texts = Mapping[str, tuple[Path, str | None]]
"""By memory id, each shared file that is about to change, with its new text; None deletes it."""
_KEY, _PINNED = "delivery", "pinned"


class Sources:
    """Read once, and looked up by label. Without `root`, for the person's own pins, which span all projects."""

    def __init__(self, app: App, root: Path | None) -> None:
        self._app, self._root = app, root
        with app.store() as store:
            self.memories = {label(each.id): each for each in store.all(Memory)}
            self.forgotten = set(map(label, store.forgotten()))
            self._noted = team_notes.digests(store)
            self._folder = reading.Folder()
            if root:
                self._scope = app.scope(app.project_at(root), store)
                self._folder = reading.read(store, self._scope, root, app.registry.redaction())
        self.files = {label(name): file for name, file in self._folder.files.items()}
        self.marked = {name for name, file in self.files.items() if _is_marked(frontmatter.load(file.path))}
        """The labels of the shared files that say that they are pinned."""

    def whole_id(self, name: str) -> str:
        if file := self.files.get(name):
            return file.memory_id
        return self.memories[name].id if name in self.memories else name

    def outgoing(self, memory: Memory) -> Memory:
        """Return it as it may be written. The person's own files keep the paths and addresses that others must not."""
        registry = self._app.registry
        if not self._root:
            return lessons.redacted_memory(memory, registry.redaction(lasting=True))
        return shareable(memory, registry.redaction(outbound=True), self._app.environment.home)

    def lesson(self, name: str, texts: Texts) -> Lesson | None:
        """Return what its shared file says once `texts` are written, or else what memory says."""
        file, memory = self.files.get(name), self.memories.get(name)
        if file and not (memory and memory.id in texts):
            return file.lesson
        return self.outgoing(memory).lesson if memory else None

    def ending(self, name: str) -> str:
        """Return what ended the lesson, such as `retired`, or "" while it is live."""
        file, memory = self.files.get(name), self.memories.get(name)
        if name in self.forgotten and (not file or file.memory_id in self._folder.forgotten):
            return "forgotten"
        if memory and memory.withdrawn and (not file or reading.retired_here(memory)):
            return "retired"
        return "superseded" if self._replacement(name) else ""

    def successor(self, name: str) -> str:
        """Return the label of the live lesson that superseded it, at once or in steps, if there is one."""
        seen = set()
        while self.ending(name) == "superseded" and name not in seen:
            seen.add(name)
            name = label(self._replacement(name))
        return name if seen and not self.ending(name) and (name in self.memories or name in self.files) else ""

    def _replacement(self, name: str) -> str:
        file, memory = self.files.get(name), self.memories.get(name)
        return (memory.superseded_by if memory and not memory.withdrawn else "") or (file.superseded_by if file else "")

    def own(self) -> set[str]:
        """Return the labels of this repository's memories, and of all that were forgotten."""
        return self.forgotten.union(name for name, each in self.memories.items() if each.project.id in self._scope.ids)

    def lacks_file(self, name: str) -> bool:
        """Whether the repository surely has no shared file for it. A broken file is not a deleted one."""
        may_be_broken = name in map(label, self._folder.unreadable)
        return bool(self._root) and not may_be_broken and self._folder.lacks(self.whole_id(name))

    def was_shared(self, name: str) -> bool:
        return self.whole_id(name) in self._noted

    def behind(self) -> set[str]:
        """Return the labels of the shared files that lack a change made here. A teammate's change is not one."""
        found = set()
        for name, file in self.files.items():
            memory = self.memories.get(name)
            if self.ending(name):
                is_behind = self.ending(name) != "superseded" or not file.superseded_by
            elif memory and self._noted.get(memory.id) in file.digests:
                # As typed, or a file would pass that holds what redaction has since taken out of memory.
                ours = (memory.lesson.digest, self.outgoing(memory).lesson.digest)
                is_behind = file.typed.digest not in ours
            else:
                is_behind = False
            if is_behind:
                found.add(name)
        return found

    def export(self, names: Collection[str]) -> Exported:
        """Return what exporting these lessons would write, and write nothing."""
        if not self._root or not names:
            return Exported()
        registry, home = self._app.registry, self._app.environment.home
        ids, outbound = set(map(self.whole_id, names)), registry.redaction(outbound=True)
        # Asking for a lesson whose file was deleted writes it again, but nothing overwrites a teammate's change.
        consent = Consent(force=self.files.keys().isdisjoint(names))
        with self._app.store() as store:
            reviewer = Reviewer(store, registry.redaction(), home, lambda _: self._root)
            done = exporting.export(reviewer, self._scope, self._root, outbound, consent, only=ids, write=False)
        return evolve(done, problems=[each for each in done.problems if each.memory_id in ids])


def with_mark(text: str, pinned: bool) -> str:
    """Return a shared file's text, saying or not saying that its lesson is pinned."""
    return frontmatter.changed(text, {_KEY: _PINNED if pinned else ""})


def _is_marked(data: bytes) -> bool:
    return _PINNED.encode() in data and frontmatter.parse(data)[0].get(_KEY) == _PINNED
