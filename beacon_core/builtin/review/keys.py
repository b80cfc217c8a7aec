"""What each key does in `beacon memory review`."""

from collections import deque
from collections.abc import Sequence

import click
from rich.console import Console

from beacon_core import App, BeaconError, ReviewAction
from beacon_core.builtin.review import queue, screen
from beacon_core.builtin.review.screen import Sheet
from beacon_core.builtin.review.session import Entry, Preview, ReviewSession
from beacon_core.toolkit.terminal import stdout
from beacon_core.toolkit.text import describe

# What terminals send, then what Windows does.
_NAMES = {" ": "space", "\r": "enter", "\n": "enter"} | {
    code: name
    for name, codes in {"up": ("\x1b[A", "\x1bOA", "\xe0H"), "down": ("\x1b[B", "\x1bOB", "\xe0P")}.items()
    for code in codes
}
_OWN_KEYS = "abelqrsuwz"
_STEPS = {"up": -1, "k": -1, "down": 1, "j": 1}


class Terminal:
    def __init__(self, app: App, session: ReviewSession, message: str) -> None:
        self._app, self._actions = app, _actions(app)
        self._session, self._entries = session, session.entries
        self._console = Console(file=stdout(), highlight=False)
        self._message = message
        """Shown until the next key."""
        self._position = 0
        self._listing = False
        self._finished = False
        self._unsaved: dict[Entry, str] = {}
        """Edited text that was refused, kept for the next edit."""

    def run(self) -> None:
        while not self._finished:
            try:
                if self._listing:
                    self._overview()
                else:
                    self._item(self._entries[self._position])
            except (KeyboardInterrupt, EOFError):
                return

    def _item(self, entry: Entry) -> None:
        shown = self._session.preview(entry)
        place = f"{self._position + 1} of {len(self._entries)}"
        sheet = screen.item(self._console, place, entry, shown)
        key = self._ask(
            sheet, self._decisions(entry, shown), self._moves(entry), needs_reading=("a", "u", *self._actions)
        )
        try:
            self._press(key, entry, shown)
        except (BeaconError, click.ClickException) as error:
            self._message = f"Not done: {error}"

    def _decisions(self, entry: Entry, shown: Preview) -> dict[str, str]:
        if entry.decision:
            return {}
        if shown.effects.obstacle:
            return {"r": "reject"}
        if entry.item.is_retirement:
            return {"a": "approve: retire it", "r": "reject: keep it"}
        return {
            "a": "approve",
            **{key: f"approve and {action.name}" for key, action in self._actions.items()},
            "e": "edit",
            "r": "reject",
            "w": "reject with why",
            "u": "supersede",
        }

    def _moves(self, entry: Entry) -> dict[str, str]:
        moves = {"s": "next" if entry.decision else "skip"} | ({"b": "back"} if self._position else {})
        undo = {"z": "undo this" if entry.decision else "undo last"} if self._session.decided else {}
        return moves | {"l": "list"} | undo | {"q": "quit"}

    def _press(self, key: str, entry: Entry, shown: Preview) -> None:
        match key:
            case "a":
                self._session.approve(entry, shown)
                self._move_on(entry)
            case _ if action := self._actions.get(key):
                self._session.approve(entry, shown)
                refusal = self._offer(entry, action)
                self._move_on(entry)
                if refusal:
                    self._message += f", but not {action.done}: {refusal}"
                    self._listing, self._finished = self._listing or self._finished, False
            case "r":
                self._session.reject(entry)
                self._move_on(entry)
            case "w":
                self._session.reject(entry, self._reason())
                self._move_on(entry)
            case "u":
                self._supersede(entry, shown)
            case "e":
                self._edit(entry)
            case "s":
                self._go_to(self._position + 1)
            case "b":
                self._position -= 1
            case "l":
                self._listing = True
            case "z":
                self._undo(entry if entry.decision else self._session.decided[-1])
            case "q":
                self._finished = True

    def _reason(self) -> str:
        try:
            return str(click.prompt("Why? Later drafts are written knowing this", default="", show_default=False))
        except click.Abort:
            raise BeaconError("it was not rejected") from None

    def _move_on(self, entry: Entry) -> None:
        self._message = f"{self._position + 1}: {screen.outcome(entry)}"
        later = range(self._position + 1, len(self._entries))
        self._go_to(next((each for each in later if not self._entries[each].decision), len(self._entries)))

    def _go_to(self, position: int) -> None:
        """Past the end is the list, where the last decision can still be undone. One lone lesson needs no list."""
        if position < len(self._entries):
            self._position = position
        elif len(self._entries) > 1 or self._entries[0].item.is_shared:
            self._listing = True
        else:
            self._finished = True

    def _undo(self, entry: Entry) -> None:
        self._session.undo(entry)
        self._position, self._listing, self._message = self._entries.index(entry), False, "Undone."

    def _offer(self, entry: Entry, action: ReviewAction) -> str:
        """Show the action's diff and ask. Return the reason if it cannot be done."""
        try:
            memory = self._session.approved_memory(entry)
            places = deque(action.places(self._app, memory))
            while True:
                change = action.plan(self._app, memory, places[0])
                choices = {"y": action.name} | ({"o": f"use {places[1]}"} if len(places) > 1 else {})
                sheet = screen.offer(self._console, action, places[0], change)
                key = self._ask(sheet, choices, {"n": f"do not {action.name}"}, needs_reading=("y",))
                if key != "o":
                    break
                places.rotate(-1)
            if key == "y":
                self._session.carry_out(entry, action, change)
        except EOFError:
            raise
        except Exception as error:
            return describe(error)
        return ""

    def _supersede(self, entry: Entry, shown: Preview) -> None:
        if not shown.rivals:
            raise BeaconError("this project has no other memory to supersede")
        rivals = {str(number): memory for number, memory in enumerate(shown.rivals, 1)}
        key = self._ask(screen.rivals(self._console, shown), {}, {"q": "back"}, also=list(rivals))
        if not (other := rivals.get(key)):
            return
        choices = {"n": "approve this, retire that", "o": "keep that, retire this"}
        key = self._ask(screen.contest(self._console, shown, other), choices, {"q": "back"}, needs_reading=("n",))
        if key == "q":
            return
        if key == "n":
            self._session.approve(entry, shown, other)
        else:
            self._session.supersede(entry, other)
        self._move_on(entry)

    def _edit(self, entry: Entry) -> None:
        text = self._unsaved.get(entry) or queue.as_text(entry.lesson)
        try:
            self._unsaved[entry] = click.edit(text, extension=".md", require_save=False) or ""
        except UnicodeDecodeError:
            raise BeaconError("the editor did not save it as UTF-8; set it to, and edit again") from None
        alterations = self._session.edit(entry, self._unsaved[entry])
        del self._unsaved[entry]
        self._message = f"{'; '.join(('Edited', *alterations))}. Nothing is stored until you approve."

    def _overview(self) -> None:
        typed = ""
        while self._listing and not self._finished:
            undo = {"z": "undo last"} if self._session.decided else {}
            choices = {"↑↓ or number": "pick", "enter": "open"} | undo | {"q": "quit"}
            screen.overview(self._console, self._session, self._position, self._message, choices)
            key, self._message = _key(), ""
            typed = self._number(typed, key)
            if typed:
                self._position = int(typed) - 1
            elif key in _STEPS:
                self._position = (self._position + _STEPS[key]) % len(self._entries)
            elif key == "z" and undo:
                try:
                    self._undo(self._session.decided[-1])
                except BeaconError as error:
                    self._message = f"Not done: {error}"
            else:
                self._listing, self._finished = key != "enter", key == "q"

    def _number(self, typed: str, key: str) -> str:
        """Digits add up to an item's number for as long as there is such an item."""
        numbers = (each for each in (typed + key, key) if key.isascii() and key.isdigit())
        return next((each for each in numbers if 0 < int(each) <= len(self._entries)), "")

    def _ask(
        self,
        sheet: Sheet,
        decisions: dict[str, str],
        moves: dict[str, str],
        *,
        needs_reading: Sequence[str] = (),
        also: Sequence[str] = (),
    ) -> str:
        """Page through `sheet` until a key is pressed. Some are held back until all they approve has been shown."""
        message, self._message = self._message, ""
        pages = screen.pages(self._console, sheet, message, decisions, moves)
        page = furthest = 0
        while True:
            furthest = max(furthest, page)
            unread = any(each.must_be_read for each in pages[furthest + 1 :])
            offered = {key: label for key, label in decisions.items() if not (unread and key in needs_reading)}
            screen.show(self._console, sheet, pages, page, message, offered, moves, held_back=offered != decisions)
            turns = {"space": (page + 1) % len(pages), "down": min(page + 1, len(pages) - 1), "up": max(page - 1, 0)}
            while (key := _key()) not in (*offered, *moves, *also, *(turns if len(pages) > 1 else ())):
                pass
            if key not in turns:
                return key
            page = turns[key]


def _actions(app: App) -> dict[str, ReviewAction]:
    """Return the plugins' actions by key."""
    found: dict[str, ReviewAction] = {}
    for action in app.plugins(ReviewAction).values():
        if action.key in (*_OWN_KEYS, *found) or not (len(action.key) == 1 and action.key.islower()):
            app.warn(f"the review action {action.name} cannot have the key {action.key}; it needs a free small letter")
        else:
            found[action.key] = action
    return found


def _key() -> str:
    key = click.getchar()
    if not key:
        raise EOFError
    return _NAMES.get(key, key.lower())
