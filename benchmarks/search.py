"""How often a pasted error line puts first a session that has it.

usage: python benchmarks/search.py [--seed N] [--lines N] [--missed] THROWAWAY_HOME...

Each HOME holds one history, and is synced. The lines are drawn from all of them together: the distinct lines, of three
words or more, that Beacon takes for the error of a failed event. A session has a line if an event's output or text
holds it exactly. Each line is also searched for with other numbers, as when the error recurs; then any numbers will do.
"""

import argparse
import random
import re
import sys
from collections import Counter
from pathlib import Path

from beacon_core.environment import Environment
from beacon_core.learning.runs import true_status
from beacon_core.learning.symptoms import symptom
from beacon_core.memory.beacon import Beacon
from beacon_core.traces import search
from beacon_core.traces.index import Selection

_NUMBER = re.compile(r"\b\d+\b")


def error_lines(index):
    events = (event for trace_id in index.ids(Selection()) for event in index.events(trace_id))
    lines = {symptom(event.output).line: event.output for event in events if true_status(event) == "failed"}
    return sorted(line for line, output in lines.items() if len(line.split()) >= 3 and line in output)


def first_result(index, query, line):
    """Return whether the first session has `line`, and whether the first event shown of it does."""
    for trace_id in list(search.best_traces(index, query, Selection()).scores)[:1]:
        has = re.compile(re.escape(line) if query == line else r"\d+".join(map(re.escape, _NUMBER.split(line)))).search
        holders = {each.number for each in index.events(trace_id) if has(each.output) or has(each.text)}
        shown = search.best_events(index, query, [trace_id], 1)[trace_id]
        return bool(holders), any(hit.event.number in holders for hit in shown)
    return False, False


def queries(line):
    yield "as printed", line
    if (renumbered := _NUMBER.sub(lambda number: str(int(number[0]) + 7), line)) != line:
        yield "renumbered", renumbered


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("homes", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lines", type=int, default=100)
    parser.add_argument("--missed", action="store_true", help="print each line that was missed")
    arguments = parser.parse_args()
    beacons = [Beacon(Environment(home=home), lambda text: print(text, file=sys.stderr)) for home in arguments.homes]
    pool = []
    for home, beacon in zip(arguments.homes, beacons, strict=True):
        beacon.sync()
        with beacon.index() as index:
            pool += [(beacon, line) for line in error_lines(index)]
            read = sum(path.stat().st_size for path in home.rglob("*.jsonl"))
            print(f"{home.name}: the index is {index.size() / read:.1%} of {read / 1e6:.0f} MB")
    drawn = random.Random(arguments.seed).sample(pool, min(arguments.lines, len(pool)))
    tally = Counter()
    for beacon, line in drawn:
        for name, query in queries(line):
            with beacon.index() as index:
                session, event = first_result(index, query, line)
            tally.update({(name, "asked"): 1, (name, "session"): session, (name, "event"): event})
            if arguments.missed and not event:
                print(f"missed the {'event' if session else 'session'}, {name}: {query}")
    print(f"{len(drawn)} of {len(pool):,} distinct error lines, seed {arguments.seed}")
    for name in ("as printed", "renumbered"):
        asked, session, event = (tally[name, each] for each in ("asked", "session", "event"))
        print(f"{name}: a session with the line is first for {session} of {asked}, and its event for {event}")


if __name__ == "__main__":
    main()
