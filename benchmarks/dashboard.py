"""How fast each dashboard page answers, beside a floor: the stylesheet, from the same server in the same run.

    python benchmarks/dashboard.py HOME

HOME is a throwaway folder that holds a history. It is indexed, and if it has no memory, some patterns get a lesson
and some sessions scored by the local evaluator.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode

import httpx
from stage import BEACON, ask, variables

TARGET_MS = 200
ROUNDS = 21


def pages(home: Path) -> dict[str, str]:
    traces = ask(home, "endpoint", "traces", "list", "--limit", 100_000)["traces"]
    patterns = ask(home, "memory", "patterns", "--all-projects", "--limit", 100)["patterns"]
    if not patterns:
        sys.exit(f"{home} holds no history in which anything recurs.")
    print(f"{len(traces):,} traces, {sum(each['event_count'] for each in traces):,} events")
    longest = max(traces, key=lambda each: each["event_count"])
    busiest = statistics.mode(each["project"]["id"] for each in patterns)
    own = [each for each in patterns if each["project"]["id"] == busiest]
    scope = ("--project", own[0]["project"]["path"])
    if not ask(home, "memory", "list", *scope):
        for each in own[1:10:2] or own:
            wording = ("--kind", "gotcha", "--title", each["label"][:100], "--body", "Generate the code first.")
            candidate = ask(home, "memory", "candidates", "create", "--pattern", each["id"], *wording)
            ask(home, "memory", "candidates", "approve", candidate["id"])
        ask(home, "memory", "evaluations", "run", "--evaluator", "local", "--limit", 100, *scope)
    timeline, project = f"/traces/{quote(longest['id'])}", urlencode({"project_id": busiest})
    return {
        "Stylesheet (floor)": "/static/style.css",
        "Status": f"/?{project}",
        "Memory, all projects": "/memory.html?project_id=",
        "Memory, one project": f"/memory.html?{project}",
        "A memory": f"/memory/{ask(home, 'memory', 'list', *scope)[0]['id']}",
        "Patterns, all projects": "/patterns?project_id=",
        "Patterns, one project": f"/patterns?{project}",
        "A pattern": f"/patterns/{own[0]['id']}",
        "Evaluations": "/evaluations?project_id=",
        "Traces": "/traces?project_id=",
        "Traces, searched": "/traces?project_id=&q=test+error",
        "Traces, searched in vain": "/traces?project_id=&q=xqzzy",
        f"Longest trace ({longest['event_count']:,} events)": timeline,
        "Its last event": f"{timeline}?event={longest['event_count']}",
        "Searched inside": f"{timeline}?find=test",
    }


def measure(url: str, paths: dict[str, str]) -> dict[str, list[float]]:
    """The pages take turns, so that other load on the machine falls on all of them alike."""
    times: dict[str, list[float]] = {name: [] for name in paths}
    address = httpx.URL(url)
    with httpx.Client(base_url=address.copy_with(query=None), trust_env=False, timeout=60) as client:
        client.get(address)
        for _ in range(ROUNDS):
            for name, path in paths.items():
                start = time.perf_counter()
                client.get(path).raise_for_status()
                times[name].append(1000 * (time.perf_counter() - start))
    return times


@contextmanager
def serving(home: Path, folder: Path) -> Iterator[str]:
    command = [*BEACON, "endpoint", "dashboard", "--addr", "127.0.0.1:0", "--json"]
    with subprocess.Popen(command, env=variables(home), cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def report(times: dict[str, list[float]], target: int) -> None:
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"{name:34}{median:7.1f} ms{taken[0]:7.1f} ms{target:7} ms{'   missed' if median > target else ''}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path, metavar="HOME")
    home = parser.parse_args().home.resolve()
    paths = pages(home)
    print(f"{'Page':34}{'median':>10}{'first':>10}{'target':>10}   ({ROUNDS} requests each)")
    with serving(home, home) as url:
        report(measure(url, paths), TARGET_MS)


if __name__ == "__main__":
    main()
