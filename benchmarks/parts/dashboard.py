"""The dashboard's memory page, with 10,000 memories. ../dashboard.py has the other pages."""

import statistics

from table import row
from workplace import Workplace, add_memories


def run(place: Workplace) -> None:
    from dashboard import measure, serving  # Here, as its imports would add to the peak memory of every later command.

    project = add_memories(home := place.empty_home("dashboard"), number := place.sized(10_000))
    pages = {
        "floor": "/static/style.css",
        "one project": "/memory.html",
        "all projects": "/memory.html?project_id=",
        "searched": "/memory.html?q=test",
    }
    with serving(home, project) as url:
        times = measure(url, pages)
    floor = statistics.median(times.pop("floor"))
    figures = {name: statistics.median(taken) for name, taken in times.items()}
    # A median would hide the request that fills the server's caches.
    figures["slowest request"] = max(map(max, times.values()))
    for name, taken in figures.items():
        row(f"Dashboard, {number:,} memories, {name}", taken, "stylesheet", floor, "500 ms", taken <= 500, "ms")
