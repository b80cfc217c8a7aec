"""The bars of the before-and-after chart."""

from dataclasses import dataclass

from beacon_core import timestamp
from beacon_dashboard.query import Json

MOST_BARS = 20
"""On each side of the approval."""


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
