"""The rows that `make bench` prints."""

from measure import medians

HEADING = "| Work | Beacon | Beside | Ratio | Target | Met |\n|---|--:|---|--:|---|---|"
_DECIMALS = {"s": 2, "%": 2, "ms": 1}


def row(work: str, ours: float, peer: str, theirs: float, target: str, met: bool, unit: str = "s") -> None:
    figures = [f"{each:,.{_DECIMALS.get(unit, 0)}f} {unit}".strip() for each in (ours, theirs)]
    cells = (work, figures[0], f"{peer}: {figures[1]}", f"{ours / theirs:.2f}", target, "yes" if met else "**no**")
    print(f"| {' | '.join(cells)} |", flush=True)


def within(work: str, ours: float, peer: str, theirs: float, times: float) -> None:
    row(work, ours, peer, theirs, f"{times:g} ×", ours <= times * theirs)


def race(work: str, measure, peer: str, measure_peer, times: float = 1, runs: int = 11) -> None:
    ours, theirs = medians(runs, measure, measure_peer)
    within(work, ours.seconds, peer, theirs.seconds, times)


def linear(work: str, ours: float, smaller: int, its_seconds: float) -> None:
    """Beside a run of a tenth of the size."""
    row(work, ours, f"10 × the time for {smaller:,}", 10 * its_seconds, "linear, within 20%", ours <= 12 * its_seconds)
