"""Sync, search and recall on an indexed history, beside agentsview."""

import json
from functools import partial

from measure import SYNC, Timed, timed
from stage import BEACON
from table import race
from workplace import QUERIES, Workplace, add_memories


def run(place: Workplace) -> None:
    home, summary = place.history()
    planted = next(each for each in summary["planted"] if each["harness"] == "claude")
    sync, peer_sync = partial(timed, home, *SYNC), partial(place.peer_sync, home)

    def after_append() -> Timed:
        record = {"type": "user", "sessionId": planted["session"], "message": {"content": "more"}}
        with (home / planted["file"]).open("a") as stream:
            print(json.dumps(record), file=stream)
        return sync()

    sync()
    peer_sync()
    race("Sync, no change", sync, "agentsview", peer_sync)
    # They take turns, so each append is new to both.
    race("Sync, one append", after_append, "agentsview", peer_sync, 0.8)

    project = add_memories(home, number := place.sized(1000))
    search = partial(timed, home, *BEACON, "endpoint", "traces", "search", planted["term"])
    recall = partial(timed, home, *BEACON, "memory", "recall", QUERIES[0], "--project", project)
    everything = ("--json", "--include-one-shot", "--include-automated")
    peer_search = partial(timed, home, place.agentsview, "session", "search", planted["term"], *everything)
    timed(home, place.agentsview, "daemon", "start")
    try:
        race("`traces search`", search, "agentsview search", peer_search)
        race(f"`memory recall`, {number:,} memories", recall, "agentsview search", peer_search, 0.8)
    finally:
        timed(home, place.agentsview, "daemon", "stop")
