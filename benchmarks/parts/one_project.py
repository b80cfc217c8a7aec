"""Commands in the repository that has a tenth of the 1,000 sessions."""

from functools import partial

from measure import cold, floor, medians, timed
from stage import BEACON
from table import within
from workplace import Workplace

_COMMANDS = {"status": ("status",), "digest": ("memory", "digest"), "patterns": ("memory", "patterns")}


def run(place: Workplace) -> None:
    home, summary = place.history()
    counts = summary["by_folder"]
    folder = min(counts, key=lambda each: abs(counts[each] - summary["sessions"] / 10))
    commands = {name: (*BEACON, *words, "--project", folder) for name, words in _COMMANDS.items()}

    base, *firsts = medians(5, partial(floor, home), *(partial(cold, home, *each) for each in commands.values()))
    for name, first in zip(commands, firsts, strict=True):
        within(f"First `{name}`, in {counts[folder]} of them, nothing indexed", first.seconds, "floor", base.seconds, 2)

    def first_digest():
        cold(home)
        return timed(home, *commands["digest"])

    base, first = medians(3, partial(floor, home), first_digest)
    within("First part of that `digest`, all indexed", first.seconds, "floor", base.seconds, 1)
