"""Pinning lessons in the instruction files that harnesses always load, and reading those files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import evolve, frozen

from beacon_core.errors import BeaconError
from beacon_core.memory import check, lessons, references, team
from beacon_core.memory import pins as wording
from beacon_core.memory.sharing import shareable
from beacon_core.memory.team_files import Problem
from beacon_core.model.memory import Memory
from beacon_core.model.pin import Pin
from beacon_core.services import instructions, patterns
from beacon_core.services.app import Beacon
from beacon_core.system.database import only_match
from beacon_core.wiring import block, files, pin_files, placement
from beacon_core.wiring.files import Edit
from beacon_core.wiring.instructions import Additions, Layout
from beacon_core.wiring.pin_files import Blocks
from beacon_core.wiring.survey import Instructions, survey

DEFAULT_BUDGET = 2048


@frozen(kw_only=True)
class Pinned:
    pin: Pin
    paths: tuple[Path, ...]
    user: bool
    """It is in the person's own files, and so applies in every project."""


@frozen(kw_only=True)
class Plan:
    """What would change. Show `diff` and `warnings`, and ask, before `apply`."""

    layout: Layout
    edits: tuple[Edit, ...]
    pins: tuple[Pin, ...]
    """All that there would then be."""
    reached: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def diff(self) -> str:
        return "\n".join(edit.diff(self.layout.name(edit.path)) for edit in self.edits)

    @property
    def size(self) -> int:
        return block.size(self.pins)


def pinned(beacon: Beacon, root: Path | None) -> list[Pinned]:
    """The pins that an agent gets in the working tree `root`: the repository's, teammates' too, then the person's."""
    found = []
    for layout in _layouts(beacon, root):
        blocks = pin_files.blocks_in(layout)
        for name, pin in pin_files.pins_in(blocks).items():
            paths = tuple(path for path, each in blocks.items() if name in pin_files.pins_in({path: each}))
            found.append(Pinned(pin=pin, paths=paths, user=layout.user))
    return found


def pinned_ids(beacon: Beacon, root: Path | None) -> set[str]:
    return {each.pin.memory_id for each in pinned(beacon, root)}


def instruction_files(beacon: Beacon, root: Path) -> list[Instructions]:
    """Every file of the repository that some harness reads as instructions: rules, nested and imported ones too."""
    return survey(instructions.layout(beacon, root))


def budget(beacon: Beacon) -> int:
    """In bytes, for a repository's block and again for the person's."""
    value = beacon.environment.config("pins").get("budget", DEFAULT_BUDGET)
    if type(value) is not int or value < 0:
        raise BeaconError(f"{beacon.environment.config_path}: `budget` in [pins] must be a number of bytes; correct it")
    return value


def plan_pin(
    beacon: Beacon,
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
    layout = instructions.layout(beacon, None if user else _root_for(beacon, memories, folder))
    blocks = pin_files.sound_blocks(layout)
    old, new = pin_files.pins_in(blocks), [_pin(beacon, each, user) for each in memories]
    if not old and not new:
        raise BeaconError("nothing is pinned yet; name a lesson from `beacon memory list`")
    replaced = _replaced(beacon, old, memories)
    pins = {name: pin for name, pin in old.items() if name not in replaced} | {pin.memory_id: pin for pin in new}
    if block.size(pins.values()) > max(budget(beacon), block.size(old.values())):
        raise _over_budget(beacon, layout, pins, {pin.memory_id for pin in new}, sync)

    wanted = _in_use(beacon, layout, harnesses)
    # Git for Windows seldom keeps a link as one.
    choice = placement.choose(layout, wanted, blocks, links=beacon.environment.platform != "win32")
    if not choice:
        raise BeaconError(f"no file can take the pins: {_unreachable(layout, wanted[0])}")
    added = placement.additions(choice)
    edits = tuple(pin_files.pin_edits(layout, blocks, choice, new, replaced))
    reached = layout.reached(added.files, added)
    warnings = (
        *(() if user else _lesson_warnings(beacon, memories, layout.root)),
        *_reach_warnings(layout, wanted, reached),
        *_file_warnings(layout, edits, added),
    )
    return Plan(layout=layout, edits=edits, pins=tuple(pins.values()), reached=tuple(reached), warnings=warnings)


def plan_unpin(beacon: Beacon, wanted: Sequence[str], *, folder: Path | None = None, user: bool = False) -> Plan:
    """The ids are looked up among the pins, so a teammate's lesson or a forgotten one can be named."""
    layout = instructions.layout(beacon, None if user else _root_for(beacon, (), folder))
    blocks = pin_files.sound_blocks(layout)
    pins = pin_files.pins_in(blocks)
    hint = f"see `beacon memory pins`, and {'leave out --user for a shared pin' if user else 'add --user for your own'}"
    dropped = {
        only_match("pin", each, [name for name in pins if name.startswith((each, f"memory_{each}"))], hint)
        for each in wanted
    }
    edits = tuple(pin_files.unpin_edits(layout, blocks, dropped))
    return Plan(layout=layout, edits=edits, pins=tuple(pin for name, pin in pins.items() if name not in dropped))


def apply(plan: Plan) -> None:
    files.apply(plan.edits, plan.layout.root, tidy=not plan.layout.user)


def take_back(beacon: Beacon, plan: Plan, memory_id: str) -> None:
    """Undo the pinning of one lesson. If the files have changed since, only its own line goes."""
    if all(files.current(edit) == edit.after for edit in plan.edits):
        apply(evolve(plan, edits=tuple(edit.reversed() for edit in reversed(plan.edits))))
        return
    root, user = plan.layout.root, plan.layout.user
    if any(each.pin.memory_id == memory_id and each.user == user for each in pinned(beacon, None if user else root)):
        apply(plan_unpin(beacon, [memory_id], folder=root, user=user))


def problems(beacon: Beacon, root: Path) -> list[Problem]:
    """For `memory check`. A harness that misses the pins is only a warning, being a fact about this machine."""
    found: list[Problem] = []
    outbound, home = beacon.registry.redaction(outbound=True), beacon.environment.home
    with beacon.store() as store:
        scope = beacon.scope(beacon.project_at(root), store)
        memories = store.all(Memory, scope.ids)
        relevant = store.forgotten().union(each.id for each in memories)  # The person's pins span all projects.
        for layout in _layouts(beacon, root):
            blocks, flag = pin_files.blocks_in(layout), " --user" * layout.user
            found += _block_problems(layout, blocks, flag)
            pins = [(path, pin) for path, pin in _versions(blocks) if not layout.user or pin.memory_id in relevant]
            if pins:
                shared = team.read(store, scope, root, beacon.registry.redaction()).files
                found += check.pin_problems(pins, store, shared, root, outbound, home, flag)
            if blocks and (missed := sorted(set(_present(beacon, layout)) - set(layout.reached(blocks)))):
                beacon.warn(f"the pins do not reach {', '.join(missed)}; run `beacon memory pin{flag}`")
    return found


def _versions(blocks: Blocks) -> list[tuple[Path, Pin]]:
    """Each wording of each pin once, with the first file that has it."""
    first: dict[tuple[str, str], tuple[Path, Pin]] = {}
    for path, found in blocks.items():
        for pin in found.contents.pins:
            first.setdefault((pin.memory_id, pin.digest), (path, pin))
    return list(first.values())


def _block_problems(layout: Layout, blocks: Blocks, flag: str) -> Iterator[Problem]:
    everywhere, step = pin_files.pins_in(blocks), f"run `beacon memory pin{flag}`"
    for path, found in blocks.items():
        for fault in found.faults:
            yield Problem(path=path, memory_id=fault.memory_id, problem=f"line {fault.line}: {fault.reason}")
        if found.faults:
            continue
        for name in sorted(everywhere.keys() - pin_files.pins_in({path: found})):
            problem = f"it lacks the pin of {name[:15]}, which another file has; {step}, or unpin that"
            yield Problem(path=path, memory_id=name, problem=problem)
        if (cut := layout.limit(path)) and block.is_cut(layout.text(path) or "", cut[1]):
            problem = f"{cut[0]} reads only its first {cut[1]:,} bytes, and the pins end later; {step} to move them"
            yield Problem(path=path, problem=problem)


def _layouts(beacon: Beacon, root: Path | None) -> list[Layout]:
    return [*([instructions.layout(beacon, root)] if root else []), instructions.layout(beacon, None)]


def _root_for(beacon: Beacon, memories: Sequence[Memory], folder: Path | None) -> Path:
    if folder or not memories:
        if root := beacon.tree_at(folder):
            return root
        raise BeaconError(
            f"{folder or Path.cwd()} is not a project's folder; run it in a repository, or give --project"
        )
    with beacon.store() as store:
        roots = {beacon.tree_of(memory.project, store) for memory in memories}
    if len(roots) > 1:
        raise BeaconError("those lessons belong to different projects; pin each project's by themselves")
    if root := roots.pop():
        return root
    raise BeaconError(f"there is no folder at {memories[0].project.path}; name one with --project PATH, or use --user")


def _pin(beacon: Beacon, memory: Memory, user: bool) -> Pin:
    """The person's own files keep the paths and addresses that a committed file must not have."""
    shared = shareable(memory, beacon.registry.redaction(outbound=True), beacon.environment.home)
    shown = lessons.redacted_memory(memory, beacon.registry.redaction(lasting=True)) if user else shared
    return wording.pin_of(shown, shared.lesson.digest)


def _replaced(beacon: Beacon, pinned: Collection[str], memories: Sequence[Memory]) -> set[str]:
    """The pins whose memories were superseded, at once or in steps, by one of `memories`."""
    with beacon.store() as store:
        successors = {each.id: each.superseded_by for each in store.all(Memory) if each.superseded_by}
    new = {each.id for each in memories}
    line = set(new)
    while earlier := {name for name, successor in successors.items() if successor in line} - line:
        line |= earlier
    return (line - new).intersection(pinned)


def _present(beacon: Beacon, layout: Layout) -> list[str]:
    return [name for name, wiring in beacon.wirings().items() if wiring.present and name in layout.declared]


def _in_use(beacon: Beacon, layout: Layout, named: Sequence[str]) -> list[str]:
    """On a machine without a harness, those that the repository has instructions for."""
    names = list(map(beacon.harness_name, named))
    for name in names:
        if name not in beacon.wirings():
            raise BeaconError(f"no plugin knows the instruction files of {name}; {beacon.why_no_wiring(name)}")
        if name not in layout.declared:
            raise BeaconError(f"{name} has no instruction file {'for a user' if layout.user else 'here'}; leave it out")
    if found := list(dict.fromkeys((*_present(beacon, layout), *names))) or layout.reached(layout.existing()):
        return found
    whose = "for a user" if layout.user else "for a repository"
    raise BeaconError(
        f"no harness with instruction files {whose} was found; start yours once, or name it with --harness"
    )


def _over_budget(
    beacon: Beacon, layout: Layout, pins: Mapping[str, Pin], new: Collection[str], sync: bool
) -> BeaconError:
    cause = f"the pins would take {block.size(pins.values()):,} bytes and the budget is {budget(beacon):,}"
    raising = f"raise `budget` under [pins] in {beacon.environment.config_path}"
    if not (others := [pin for name, pin in pins.items() if name not in new]):
        return BeaconError(f"{cause}; pin fewer or shorter lessons, or {raising}")
    name, why = _least_useful(beacon, others, sync)
    command = f"beacon memory unpin {name}{' --user' * layout.user}"
    title = pins[name].text.partition(": ")[0][:80]
    return BeaconError(f'{cause}; the least useful is "{title}" ({why}), so run `{command}`, or {raising}')


def _least_useful(beacon: Beacon, pins: Sequence[Pin], sync: bool) -> tuple[str, str]:
    """A teammate's pin cannot be measured without its lesson, so it is named only when there is no other."""
    if sync:
        beacon.refresh()
    with beacon.index() as index, beacon.store() as store:
        if forgotten := sorted(store.forgotten().intersection(pin.memory_id for pin in pins)):
            return forgotten[0], "you forgot its lesson"
        if not (memories := [memory for pin in pins if (memory := store.get(Memory, pin.memory_id))]):
            return max(pins, key=lambda pin: len(pin.text)).memory_id, "the longest, as none is in your memory"
        scopes = {each.id: beacon.scope(each.project, store, index) for each in memories}
        impacts = {scope: patterns.impacts(beacon, index, store, scope) for scope in set(scopes.values())}
        memory, why = wording.least_useful(impacts[scopes[each.id]].of(each) for each in memories)
    return memory.id, why


def _lesson_warnings(beacon: Beacon, memories: Sequence[Memory], root: Path) -> Iterator[str]:
    for memory in memories:
        if sign := wording.machine_sign(memory, str(beacon.environment.home)):
            yield (
                f"{memory.id[:15]} seems to be about this machine ({sign}), and these files are committed; "
                "--user pins it in your own"
            )
        if reason := references.stale_reason(memory.references, root):
            yield f"{memory.id[:15]} is stale, as {reason}; mend it with `beacon memory edit`"


def _reach_warnings(layout: Layout, wanted: Sequence[str], reached: Collection[str]) -> Iterator[str]:
    for name in wanted:
        if name not in reached:
            yield f"the pins will not reach {name}: {_unreachable(layout, name)}"
    others = [name for name in layout.reached(layout.existing()) if name not in (*wanted, *reached)]
    if others and not layout.user:
        yield f"this repository also has instructions for {', '.join(others)}; --harness takes the pins to those too"


def _unreachable(layout: Layout, harness: str) -> str:
    path = layout.declared[harness][0].path
    if obstacle := placement.obstacle(layout, layout.real(path)):
        return f"{layout.name(path)} {obstacle}; change that, and run `beacon memory pin` again"
    return (
        f"writing {layout.name(path)} would hide another instruction file from a harness; "
        "move that file's text into it, and run `beacon memory pin` again"
    )


def _file_warnings(layout: Layout, edits: Sequence[Edit], added: Additions) -> Iterator[str]:
    for edit in edits:
        name, cut = layout.name(edit.path), layout.limit(edit.path, added)
        if edit.is_link:
            yield (
                f"{name} will be a link, since a new file would hide {edit.after} from some harnesses; "
                f"those that read only {name} will now get all of {edit.after}"
            )
        elif cut and len((edit.after or "").encode(errors="replace")) > cut[1]:
            yield f"{cut[0]} reads only the first {cut[1]:,} bytes of {name}: the pins, but not its end; shorten it"
