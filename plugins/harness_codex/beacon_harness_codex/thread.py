"""Whose session a rollout is, and which of its records came from another."""

import re
from collections.abc import Iterator
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from attrs import evolve

from beacon_core import Event, Record, TraceInfo, read_templates
from beacon_harness_codex import imports
from beacon_harness_codex.layout import SESSION_FOLDERS

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:|\\\\")
_TIME_ORDERED = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")


class Thread:
    def __init__(self, path: Path) -> None:
        self.id = ""
        self.moment = ""
        """The time of the record being read."""
        self.is_subagent = False
        self.is_unattended = False
        """An MCP client or Codex itself started it."""
        self.is_exec = False
        self.shell = ""
        """`Event.shell` for a command that names none."""
        self.first_ordinal = 0
        """Records below this ordinal are a subagent's copy of its parent."""
        self.in_copied_turn = False
        """The same, for versions that write no ordinals."""
        self.lost_start = False
        """A line before the first metadata could not be read."""
        self._name = path.name
        self._homes = [str(each.parent) for each in path.absolute().parents if each.name in SESSION_FOLDERS][:1]
        self._origin = self._turn = self._model = ""
        self._chain = b""
        self._has_events = False

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "templates"}

    def describe(self, meta: Record) -> Iterator[TraceInfo]:
        """Take in a `session_meta`. It repeats on resume (0.133), and a fork copies its ancestors' too."""
        named = TraceInfo(session_id=meta["id"]).session_id
        if not self.id and self.lost_start and _UUID.search(self._name):
            yield self.assume()
        self.id = self.id or named
        if not self._has_events:
            self._origin = named
        if named == self.id:
            yield TraceInfo(session_id=self.id)
            yield self._lineage(meta)
        else:
            yield TraceInfo(session_id=self.id, forked_from=named)
        if not self._has_events and _WINDOWS_PATH.match(str(meta.get("cwd"))):
            self.shell = "powershell"  # The default there, until the environment context names the shell.
        git = meta.get("git")
        git = git if isinstance(git, dict) else {}
        yield TraceInfo(
            session_id=self.id,
            harness_version=meta.get("cli_version") or "",
            started_at=meta.get("timestamp") or "",
            cwd=meta.get("cwd") or "",
            remote_url=git.get("repository_url") or "",
            branch=git.get("branch") or "",
        )

    def assume(self) -> TraceInfo:
        """Name a rollout whose metadata is lost after its file."""
        match = _UUID.search(self._name)
        self.id = self._origin = match[0] if match else self._name.partition(".jsonl")[0]
        return TraceInfo(session_id=self.id)

    def context(self, context: Record) -> Iterator[TraceInfo]:
        if not self._model:
            info = TraceInfo(session_id=self.id, model=context.get("model") or "", cwd=context.get("cwd") or "")
            self._model = info.model
            yield info

    @cached_property
    def templates(self) -> dict[str, str]:
        """The custom prompts, which older versions stored expanded."""
        found = read_templates(Path(each, "prompts") for each in self._homes)
        return {f"prompts:{name}": template for name, template in found.items()}

    @property
    def imported(self) -> bool:
        return self._turn.startswith(imports.TURN_PREFIX)

    def enter_turn(self, turn: object) -> None:
        if not isinstance(turn, str) or turn == self._turn:
            return
        self._turn = turn
        self._extend(turn)
        if self.is_subagent and self._origin != self.id:
            # Thread and turn ids are UUIDv7 (0.116), whose first 13 characters are the time.
            ordered = _TIME_ORDERED.match(turn) and _TIME_ORDERED.match(self.id)
            self.in_copied_turn = bool(ordered) and turn[:13] < self.id[:13]

    def stamp(self, event: Event, call_id: str = "") -> Event:
        """Give an event its key, its time and its call, in one copy: copying is a large part of reading."""
        key = self._key(event, call_id)
        return evolve(event, key=key, call_id=call_id, timestamp=event.timestamp or self.moment, imported=self.imported)

    def _key(self, event: Event, call_id: str) -> str:
        """The first ancestor's id, and a digest of this event and all before it.

        Nothing marks where a fork's copy ends, but from the first difference on its keys are its own.
        Times are left out because a copy gets new ones, and types because a prompt becomes a task.
        """
        self._has_events = True
        self._extend(f"{event.text}\0{call_id}\0{event.command}\0{event.path}")
        return f"{self._origin}:{self._chain.hex()}"

    def _extend(self, text: str) -> None:
        self._chain = blake2b(self._chain + text.encode(errors="replace"), digest_size=12).digest()

    def _lineage(self, meta: Record) -> TraceInfo:
        source = meta.get("source")
        role = source.get("subagent") if isinstance(source, dict) else None
        spawn = role.get("thread_spawn") or {} if isinstance(role, dict) else {}
        parent = meta.get("parent_thread_id") or spawn.get("parent_thread_id") or ""
        self.is_subagent = bool(role or parent) or meta.get("thread_source") == "subagent"
        self.is_unattended = source == "mcp" or (isinstance(source, dict) and "internal" in source)
        self.is_exec = source == "exec"
        self.first_ordinal = int(meta.get("subagent_history_start_ordinal") or 0)
        # A subagent has `forked_from_id` too (0.177), but shares no event once its copy is skipped.
        forked_from = "" if self.first_ordinal else meta.get("forked_from_id") or ""
        # After a revert the thread goes on in a second rollout, named `<thread>_<rollout>` (0.153).
        base = meta.get("history_base")
        continues = len(_UUID.findall(self._name)) > 1 or (isinstance(base, dict) and base.get("thread_id") == self.id)
        return TraceInfo(session_id=self.id, parent_id=parent, forked_from=forked_from, continues=continues)
