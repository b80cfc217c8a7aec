"""What a trace's events add up to: its title, times and counts."""

from collections.abc import Mapping

from beacon_core.model.times import timestamp
from beacon_core.model.trace import Trace, TraceInfo, trace_id
from beacon_core.text.cleaning import ELLIPSIS, one_line
from beacon_core.text.redaction import MARKER
from beacon_core.traces import chunks
from beacon_core.traces.chunks import Row

MESSAGES = frozenset(("user_message", "agent_message"))


def summarise(info: TraceInfo, blobs: list[bytes]) -> Trace:
    """The summary of events that are already packed."""
    summary = Summary()
    for row in chunks.rows(blobs):
        summary.add(row)
        for text in (row[name] for name in chunks.FREE_TEXT if name in row):
            summary.redacted = summary.redacted or MARKER in text
            summary.truncated = summary.truncated or ELLIPSIS in text
    return summary.trace(info, blobs)


def _headline(first: Mapping[str, str], fallback: str) -> tuple[str, str]:
    """A trace's title and preview: the first prompt, else its task, `fallback` or first other event."""
    text = first.get("user_message") or first.get("task") or fallback or next(filter(None, first.values()), "")
    return one_line(text, 80), one_line(text, 160)


class Summary:
    def __init__(self) -> None:
        self.count = 0
        self.redacted = self.truncated = False
        self.openings: dict[str, str] = {}
        """What the first event of each type was about."""
        self._first = self._last = ""
        self._messages = 0

    def add(self, row: Row) -> None:
        if moment := row.get("timestamp"):
            self._first, self._last = min(self._first or moment, moment), max(self._last, moment)
        if row["type"] not in self.openings:
            self.openings[row["type"]] = row.get("text") or row.get("command") or row.get("path", "")
        self._messages += row["type"] in MESSAGES
        self.count += 1

    def trace(self, info: TraceInfo, blobs: list[bytes]) -> Trace:
        title, preview = _headline(self.openings, info.title)
        started = self._first or timestamp(info.started_at)
        return Trace(
            id=trace_id(info.harness, info.session_id),
            info=info,
            title=title,
            preview=preview,
            started_at=started,
            ended_at=self._last or started,
            event_count=self.count,
            message_count=self._messages,
            redacted=self.redacted,
            truncated=self.truncated,
            digest=chunks.digest(blobs),
        )
