"""Turning "pin these, drop those" into edits of blocks, rules and shared files, and making them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import Factory, evolve, frozen

from beacon_core import App, BeaconError, Change, Lesson
from beacon_core.builtin.pins import block, pin_files, pin_text, placement, rules
from beacon_core.builtin.pins.records import Pin, ScopedPin, label
from beacon_core.builtin.pins.sources import Sources, Texts, with_mark
from beacon_core.toolkit.files import Edit, files
from beacon_core.toolkit.repository import Layout, Repository, stated
from beacon_core.toolkit.sharing import FOLDER, exporting

DEFAULT_BUDGET = 2048


@frozen(kw_only=True)
class Plan:
    """What would change. Show `diff` and `warnings`, and ask, before `apply`."""

    layout: Layout
    edits: tuple[Edit, ...]
    memory_ids: tuple[str, ...] = ()
    """Of all that would then be pinned."""
    size: int = 0
    """The bytes that count against the budget."""
    reached: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    exported: Mapping[str, Path] = Factory(dict)
    """By memory id, the shared files that it brings up to date."""

    @property
    def diff(self) -> str:
        return "\n".join(edit.diff(self.layout.name(edit.path)) for edit in self.edits)

    @property
    def brief_diff(self) -> str:
        """For someone who has just read the lesson: its new shared file is only named."""
        new = [edit for edit in self.edits if edit.before is None and edit.path in self.exported.values()]
        rest = evolve(self, edits=tuple(edit for edit in self.edits if edit not in new))
        return "\n".join((rest.diff, *(f"+++ {self.layout.name(edit.path)} (the whole lesson)" for edit in new)))


class Pinboard:
    """The pins of the repository at `root`, or without one the person's own, as they are on disk."""

    def __init__(self, app: App, root: Path | None) -> None:
        self.layout = stated.layout(app, root)
        self.sources = Sources(app, root and self.layout.root)
        self.blocks = pin_files.blocks_in(self.layout)
        self.rules = rules.rules_in(self.layout)
        self.pins = pin_files.pins_in(self.blocks)
        self.present = [name for name, each in app.wirings().items() if each.present and name in self.layout.declared]
        self.flag = " --user" if self.layout.user else ""
        self.names = {*self.pins, *(each.label for each in self.rules.values())}
        """The label of each lesson that an instruction file holds, or whose shared file says that it is pinned."""
        self.names |= self.sources.marked

    def size_with(self, put: Mapping[str, Lesson], dropped: Collection[str]) -> int:
        """Return the bytes that the block would take of its budget."""
        kept = (pin for name, pin in self.pins.items() if name not in put and name not in dropped)
        return block.size((*kept, *self._unscoped(put)))

    def plan(self, put: Mapping[str, Lesson], dropped: Collection[str], texts: Texts, wanted: Sequence[str]) -> Plan:
        """Pin `put` and unpin `dropped`, both by label, in the files that have pins and for the harnesses `wanted`."""
        layout = self.layout
        pin_files.refuse_faults(layout, self.blocks)
        new, scoped = self._unscoped(put), self._scoped(put, dropped, texts)
        leaving = {*dropped, *(name for name, lesson in put.items() if lesson.paths)}
        # On a machine with no harness, `wanted` is a guess, which is no reason to make a folder.
        ruled = wanted if self.present else [name for name in wanted if name not in layout.reached(layout.existing())]
        folders = rules.choose(layout, ruled, self.rules) if scoped else {}
        by_rule = [] if new or self.pins.keys() - leaving else rules.reached(layout, folders)
        choice = placement.choose(layout, [name for name in wanted if name not in by_rule], self.blocks)
        if put and not choice and not by_rule:
            raise BeaconError(f"no file can take the pins: {_unreachable(layout, wanted[0])}")
        added = placement.additions(choice)
        edits = (
            *pin_files.edits(layout, self.blocks, choice, new, leaving, block.pointers(scoped)),
            *rules.edits(layout, self.rules, folders, [each for each in scoped if each.text], {*put, *dropped}),
            *self.shared_edits(put, dropped, texts),
        )
        names = [*put, *sorted(self.names - {*put, *dropped})]
        reached = list(dict.fromkeys((*layout.reached(added.files, added), *by_rule))) if names else []
        return Plan(
            layout=layout,
            edits=edits,
            memory_ids=tuple(map(self.sources.whole_id, names)),
            size=self.size_with(put, dropped),
            reached=tuple(reached),
            warnings=(*_reach_warnings(layout, wanted, reached), *_file_warnings(layout, edits, choice)),
            exported={self.sources.whole_id(name): path for name in put if (path := self._file(name, texts))}
            | {name: path for name, (path, _) in texts.items()},
        )

    def shared_edits(self, put: Collection[str], dropped: Collection[str], texts: Texts) -> Iterator[Edit]:
        """Write `texts`, and let each file say whether it is pinned, which merging a block cannot undo."""
        for name in sorted({*put, *dropped, *map(label, texts)}):
            if path := self._file(name, texts):
                before = files.read(path)
                after = texts.get(self.sources.whole_id(name), (path, before))[1]
                was_pinned = name in self.sources.marked
                if after and (name in dropped if was_pinned else name in put):
                    after = with_mark(after, not was_pinned)
                if after != before:
                    yield Edit(path=path, before=before, after=after)

    def _file(self, name: str, texts: Texts) -> Path | None:
        if file := self.sources.files.get(name):
            return file.path
        return texts.get(self.sources.whole_id(name), (None, None))[0]

    def _unscoped(self, put: Mapping[str, Lesson]) -> list[Pin]:
        """Return the pins of the lessons without `paths`. One that a formatter has only rewrapped stays as it is."""
        found = []
        for name, lesson in put.items():
            if not lesson.paths:
                text, old = pin_text.of(name, lesson), self.pins.get(name)
                is_current = old and not old.digest and pin_text.reads_the_same(old.text, text)
                found.append(old if old and is_current else Pin(memory_id=name, text=text))
        return found

    def _scoped(self, put: Mapping[str, Lesson], dropped: Collection[str], texts: Texts) -> list[ScopedPin]:
        """Another lesson whose words cannot be pinned has no text here, and `check` reports it."""
        others = {name: self.sources.files[name].lesson for name in sorted(self.sources.marked - set(dropped))}
        found = []
        for name, lesson in {**others, **put}.items():
            if lesson.paths and (path := self._file(name, texts)):
                try:
                    text = pin_text.of(name, lesson)
                except BeaconError:
                    if name in put:
                        raise
                    text = ""
                memory_id = self.sources.whole_id(name)
                found.append(ScopedPin(memory_id=memory_id, text=text, paths=lesson.paths, file=self.layout.name(path)))
        return found


def budget(app: App) -> int:
    """Return the bytes that a repository's block may take, and again the person's own."""
    value = app.environment.config("pins").get("budget", DEFAULT_BUDGET)
    if type(value) is not int or value < 0:
        raise BeaconError(f"{app.environment.config_path}: `budget` in [pins] must be a number of bytes; correct it")
    return value


def change(app: App, plan: Plan) -> Change:
    actions: dict[Path, str] = {edit.path: edit.action for edit in plan.edits}
    return Change(diff=plan.diff, apply=lambda: apply(app, plan), files=actions, warnings=plan.warnings)


def apply(app: App, plan: Plan) -> None:
    """Make the edits, then note what was shared, as an export does."""
    root = plan.layout.root
    files.apply(plan.edits, root, tidy=not plan.layout.user)
    if plan.exported and plan.edits:
        with app.reviewer() as reviewer:
            scope = app.scope(app.project_at(root), reviewer.store)
            outbound = app.registry.redaction(outbound=True)
            exporting.export(reviewer, scope, root, outbound, exporting.Consent(), only=plan.exported)


def _reach_warnings(layout: Layout, wanted: Sequence[str], reached: Collection[str]) -> Iterator[str]:
    for name in wanted:
        if name not in reached:
            yield f"the pins will not reach {name}: {_unreachable(layout, name)}"
    others = [name for name in layout.reached(layout.existing()) if name not in (*wanted, *reached)]
    if wanted and others and not layout.user:
        yield f"this repository also has instructions for {', '.join(others)}; --harness takes the pins to those too"


def _unreachable(layout: Layout, harness: str) -> str:
    declared = layout.declared[harness][0].path
    path, name = layout.real(declared), layout.name(declared)
    again = "and run `beacon memory pin` again"
    if obstacle := placement.obstacle(layout, path):
        return f"{name} {obstacle}; change that, {again}"
    if placement.is_generated(layout.text(path) or ""):
        return f"{name} is generated, and its next build would drop them; have its source point to {FOLDER}/"
    return (
        f"writing {name} would hide another instruction file from a harness in use; "
        f"move that file's text into it, leave `@{name}` in its place, {again}"
    )


def _file_warnings(layout: Layout, edits: Sequence[Edit], choice: placement.Choice) -> Iterator[str]:
    for each in choice:
        if each.refers:
            yield f"some harnesses read only {layout.name(each.path)} once it exists, so it says: {each.header.strip()}"
    ignores, personal = Repository(layout.root).ignores, {each.path for each in choice if each.personal}
    for edit in edits:
        name, cut = layout.name(edit.path), layout.limit(edit.path)
        if cut and len((edit.after or "").encode(errors="replace")) > cut[1]:
            yield f"{cut[0]} reads only the first {cut[1]:,} bytes of {name}: the pins, but not its end; shorten it"
        if edit.after and not layout.user and edit.path not in personal and ignores.cover(name):
            yield f"git ignores {name}, so teammates and CI will not have it"
