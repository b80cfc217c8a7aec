"""`beacon memory review`."""

import sys
from collections import Counter
from typing import TYPE_CHECKING

import click

from beacon_core.cli.run import Run, command
from beacon_core.cli.suggest import all_projects_option, nothing_found
from beacon_core.errors import BeaconError
from beacon_core.memory import drafts, lessons, queue
from beacon_core.memory.queue import Item
from beacon_core.model.memory import Candidate, Lesson, Memory
from beacon_core.services import patterns

if TYPE_CHECKING:
    from rich.console import Console

_KEYS = {"a": "approve", "e": "edit", "r": "reject", "u": "supersede", "s": "skip", "q": "quit"}
_LEAST_SIMILAR = 0.35


@command("review", project=True, traces=True)
@all_projects_option
def review(run: Run, all_projects: bool) -> None:
    """Go through pending candidates and suggestions, one key press each."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BeaconError(
            "review needs a terminal; in a script use `beacon memory suggest`, then "
            "`beacon memory candidates create --suggestion ID` and `beacon memory candidates approve|reject ID`"
        )
    from rich.console import Console

    with run.index() as index, run.beacon.store() as store:
        scope = None if all_projects else run.scope(store, index)
        ids = scope.ids if scope else None
        found = patterns.survey(run.beacon, index, store, ids)
        items = [
            Item(lesson=each.lesson, project=each.project, evidence=each.evidence, candidate_id=each.id)
            for each in store.all(Candidate, ids)
            if each.state == "candidate"
        ] + [
            Item(
                lesson=each.pattern.draft,
                project=each.project,
                evidence=tuple(drafts.evidence_of(index, each)),
                suggestion=each,
            )
            for each in found.open
            if each.pattern.draft
        ]
    session = _Session(run, Console(highlight=False))
    done: Counter[str] = Counter()
    for number, item in enumerate(items, 1):
        if (outcome := session.decide(f"{number} of {len(items)}", item)) == "quit":
            break
        done[outcome] += 1
    counts = {name: done[name] for name in ("approved", "rejected", "superseded")}
    counts["left"] = len(items) - sum(counts.values())
    lines = [", ".join(f"{number} {name}" for name, number in counts.items()) + "."]
    if done["approved"]:
        lines.append("Agents now get these from `beacon memory recall TEXT` and over MCP.")
    run.emit(counts, lines if items else [nothing_found(found, scope.project.path if scope else "")])


class _Session:
    def __init__(self, run: Run, console: "Console") -> None:
        self._beacon = run.beacon
        self._console = console
        self._message = ""
        self._unsaved = ""
        """Edited text that was refused, kept for the next edit."""

    def decide(self, place: str, item: Item) -> str:
        from beacon_core.cli import review_screen as screen

        lesson, self._unsaved = item.lesson, ""
        while True:
            with self._beacon.store() as store:
                memories = store.live_memories(self._beacon.scope(item.project, store).ids)
            similar = lessons.similar(lesson, memories, _LEAST_SIMILAR)[:3]
            screen.draw(self._console, place, item, lesson, similar)
            if self._message:
                screen.say(self._console, self._message, "yellow")
            self._message = ""
            key = self._ask(_KEYS)
            try:
                if key == "e":
                    lesson = self._edited(lesson)
                elif outcome := self._act(key, item, lesson, similar or memories[:9]):
                    return outcome
            except (BeaconError, click.ClickException) as error:
                self._message = f"Not done: {error}"

    def _act(self, key: str, item: Item, lesson: Lesson, others: list[Memory]) -> str:
        if key in ("s", "q"):
            return _KEYS[key]
        other = None
        if key == "u":
            if not (other := self._choose(others)):
                return ""
            key = self._ask({"n": "approve this, retire that", "o": "keep that, retire this", "q": "back"})
            if key == "q":
                return ""
        with self._beacon.reviewer() as reviewer:
            if key == "r":
                queue.reject(reviewer, item)
                return "rejected"
            if other and key == "o":
                queue.give_way(reviewer, item, other)
                return "superseded"
            self._message = f"Approved the last one as {queue.approve(reviewer, item, lesson, other).id}"
            return "approved"

    def _choose(self, memories: list[Memory]) -> Memory | None:
        from beacon_core.cli import review_screen as screen

        if not memories:
            raise BeaconError("this project has no memory to supersede")
        choices = {str(number): memory for number, memory in enumerate(memories, 1)}
        for key, memory in choices.items():
            screen.keys(self._console, {key: memory.lesson.title})
        return choices.get(self._ask({"q": "back"}, *choices))

    def _edited(self, lesson: Lesson) -> Lesson:
        text = click.edit(self._unsaved or queue.as_text(lesson), extension=".md", require_save=False)
        self._unsaved = text or ""
        lesson = lessons.checked(queue.from_text(self._unsaved), self._beacon.registry.redaction())
        self._unsaved, self._message = "", "Edited. Nothing is stored until you approve."
        return lesson

    def _ask(self, choices: dict[str, str], *more: str) -> str:
        from beacon_core.cli import review_screen as screen

        screen.keys(self._console, choices)
        while True:
            try:
                key = click.getchar().lower() or "q"
            except (KeyboardInterrupt, EOFError):
                return "q"
            if key in choices or key in more:
                return key
