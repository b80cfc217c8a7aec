"""Pinning lessons in the instruction files that harnesses always load, and reading those files."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from beacon_core import App, BeaconError, Lesson, Memory
from beacon_core.builtin.pins import pin_text, plans
from beacon_core.builtin.pins.plans import Pinboard, Plan
from beacon_core.builtin.pins.records import Pin, label
from beacon_core.builtin.pins.sources import Sources, Texts
from beacon_core.toolkit.files import files, only_match
from beacon_core.toolkit.history import pin_advice as wording
from beacon_core.toolkit.history import recurring
from beacon_core.toolkit.repository import references
from beacon_core.toolkit.sharing import shareable, team_notes


@frozen(kw_only=True)
class Pinned:
    pin: Pin
    paths: tuple[Path, ...]
    """The files that hold it."""
    user: bool
    """It is in the person's own files, and so applies in every project."""
    globs: tuple[str, ...] = ()
    """Of the files that it is limited to."""


def pinned(app: App, root: Path | None) -> list[Pinned]:
    """The pins that an agent gets in the working tree `root`: the repository's, teammates' too, then the person's."""
    return [each for place in dict.fromkeys((root, None)) for each in _pinned(Pinboard(app, place))]


def plan_pin(
    app: App,
    memories: Sequence[Memory],
    *,
    folder: Path | None = None,
    user: bool = False,
    harnesses: Sequence[str] = (),
    sync: bool = True,
) -> Plan:
    """Pin live memories in their repository, or in `folder`'s, for the harnesses on this machine and those named.

    With no memories, the pins that are there reach those harnesses. `sync` matters only to a refusal over the budget,
    which reads traces.
    """
    board = Pinboard(app, None if user else _root_for(app, memories, folder))
    sources = board.sources
    if not board.names and not memories:
        raise BeaconError("nothing is pinned yet; name a lesson from `beacon memory list`")
    put, texts = dict[str, Lesson](), dict[str, tuple[Path, str | None]]()
    for memory in memories:
        put[label(memory.id)], own_texts = pinnable(sources, memory, user=user)
        texts |= own_texts
    replaced = {name for name in board.names if sources.successor(name) in put}
    texts |= sources.export(replaced).texts
    if (size := board.size_with(put, replaced)) > max(plans.budget(app), board.size_with({}, ())):
        raise _over_budget(app, board, size, put, replaced, sync)
    plan = board.plan(put, replaced, texts, in_use(app, board, harnesses))
    return evolve(
        plan, warnings=(*(() if user else _lesson_warnings(app, memories, board.layout.root)), *plan.warnings)
    )


def plan_unpin(app: App, wanted: Sequence[str], *, folder: Path | None = None, user: bool = False) -> Plan:
    """The ids are looked up among the pins, so a teammate's lesson or a forgotten one can be named."""
    board = Pinboard(app, None if user else root_at(app, folder))
    hint = f"see `beacon memory pins`, and {'leave out --user for a shared pin' if user else 'add --user for your own'}"

    def named(typed: str) -> list[str]:
        starts = (typed, f"memory_{typed}")
        whole = {name: board.sources.whole_id(name) for name in sorted(board.names)}
        return [name for name, each in whole.items() if each.startswith(starts) or name in map(label, starts)]

    return board.plan({}, {only_match("pin", each, named(each), hint) for each in wanted}, {}, ())


def pinnable(sources: Sources, memory: Memory, *, user: bool) -> tuple[Lesson, Texts]:
    """Return the lesson to pin and what its shared file needs, or refuse if its words would not arrive as approved."""
    name, lesson = label(memory.id), sources.outgoing(memory).lesson
    if user and lesson.paths:
        raise BeaconError(f"{name} names paths of one repository, and your own pins apply in all; leave out --user")
    if (text := pin_text.of(name, lesson)) != pin_text.of(name, memory.lesson) or lesson.paths != memory.lesson.paths:
        step = f"reword it with `beacon memory edit {name}`{'' if user else ', or pin it with --user'}"
        raise BeaconError(f"redaction would change the pin of {name} to {text!r}; {step}")
    exported = sources.export([name])
    for each in exported.problems:
        raise BeaconError(f"{name} cannot be pinned until its shared file is written ({each.path}): {each.problem}")
    if not user and name not in sources.files and not exported.texts:
        raise BeaconError(
            f"{name} is another project's, or its shared file is broken; see `beacon memory projects` and `check`"
        )
    return lesson, exported.texts


def shared_lesson(app: App, memory: Memory) -> Lesson:
    return shareable(memory, app.registry.redaction(outbound=True), app.environment.home).lesson


def take_back(app: App, plan: Plan, memory_id: str) -> None:
    """Undo the pinning of one lesson. If the files have changed since, only its own pin and shared file go."""
    root, user = plan.layout.root, plan.layout.user
    edits = [edit.reversed() for edit in reversed(plan.edits)]
    if any(files.current(edit) != edit.before for edit in edits):
        own = [
            each for each in edits if each.path == plan.exported.get(memory_id) and files.current(each) == each.before
        ]
        board = Pinboard(app, None if user else root)
        unpinning = board.plan({}, {label(memory_id)}, {}, ()).edits
        edits = list({each.path: each for each in (*unpinning, *own)}.values())
    files.apply(edits, root, tidy=not user)
    created = {edit.path for edit in plan.edits if edit.before is None}
    with app.store(write=True) as store, store.transaction():
        for name, path in plan.exported.items():
            if path in created:
                team_notes.erase(store, name)


def root_at(app: App, folder: Path | None) -> Path:
    """Return the working tree that holds `folder`, or the working directory."""
    if root := app.tree_at(folder):
        return root
    raise BeaconError(f"{folder or Path.cwd()} is not a project's folder; run it in a repository, or give --project")


def in_use(app: App, board: Pinboard, named: Sequence[str]) -> list[str]:
    """Return the harnesses named and those on this machine. With none, those that the repository has files for."""
    layout, names = board.layout, list(map(app.harness_name, named))
    for name in names:
        if name not in app.wirings():
            raise BeaconError(f"no plugin knows the instruction files of {name}; {app.why_no_wiring(name)}")
        if name not in layout.declared:
            raise BeaconError(f"{name} has no instruction file {'for a user' if layout.user else 'here'}; leave it out")
    if found := list(dict.fromkeys((*board.present, *names))) or layout.reached(layout.existing()):
        return found
    whose = "for a user" if layout.user else "for a repository"
    raise BeaconError(
        f"no harness with instruction files {whose} was found; start yours once, or name it with --harness"
    )


def _pinned(board: Pinboard) -> Iterator[Pinned]:
    held = [(path, pin) for path, found in board.blocks.items() for pin in found.contents.pins]
    held += board.rules.items()
    for name in sorted(board.names):
        file, paths = board.sources.files.get(name), [path for path, pin in held if pin.label == name]
        text = next((pin.text for _, pin in held if pin.label == name), "")
        if file and file.lesson.paths:
            pointer, text = board.layout.name(file.path), text or pin_text.whole(file.lesson)
            paths += [path for path, found in board.blocks.items() if pointer in " ".join(found.contents.pointers)]
        if paths:
            pin = Pin(memory_id=board.sources.whole_id(name), text=text)
            yield Pinned(pin=pin, paths=tuple(paths), user=board.layout.user, globs=file.lesson.paths if file else ())


def _root_for(app: App, memories: Sequence[Memory], folder: Path | None) -> Path:
    home = app.environment.home.resolve()
    places = [folder or Path.cwd()] if folder or not memories else [Path(each.project.path) for each in memories]
    if home in map(files.real, filter(Path.is_absolute, places)) or (folder and app.tree_at(folder) == home):
        raise BeaconError(
            "that is your home folder, whose instruction files would apply to every project; "
            "use --user, which pins it in your own files"
        )
    if folder or not memories:
        return root_at(app, folder)
    with app.store() as store:
        roots = {app.tree_of(memory.project, store) for memory in memories}
    if len(roots) > 1:
        raise BeaconError("those lessons belong to different projects; pin each project's by themselves")
    if root := roots.pop():
        return root
    raise BeaconError(f"there is no folder at {memories[0].project.path}; name one with --project PATH, or use --user")


def _over_budget(
    app: App, board: Pinboard, size: int, new: Collection[str], dropped: Collection[str], sync: bool
) -> BeaconError:
    cause = f"the pins would take {size:,} bytes and the budget is {plans.budget(app):,}"
    steps = (
        "give a lesson one line with `beacon memory edit ID --short` or its files with --path, "
        f"or raise `budget` under [pins] in {app.environment.config_path}"
    )
    if not (others := [name for name in board.pins if name not in new and name not in dropped]):
        return BeaconError(f"{cause}; {steps}")
    name, why = _least_useful(app, board, others, sync)
    command = f"beacon memory unpin {board.sources.whole_id(name)}{board.flag}"
    title = board.pins[name].text.partition("\n")[0].partition(": ")[0][:80]
    return BeaconError(f'{cause}; the least useful is "{title}" ({why}), so run `{command}`, or {steps}')


def _least_useful(app: App, board: Pinboard, names: Sequence[str], sync: bool) -> tuple[str, str]:
    """Return the pin to drop first, and why. A teammate's cannot be measured, so it is named only if no other is."""
    if forgotten := sorted(board.sources.forgotten.intersection(names)):
        return forgotten[0], "you forgot its lesson"
    if not (memories := [memory for name in names if (memory := board.sources.memories.get(name))]):
        return max(names, key=lambda name: len(board.pins[name].text)), "the longest, as none is in your memory"
    if sync:
        app.refresh()
    with app.index() as index, app.store() as store:
        scopes = {each.id: app.scope(each.project, store, index) for each in memories}
        impacts = {scope: recurring.impacts(app, index, store, scope) for scope in set(scopes.values())}
        memory, why = wording.least_useful(impacts[scopes[each.id]].of(each) for each in memories)
    return label(memory.id), why


def _lesson_warnings(app: App, memories: Sequence[Memory], root: Path) -> Iterator[str]:
    for memory in memories:
        if sign := wording.machine_sign(memory, str(app.environment.home)):
            yield (
                f"{memory.id[:15]} seems to be about this machine ({sign}), and these files are committed; "
                "--user pins it in your own"
            )
        if reason := references.stale_reason(memory.references, root):
            yield f"{memory.id[:15]} is stale, as {reason}; mend it with `beacon memory edit`"
