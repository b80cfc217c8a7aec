"""The bars of the charts: a lesson before and after its approval, and a pattern over time."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from beacon_core import timestamp
from beacon_dashboard.query import Json

MOST_BARS = 20
"""On each side of the approval."""
SPANS = 24
_LEAST_TOP = 4
"""So that one session does not fill the height."""


@dataclass(frozen=True)
class Bar:
    hit: int
    sessions: int
    first: str
    last: str


@dataclass(frozen=True)
class Chart:
    before: list[Bar]
    after: list[Bar]
    per_bar: int


def chart(sessions: list[Json], approved_at: str) -> Chart:
    """Sessions in the order they started, the same number to a bar, so that a quiet week leaves no gap."""
    ordered, approved = sorted(sessions, key=lambda each: each["started_at"]), timestamp(approved_at)
    before = [each for each in ordered if each["started_at"] <= approved]
    after = ordered[len(before) :]
    size = max(-(-max(len(before), len(after)) // MOST_BARS), 1)
    return Chart(_bars(before, size), _bars(after, size), size)


def _bars(sessions: list[Json], size: int) -> list[Bar]:
    groups = (sessions[start : start + size] for start in range(0, len(sessions), size))
    return [
        Bar(sum(each["hit"] for each in group), len(group), group[0]["started_at"], group[-1]["started_at"])
        for group in groups
    ]


@dataclass(frozen=True)
class Span:
    first: str
    before: int
    """Sessions that showed the pattern before any lesson about it was approved."""
    after: int


@dataclass(frozen=True)
class Spread:
    spans: list[Span]
    top: int
    approval: float | None
    """How far along it came, from 0 to 1."""


def spread(pattern: Json) -> Spread | None:
    """Over the project's whole history, so that patterns can be compared. None if its sessions have no times."""
    if not (starts := [datetime.fromisoformat(each) for each in pattern["starts"] if each]):
        return None
    first, last = map(datetime.fromisoformat, pattern["period"])
    approved_at = timestamp(pattern.get("impact", {}).get("approved_at", ""))
    approved = datetime.fromisoformat(approved_at) if approved_at else None

    def along(moment: datetime) -> float:
        return min(max((moment - first) / (last - first), 0), 1) if last > first else 1

    counts = Counter((min(int(along(each) * SPANS), SPANS - 1), bool(approved and each > approved)) for each in starts)
    spans = [
        Span((first + (last - first) * place / SPANS).isoformat(), counts[place, False], counts[place, True])
        for place in range(SPANS)
    ]
    top = max(_LEAST_TOP, *(each.before + each.after for each in spans))
    return Spread(spans, top, along(approved) if approved else None)
