"""A cold index of 1,000 sessions, and `suggest` after it."""

import shutil

from measure import cold_then_suggest, floor, megabytes, middle, timed
from stage import BEACON
from table import row, within
from workplace import Workplace


def run(place: Workplace) -> None:
    home, summary = place.history()
    rounds = [(floor(home), *cold_then_suggest(home)) for _ in range(3)]
    base, index, first, later = map(middle, zip(*rounds, strict=True))
    together = middle([index.seconds + first.seconds for _, index, first, _ in rounds])
    shutil.rmtree(home / ".agentsview", ignore_errors=True)
    peer = place.peer_sync(home)

    within(f"Cold index, {summary['sessions']:,} sessions", index.seconds, "floor", base.seconds, 6)
    row("Cold index", index.seconds, "agentsview", peer.seconds, "faster", index.seconds < peer.seconds)
    within("That and `suggest --all-projects`", together, "floor", base.seconds, 6)
    within("`suggest --all-projects` again", later.seconds, "floor", base.seconds, 1)

    peak = max(each.megabytes for each in (index, first, later))
    row("Largest process", peak, "agentsview", peer.megabytes, "150 MB", peak <= 150, "MB")
    size, limit = megabytes(home / ".beacon"), summary["bytes"] / 1e7
    row("Index size", size, "agentsview", megabytes(home / ".agentsview"), f"{limit:.0f} MB", size < limit, "MB")
    planted, search = summary["planted"], (*BEACON, "endpoint", "traces", "search")
    found = sum(each["session"] in timed(home, *search, each["term"]).output for each in planted)
    row("Planted terms found", found, "planted", len(planted), "all", found == len(planted), "")
