"""Finding the pins, rules, skills and shared files that are out of line with their lessons, and one plan to mend them.

Memory leads a shared file, and the shared file leads the rest. So CI, which has no memory, judges them the same way.
"""

from collections.abc import Collection, Iterator
from pathlib import Path

from attrs import Factory, define, evolve

from beacon_core import App, BeaconError, Lesson, Problem
from beacon_core.builtin.pins import block, pin_text, pinning, skill_upkeep
from beacon_core.builtin.pins import plans as pin_plans
from beacon_core.builtin.pins.plans import Pinboard, Plan
from beacon_core.builtin.pins.records import Pin, label
from beacon_core.builtin.pins.skill_upkeep import FIX
from beacon_core.toolkit.files import Edit
from beacon_core.toolkit.repository import references


@define
class Upkeep:
    problems: list[Problem] = Factory(list)
    plans: list[Plan] = Factory(list)
    """For the repository and for the person's own files, where there is something to change."""
    advice: list[str] = Factory(list)
    """What is worth doing, but is no fault of the repository's."""


def find_upkeep(app: App, root: Path | None, only: Collection[str] | None = None) -> Upkeep:
    """Look at the working tree `root` and the person's own pins: for every lesson, or for the memory ids in `only`."""
    found, labels = Upkeep(), None if only is None else set(map(label, only))
    if root:
        _Inspection(app, board := Pinboard(app, root), labels, found).run(whole=only is None)
        labels = board.sources.own() if only is None else labels  # The person's pins span all projects.
    _Inspection(app, Pinboard(app, None), labels, found).run(whole=only is None)
    return found


class _Inspection:
    def __init__(self, app: App, board: Pinboard, only: set[str] | None, found: Upkeep) -> None:
        self._app, self._board, self._only, self._found = app, board, only, found
        self._layout, self._sources = board.layout, board.sources
        self._put: dict[str, Lesson] = {}
        self._dropped: set[str] = set()
        self._texts: dict[str, tuple[Path, str | None]] = {}
        self._explained: set[str] = set()
        """The labels of the lessons whose pins have a problem reported, or are only to be upgraded."""
        self._upgraded: set[str] = set()
        """Those that are only to be upgraded."""

    def run(self, *, whole: bool) -> None:
        """Unless `whole`, a block is looked at only if it has one of the chosen lessons."""
        board = self._board
        self._export(self._chosen(self._sources.behind()))
        skills = [] if self._layout.user else list(self._skills())
        for name in self._chosen(board.names):
            self._follow(name)
        has_pins = self._put or self._dropped or (whole and board.blocks)
        try:
            plan = board.plan(self._put, self._dropped, self._texts, self._wanted()) if has_pins else None
        except BeaconError as error:
            plan = None
            self._report_refusal(error)
        if plan:
            self._report_the_rest(plan)
        else:
            exported = {name: path for name, (path, _) in self._texts.items()}
            plan = Plan(layout=self._layout, edits=tuple(board.shared_edits((), (), self._texts)), exported=exported)
        if edits := (*plan.edits, *skills):
            self._found.plans.append(evolve(plan, edits=edits))

    def _chosen(self, names: Collection[str]) -> list[str]:
        return sorted(name for name in names if self._only is None or name in self._only)

    def _export(self, names: Collection[str]) -> None:
        exported = self._sources.export(names)
        self._texts |= exported.texts
        self._found.problems += exported.problems
        self._found.advice += (f"{each.path}: {each.problem}" for each in exported.warnings)
        for memory_id, (path, _) in exported.texts.items():
            problem = f"its memory was {self._sources.ending(label(memory_id)) or 'edited'}; {FIX}"
            self._found.problems.append(Problem(memory_id=memory_id, path=path, problem=problem))

    def _skills(self) -> Iterator[Edit]:
        root = self._layout.root
        for problem, edits in skill_upkeep.outdated(self._app, root, self._sources, self._texts, self._only):
            self._found.problems.append(problem)
            yield from edits

    def _follow(self, name: str) -> None:
        """Decide what becomes of one pinned lesson."""
        sources, old = self._sources, self._board.pins.get(name)
        if reason := self._reason_to_drop(name, old):
            self._dropped.add(name)
            self._report(name, f"{reason}; {FIX}")
            if (successor := sources.successor(name)) and successor not in self._board.names:
                self._explained.add(successor)
                self._renew(successor, needed=False)
            return
        lesson = sources.lesson(name, self._texts)
        if old and old.digest:
            self._follow_old(name, old, lesson)
        elif lesson and (self._layout.user or name in sources.files) and self._renew(name, needed=True):
            versions = [pin for each in self._board.blocks.values() for pin in each.contents.pins if pin.label == name]
            if any(not pin_text.reads_the_same(pin.text, pin_text.of(name, lesson)) for pin in versions):
                self._report(name, f"its memory was edited, or the pin was; {FIX}")

    def _follow_old(self, name: str, old: Pin, lesson: Lesson | None) -> None:
        """A pin of Beacon 0.2.0 may have no shared file, so it is judged by its digest and by what it cites."""
        memory, file = self._sources.memories.get(name), self._sources.files.get(name)
        digests = {each.digest for each in (lesson, memory and pinning.shared_lesson(self._app, memory)) if each}
        digests |= file.digests if file and file.memory_id not in self._texts else set()
        edited = bool(digests) and not any(each.startswith(old.digest) for each in digests)
        if self._sources.lacks_file(name) and self._sources.was_shared(name):  # An upgrade would write it again.
            self._found.advice.append(f"the shared file of {name} has gone; unpin that lesson, or pin it again")
            if edited:
                self._report(name, f"its memory was edited; run `beacon memory pin {name}`")
        elif lesson and self._renew(name, needed=edited):
            self._explained.add(name)
            self._found.advice.append(f"Beacon 0.2.0 wrote some pins, and may have cut them; {FIX} to upgrade them")
            if edited:
                self._report(name, f"its memory was edited; {FIX}")
            else:
                self._upgraded.add(name)
        if not lesson and not self._layout.user and (reason := references.stale_reason(old.cites, self._layout.root)):
            self._report(
                name, f"stale: {reason}; mend the lesson and pin it again, or run `beacon memory unpin {name}`"
            )

    def _reason_to_drop(self, name: str, old: Pin | None) -> str:
        sources, is_old = self._sources, bool(old and old.digest)
        if ending := sources.ending(name):
            return f"its memory was {ending}"
        if sources.lacks_file(name) and not is_old:
            return "its lesson has no file in .agents/memory/"
        if name in sources.files and name not in sources.marked and not is_old:
            return "its shared file says that it is not pinned, as when a merge brings back an unpinned lesson"
        return ""

    def _renew(self, name: str, *, needed: bool) -> bool:
        """Put it in the plan, and return whether that could be done. If it is `needed`, a refusal is a problem."""
        board, sources, texts = self._board, self._sources, self._texts
        try:
            if name not in sources.files or sources.whole_id(name) in texts:
                lesson, new_texts = pinning.pinnable(sources, sources.memories[name], user=self._layout.user)
                texts = {**texts, **new_texts}
            else:
                pin_text.of(name, lesson := sources.files[name].lesson)
            size = board.size_with({**self._put, name: lesson}, self._dropped)
            if size > max(pin_plans.budget(self._app), board.size_with(self._put, self._dropped)):
                raise BeaconError(f"{name} is over the budget; give it a line with `beacon memory edit {name} --short`")
        except BeaconError as error:
            if needed:
                self._report(name, str(error))
            else:
                self._found.advice.append(str(error))
            return False
        self._put[name], self._texts = lesson, texts
        return True

    def _wanted(self) -> list[str]:
        """Return the harnesses to place new pins for: none if all have a place, so that all machines agree."""
        board = self._board
        placed = {each.label for each in board.rules.values()}
        pointers = " ".join(line for each in board.blocks.values() for line in each.contents.pointers)
        placed |= {name for name, file in self._sources.files.items() if self._layout.name(file.path) in pointers}
        if all(name in placed if lesson.paths else board.blocks for name, lesson in self._put.items()):
            return []
        return pinning.in_use(self._app, board, ())

    def _report_refusal(self, error: BeaconError) -> None:
        """Pins that cannot be upgraded, as in a read-only checkout, are still true."""
        if faults := self._faults():
            self._found.problems += faults
        elif self._upgraded and self._upgraded == {*self._put, *self._dropped}:
            self._found.advice.append(str(error))
        else:
            self._found.problems.append(Problem(problem=str(error), path=self._layout.root))

    def _faults(self) -> list[Problem]:
        return [
            Problem(path=path, memory_id=fault.memory_id, problem=f"line {fault.line}: {fault.reason}")
            for path, found in self._board.blocks.items()
            for fault in found.faults
        ]

    def _report(self, name: str, problem: str) -> None:
        self._explained.add(name)
        holders = [path for path, each in self._board.blocks.items() if name in (p.label for p in each.contents.pins)]
        holders += [path for path, pin in self._board.rules.items() if pin.label == name]
        memory_id, path = self._sources.whole_id(name), next(iter(holders), None)
        self._found.problems.append(Problem(memory_id=memory_id, path=path, problem=f"the pin of {name}: {problem}"))

    def _report_the_rest(self, plan: Plan) -> None:
        """Report each block or rule that would change for a reason that is not yet given."""
        board = self._board
        shared = {*(each.path for each in self._sources.files.values()), *plan.exported.values()}
        for edit in plan.edits:
            if edit.path not in shared and not edit.is_link and (problem := self._unexplained(edit)):
                self._found.problems.append(Problem(path=edit.path, problem=f"{problem}; {FIX}"))
        if plan.reached and (missed := sorted(set(board.present) - set(plan.reached))):
            self._found.advice.append(f"the pins do not reach {', '.join(missed)}; run `beacon memory pin{board.flag}`")

    def _unexplained_rule(self, path: Path) -> str:
        if rule := self._board.rules.get(path):
            return "" if rule.label in self._explained else "this rule does not say what its lesson does"
        return "" if self._explained.intersection(self._put) else "the rule of a pinned lesson is missing"

    def _unexplained(self, edit: Edit) -> str:
        before, after = (
            found.contents if (found := block.find(text or "")) else None for text in (edit.before, edit.after)
        )
        if not before and not after:
            return self._unexplained_rule(edit.path)
        had, has = ([pin.label for pin in each.pins] if each else [] for each in (before, after))
        if lacking := sorted(set(has) - {*had, *self._explained}):
            return f"it lacks the pin of {', '.join(lacking)}"
        if (cut := self._layout.limit(edit.path)) and block.is_cut(edit.before or "", cut[1]):
            return f"{cut[0]} reads only its first {cut[1]:,} bytes, and the pins end later"
        is_same = (
            len(had) == len(has) and set(had) == set(has) and before and after and before.pointers == after.pointers
        )
        return "" if is_same or self._explained else "its block is out of step with the pinned lessons"
