"""Building one trace: what is kept of each event, redacted, bounded and packed."""

import ntpath
import posixpath
from array import array
from collections.abc import Container, Iterable
from copy import copy
from functools import lru_cache
from typing import Any

from attrs import asdict, evolve, field, frozen

from beacon_core.model.event import MEMORY_ID, Event, Result, Rewind
from beacon_core.model.times import timestamp
from beacon_core.model.trace import Trace, TraceInfo
from beacon_core.text.cleaning import ELLIPSIS, GAP, cut, cut_middle, plain
from beacon_core.text.hashing import stable_hash
from beacon_core.text.redaction import MARKER, Redaction, without_copies
from beacon_core.text.shell import only_looks
from beacon_core.traces import chunks
from beacon_core.traces.assemble.summary import Summary, summarise
from beacon_core.traces.chunks import Row

# Bytes kept, from the start and the end.
FAILED_OUTPUT = 32 << 10
OTHER_OUTPUT = 2 << 10
PROMPT = 16 << 10
RECALLED = 12 << 10
REPLY = 8 << 10
COMMAND = 4 << 10
DETAIL = 1 << 10

_TEXT_LIMITS = {"user_message": PROMPT, "task": PROMPT, "agent_message": REPLY}
_CALLS = frozenset(("command", "file", "tool_call", "mcp"))
_PLACE = frozenset(("cwd", "root", "remote_url", "branch"))
_IDS = frozenset(("parent_id", "forked_from", "imported_from"))
_CONTENT = ("text", "command", "diff", "arguments", "output")


@frozen(kw_only=True)
class Assembled:
    trace: Trace
    blobs: list[bytes]
    keys: list[int]
    """Hashes of the events' keys, by which copies in other traces are recognised."""
    place: TraceInfo
    """Its folder, remote and branch unredacted, to find its project by. Never stored."""
    has_imports: bool = False
    """Some of its events came from another harness's session."""
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    """Those whose copies it hides, which an earlier reading may have kept. Never stored."""

    def with_events(self, info: TraceInfo, blobs: list[bytes]) -> "Assembled":
        if (info, blobs) == (self.trace.info, self.blobs):
            return self
        return evolve(self, trace=summarise(info, blobs), blobs=blobs)


class Settings:
    """What all traces of one reading share."""

    def __init__(self, harness: str, redact: Redaction, copies: Container[int] = ()) -> None:
        self.harness = harness
        self.redact = redact
        self.redact_name = lru_cache(1024)(redact)
        self.copies = copies
        """The key hashes of the events to leave out."""


class Builder:
    """One trace. Older events are packed as they age, and unpacked again if a late result needs one."""

    def __init__(self, settings: Settings) -> None:
        self.info: TraceInfo | None = None
        self.summary = Summary()
        self.secrets: set[str] = set()
        self._settings = settings
        self._blobs: list[bytes] = []
        self._searched = 0
        """How many of the first blobs are known to hold no copy of a secret."""
        self._all_rewound: set[int] = set()
        """Blobs that a further rewind would not change. Many rewinds may cover the same events."""
        self._rows: list[Row] = []
        self._calls: dict[int, tuple[int, ...]] = {}
        self._keys: list[int] = []
        self._positions = array("I")
        """For each event offered, how many had been kept before it: copies and empty ones are not."""
        self._place: dict[str, Any] = {}
        self._left_out_copies = self._has_imports = False

    @property
    def is_copy(self) -> bool:
        return self._left_out_copies or bool(self.info and self.info.forked_from)

    @property
    def lost_its_messages(self) -> bool:
        return bool(self.info and self.info.holds_messages) and not (self.summary.count or self.is_copy)

    def describe(self, info: TraceInfo) -> None:
        known = self.info or TraceInfo(
            session_id=cut(plain(info.session_id), 200), harness=plain(info.harness or self._settings.harness)
        )
        self.info = known
        facts = {name: value for name, value in asdict(info).items() if value and not getattr(known, name)}
        self._place |= {name: value for name, value in facts.items() if name in _PLACE}
        for name, value in facts.items():
            if isinstance(value, str):
                # Ids link traces, so they are left as they are even if they look like tokens.
                facts[name] = cut(plain(value), 200) if name in _IDS else cut(self._settings.redact_name(value), DETAIL)
        if facts:
            self.info = evolve(known, **facts)

    def add(self, event: Event) -> None:
        self._positions.append(self.summary.count)
        key = stable_hash(f"{self._settings.harness}\0{event.key}") if event.key else None
        if key is not None and key in self._settings.copies:
            self._left_out_copies = True
            return
        row = self._row(event)
        if not row:
            return
        if key is not None:
            self._keys.append(key)
        if moment := timestamp(event.timestamp):
            row["timestamp"] = moment
        if event.call_id:
            # Some harnesses reuse ids: only neighbours, such as the files of one patch, share a result.
            call, count = stable_hash(event.call_id), self.summary.count
            earlier = self._calls.get(call, ())
            shared = earlier and earlier[-1] == count - 1 and event.type == "file"
            self._calls[call] = (*earlier, count) if shared else (count,)
        self.summary.add(row)
        self._rows.append(row)
        if len(self._rows) == 2 * chunks.SIZE:
            self._pack()

    def finish(self, result: Result) -> None:
        for index in self._calls.get(stable_hash(result.call_id), ()):
            position, offset = divmod(index, chunks.SIZE)
            if position < len(self._blobs):
                rows = chunks.unpack(self._blobs[position])
                self._set_outcome(rows[offset], result)
                self._blobs[position] = chunks.pack(rows)
            else:
                self._set_outcome(self._rows[index - len(self._blobs) * chunks.SIZE], result)

    def rewind(self, rewind: Rewind) -> None:
        offered = range(len(self._positions))[rewind.start : rewind.stop]
        start, stop = (
            self._positions[each] if each < len(self._positions) else self.summary.count
            for each in (offered.start, offered.stop)
        )
        for position in range(start // chunks.SIZE, min(stop // chunks.SIZE + 1, len(self._blobs))):
            if position in self._all_rewound:
                continue
            rows = chunks.unpack(self._blobs[position])
            _mark_rewound(rows, position * chunks.SIZE, start, stop)
            self._blobs[position] = chunks.pack(rows)
            if all("rewound" in row for row in rows):
                self._all_rewound.add(position)
        _mark_rewound(self._rows, len(self._blobs) * chunks.SIZE, start, stop)

    def build(self) -> Assembled:
        self._close()
        assert self.info is not None
        place: dict[str, Any] = {name: plain(value)[:4096] for name, value in self._place.items()}
        return Assembled(
            trace=self.summary.trace(self.info, self._blobs),
            blobs=self._blobs,
            keys=self._keys,
            place=evolve(self.info, **place),
            has_imports=self._has_imports,
            secrets=frozenset(self.secrets),
        )

    def snapshot(self) -> "Builder":
        """Return a closed copy, without the keys, which the index has by the time that it is read on."""
        other = copy(self)
        other.summary, other._blobs, other._rows, other._keys = copy(self.summary), [*self._blobs], [*self._rows], []
        other._close()
        return other

    def __getstate__(self) -> dict[str, Any]:
        # Pickle makes an array with a function, and a bookmark may name only classes.
        return vars(self) | {"_positions": self._positions.tolist()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _positions=array("I", state["_positions"]))
        if not self._rows and self.summary.count % chunks.SIZE:
            self._blobs, self._rows = self._blobs[:-1], chunks.unpack(self._blobs[-1])

    def _close(self) -> None:
        """Pack every event, and hide each secret where it stood before anything marked it as one."""
        while self._rows:
            self._pack()
        if not self.secrets:
            return
        self._blobs[self._searched :] = [hide_copies(each, self.secrets) for each in self._blobs[self._searched :]]
        self._searched = self.summary.count // chunks.SIZE
        self.info = self.info and evolve(self.info, title=without_copies(self.info.title, self.secrets))
        summary = self.summary
        summary.openings = {kind: without_copies(text, self.secrets) for kind, text in summary.openings.items()}
        summary.redacted = True

    def _pack(self) -> None:
        self._blobs.append(chunks.pack(self._rows[: chunks.SIZE]))
        del self._rows[: chunks.SIZE]

    def _row(self, event: Event) -> Row | None:
        row: Row = {"type": event.type}
        if event.rewound:
            row["rewound"] = True
        if event.imported:
            row["imported"] = self._has_imports = True
        if event.type not in _CALLS:
            if text := self._keep(event.text, _TEXT_LIMITS.get(event.type, DETAIL)).strip():
                row["text"] = text
            return row if text or event.type == "interruption" else None
        if event.command:
            row["command"] = self._keep(event.command, COMMAND)
        if event.shell:
            row["shell"] = cut(plain(event.shell), 20)
        if event.by_user:
            row["by_user"] = True
        if event.escalated:
            row["escalated"] = True
        if event.operation != "modify":
            row["operation"] = event.operation
        if event.diff:
            row["diff"] = self._keep(event.diff, DETAIL)
        if event.arguments:
            row["arguments"] = self._keep(event.arguments, DETAIL)
        if event.tool:
            row["tool"] = cut(self._settings.redact_name(event.tool), DETAIL)
        if event.server:
            row["server"] = cut(self._settings.redact_name(event.server), DETAIL)
        base = self.info.cwd if self.info else ""
        if event.cwd:
            row["cwd"] = base = _absolute(cut(self._settings.redact_name(event.cwd), DETAIL), base)
        if event.path:
            row["path"] = _absolute(cut(self._settings.redact_name(event.path), DETAIL), base)
        self._set_outcome(row, event)
        return row

    def _set_outcome(self, row: Row, outcome: Event | Result) -> None:
        for name, value, default in (
            ("status", outcome.status, "unknown"),
            ("exit_code", outcome.exit_code, None),
        ):
            if value == default:
                row.pop(name, None)
            else:
                row[name] = value
        failed = outcome.status == "failed"
        # Kept nearly whole, so that `impact` can see which lessons an agent was given.
        if not failed and "memory" in (row.get("tool") or row.get("command", "")) and MEMORY_ID.search(outcome.output):
            row["output"] = self._keep(outcome.output, RECALLED)
        elif outcome.status == "ok" and len(outcome.output) > OTHER_OUTPUT and _is_read(row):
            row["output"], self.summary.truncated = ELLIPSIS, True
        # What a successful read, search or edit printed is the repository's content, not the session's.
        elif outcome.output and (failed or outcome.status == "denied" or row["type"] in ("command", "mcp")):
            limit = FAILED_OUTPUT if failed and row["type"] == "command" else OTHER_OUTPUT
            row["output"] = self._keep(outcome.output, limit)

    def _keep(self, text: str, limit: int) -> str:
        text = cut_middle(self._settings.redact(text, self.secrets), limit)
        self.summary.redacted = self.summary.redacted or MARKER in text
        self.summary.truncated = self.summary.truncated or GAP in text
        return text


def hide_copies(blob: bytes, secrets: Iterable[str]) -> bytes:
    """Return a chunk of events with each of `secrets` hidden."""
    packed = chunks.decompress(blob)
    if not (present := [each for each in secrets if chunks.spelling(each) in packed]):
        return blob
    rows = chunks.unpack(blob)
    return chunks.pack([row | {k: without_copies(row[k], present) for k in _CONTENT if k in row} for row in rows])


def _mark_rewound(rows: list[Row], first: int, start: int, stop: int) -> None:
    """`rows` begin at the trace's event number `first`, counted from 0."""
    for row in rows[max(start - first, 0) : max(stop - first, 0)]:
        row["rewound"] = True


def _is_read(row: Row) -> bool:
    """Whether it is a command that only reads, such as `cat` or `grep`, whose long output is not kept."""
    return row["type"] == "command" and only_looks(row.get("command", ""), row.get("shell", ""))


def _absolute(path: str, base: str) -> str:
    """Join by the rules of the machine that wrote the trace, which need not be this one."""
    if not base or path.startswith(("/", "~", "\\")) or path[1:2] == ":":
        return path
    rules = ntpath if base[1:2] == ":" or base.startswith("\\\\") else posixpath
    return str(rules.normpath(rules.join(base, path)))
