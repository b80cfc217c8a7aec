"""Which messages a CLI chat has had, in order. Its latest root lists only those that the model still sees."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from attrs import Factory, define, frozen

from beacon_core import Record, content_text, parse_json
from beacon_harness_cursor import wire
from beacon_harness_cursor.messages import is_summary
from beacon_harness_cursor.prompts import Prompt, parse_prompt

DAMAGE = (ValueError, LookupError, TypeError, AttributeError)


@frozen(kw_only=True)
class Outline:
    """What a blob is to the order of a chat. A missing or damaged one has no role."""

    role: str = ""
    is_summary: bool = False
    prompt: Prompt = Prompt(words="")

    @property
    def starts_turn(self) -> bool:
        return bool(self.prompt.words)


class Blobs:
    """A store's table of blobs, each named by its hash."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._outlines: dict[str, Outline] = {}

    def data(self, name: str) -> Any:
        """Raises `LookupError` if it is missing."""
        return self._column("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", name)[0]

    def message(self, name: str) -> Record:
        message: Record = parse_json(self.data(name))
        return message

    def outline(self, name: str) -> Outline:
        if name not in self._outlines:
            try:
                self._outlines[name] = _outline(self.message(name))
            except DAMAGE:
                self._outlines[name] = Outline()
        return self._outlines[name]

    def json_names(self) -> list[str]:
        """Every blob that may be a message, oldest first."""
        return self._column("SELECT id FROM blobs WHERE substr(CAST(data AS BLOB), 1, 1) = x'7b' ORDER BY rowid")

    def longest_list_with(self, name: str) -> list[str]:
        """The messages of the largest root or archive that lists this one."""
        query = "SELECT id FROM blobs WHERE instr(CAST(data AS BLOB), ?) ORDER BY length(data) DESC LIMIT 1"
        with suppress(*DAMAGE):
            # Field 1, 32 bytes long.
            (root,) = self._column(query, b"\x0a\x20" + bytes.fromhex(name))
            return wire.Message(self.data(root)).ids(wire.ROOT_MESSAGES)
        return []

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._connection.execute(query, parameters).fetchall()]


@define(kw_only=True)
class History:
    messages: list[str] = Factory(list)
    """A message that was written twice, word for word, has one name and is listed twice."""
    lost_archives: int = 0
    whole: bool = True
    """False if a summary replaced messages that no archive gives back."""


def history(blobs: Blobs, root: wire.Message) -> History:
    """Summarising moves messages from the root into an archive, so the archives come first."""
    found = History()
    previous = wire.Message(b"")
    archives = dict.fromkeys(root.ids(wire.ROOT_ARCHIVES) or root.ids(wire.ROOT_ONLY_ARCHIVE))
    for name in archives:
        try:
            archive = wire.Message(blobs.data(name))
            found.messages += _added(blobs, found.messages, archive.ids(wire.ARCHIVE_MESSAGES), previous)
            previous = archive
        except DAMAGE:
            found.lost_archives += 1
    found.messages += _added(blobs, found.messages, root.ids(wire.ROOT_MESSAGES), previous)
    summaries = sum(blobs.outline(name).is_summary for name in found.messages)
    found.whole = not found.lost_archives and summaries <= len(archives)
    return found


def with_rewound(blobs: Blobs, kept: History) -> Iterator[tuple[str, bool]]:
    """Each message and whether it was rewound. A rewound turn stands where it was before it was taken back."""
    waiting = _rewound_turns(blobs, kept.messages) if kept.whole else {}
    due = waiting.pop(-1, [])
    for position, name in enumerate(kept.messages):
        if blobs.outline(name).starts_turn or blobs.outline(name).is_summary:
            yield from ((each, True) for each in due)
            due = []
        yield name, False
        due += waiting.pop(position, [])
    yield from ((each, True) for each in due)


def simulated_prompts(blobs: Blobs, root: wire.Message) -> dict[str, int]:
    """The words that Cursor sent as the user, and why. Only the root's turns have that mark, not its messages."""
    reasons, typed = {}, set()
    for name in root.ids(wire.ROOT_TURNS):
        # A turn may be the person's own shell command. One that cannot be read costs only its mark.
        with suppress(*DAMAGE):
            turn = wire.Message(wire.Message(blobs.data(name)).data(wire.TURN_OF_AGENT))
            prompt = wire.Message(blobs.data(turn.ids(wire.TURN_PROMPT)[0]))
            text = prompt.data(wire.PROMPT_TEXT) or blobs.data(prompt.ids(wire.PROMPT_TEXT_BLOB)[0])
            words = parse_prompt(text.decode(errors="replace")).words
            if prompt.number(wire.PROMPT_SIMULATED):
                reasons[words] = prompt.number(wire.PROMPT_REASON)
            else:
                typed.add(words)
    return {words: reason for words, reason in reasons.items() if words not in typed}


def _outline(message: Record) -> Outline:
    if is_summary(message):
        return Outline(role=message["role"], is_summary=True)
    if message["role"] == "user":
        return Outline(role="user", prompt=parse_prompt(content_text(message["content"])))
    return Outline(role=message["role"])


def _added(blobs: Blobs, earlier: list[str], listed: list[str], archive: wire.Message) -> list[str]:
    """What `listed`, the messages after a summary, adds to the `earlier` ones, which end with `archive`'s.

    The last messages before a summary, its window tail, are carried over and listed after it. Here they go back
    before it, once, so that they keep their event numbers.
    """
    if not earlier:
        return listed
    seen = set(earlier)
    at = next((index for index, name in enumerate(listed) if blobs.outline(name).is_summary and name not in seen), None)
    if at is None:
        before, summary, after = [], archive.ids(wire.ARCHIVE_SUMMARY), listed
    else:
        before, summary, after = listed[:at], [listed[at]], listed[at + 1 :]
    carried = max(archive.number(wire.ARCHIVE_WINDOW_TAIL), _overlap(earlier, after))
    return [name for name in before + after[:carried] if name not in seen] + summary + after[carried:]


def _overlap(earlier: list[str], later: list[str]) -> int:
    """How many messages at the start of `later` repeat the end of `earlier`."""
    starts = (index for index, name in enumerate(earlier) if later and name == later[0])
    return next((len(earlier) - start for start in starts if earlier[start:] == later[: len(earlier) - start]), 0)


def _rewound_turns(blobs: Blobs, kept: list[str]) -> dict[int, list[str]]:
    """The messages of turns that only stale roots list, by the position of the last kept message before them.

    A stale root may also differ because Cursor rewrote a message, so prompts are compared by words and time.
    """
    positions = {name: position for position, name in reversed(list(enumerate(kept)))}
    known = {_identity(blobs, name) for name in positions}
    turns: dict[int, list[str]] = defaultdict(list)
    listed: list[str] = []
    for name in blobs.json_names():
        if not blobs.outline(name).starts_turn or _identity(blobs, name) in known:
            continue
        if name not in listed and name not in (listed := blobs.longest_list_with(name)):
            continue
        known.add(_identity(blobs, name))
        start = listed.index(name)
        after = max((positions[each] for each in listed[:start] if each in positions), default=-1)
        turns[after] += _turn(blobs, listed[start:])
    return turns


def _identity(blobs: Blobs, name: str) -> tuple[str, str]:
    prompt = blobs.outline(name).prompt
    return prompt.words, prompt.time


def _turn(blobs: Blobs, names: list[str]) -> list[str]:
    """The first of `names`, a prompt, and what follows it until the next."""
    ends = (index for index, name in enumerate(names) if index and blobs.outline(name).starts_turn)
    return names[: next(ends, len(names))]
