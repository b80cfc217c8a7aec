"""Replaying a chat's `.jsonl` file: one line with the whole chat, then a line for each change to it."""

from collections.abc import Callable, Iterable
from typing import Any

from beacon_core import Item, Record, Skipped


class ChangeLog:
    def __init__(self) -> None:
        self.chat: Record = {}
        self.removed: dict[str, Record] = {}
        """By id, the requests that a change dropped, as restoring a checkpoint or editing a prompt does."""

    def apply(self, change: Record) -> Iterable[Item]:
        kind = change["kind"]
        if kind == 0:
            self.chat = dict(change["v"])
        elif kind not in _CHANGES:
            return [Skipped(reason="a change is of an unknown kind; upgrade beacon-harness-vscode")]
        elif kind == 2 and _adds_messages_elsewhere(change):
            return [Skipped(reason="a change adds messages to an unknown list; upgrade beacon-harness-vscode")]
        elif keys := change["k"]:
            before = list(self.chat.get("requests", ())) if keys == ["requests"] else []
            self._fill_gap(keys)
            parent = self.chat
            for key in keys[:-1]:
                parent = parent[key]
            _CHANGES[kind](parent, keys[-1], change)
            self._note_removed(before)
        return ()

    def _fill_gap(self, keys: list[Any]) -> None:
        """Changes name a request by its position, so one whose line was damaged must still take up its place."""
        if keys[:2] == ["requests", len(self.chat.get("requests", ()))]:
            self.chat["requests"].append({"message": ""})

    def _note_removed(self, before: list[Record]) -> None:
        if before:
            # Deleting one request writes those after it again.
            standing = {each.get("requestId", "") for each in self.chat.get("requests", ())}
            self.removed |= {each.get("requestId", ""): each for each in before}
            self.removed = {name: each for name, each in self.removed.items() if name not in standing}


def _adds_messages_elsewhere(change: Record) -> bool:
    """Were `requests` renamed, the chat would otherwise replay cleanly and look empty."""
    if change["k"][0] in ("requests", "pendingRequests"):
        return False
    return any(isinstance(each, dict) and "response" in each for each in change.get("v") or ())


def _set(parent: Any, key: str | int, change: Record) -> None:
    parent[key] = change.get("v")


def _push(parent: Any, key: str | int, change: Record) -> None:
    """`i`, if it is there, is how many of the earlier entries stay."""
    parent[key] = (parent.get(key) or [])[: change.get("i")] + (change.get("v") or [])


def _delete(parent: Any, key: str | int, change: Record) -> None:
    parent.pop(key, None)


_CHANGES: dict[int, Callable[[Any, str | int, Record], None]] = {1: _set, 2: _push, 3: _delete}
