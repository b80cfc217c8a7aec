"""How fast each dashboard page answers, beside a floor: the stylesheet, from the same server in the same run.

    python benchmarks/dashboard.py HOME

HOME is a throwaway folder that holds a history. It is indexed, and if it has no memory, some suggestions are approved.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote, urlencode

import httpx
from stage import BEACON, ask, variables

TARGET_MS = 200
ROUNDS = 21


def pages(home: Path) -> dict[str, str]:
    traces = ask(home, "endpoint", "traces", "list", "--limit", 100_000)["traces"]
    if not traces:
        sys.exit(f"{home} holds no history.")
    print(f"{len(traces):,} traces, {sum(each['event_count'] for each in traces):,} events")
    longest = max(traces, key=lambda each: each["event_count"])
    project = next(each["project"] for each in traces if "project" in each)
    scope = ("--project", project["path"])
    if not ask(home, "memory", "list", *scope):
        for each in ask(home, "memory", "suggest", "--limit", 10, *scope)["suggestions"][::2]:
            candidate = ask(home, "memory", "candidates", "create", "--suggestion", each["id"])
            ask(home, "memory", "candidates", "approve", candidate["id"])
    memories = ask(home, "memory", "list", *scope)
    timeline = f"/traces/{quote(longest['id'])}"
    return {
        "Stylesheet (floor)": "/static/style.css",
        "Memory, all projects": "/?project_id=",
        "Memory, one project": "/?" + urlencode({"project_id": project["id"]}),
        **({"A memory": f"/memory/{memories[0]['id']}"} if memories else {}),
        "Traces": "/traces?project_id=",
        "Traces, searched": "/traces?project_id=&q=test+error",
        f"Longest trace ({longest['event_count']:,} events)": timeline,
        "Its last event": f"{timeline}?event={longest['event_count']}",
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path, metavar="HOME")
    home = parser.parse_args().home.resolve()
    paths = pages(home)
    command = [*BEACON, "endpoint", "dashboard", "--addr", "127.0.0.1:0", "--json"]
    with subprocess.Popen(command, env=variables(home), cwd=home, stdout=subprocess.PIPE) as server:
        try:
            times = measure(json.loads(server.stdout.readline())["url"], paths)
        finally:
            server.terminate()
    print(f"{'Page':34}{'median':>10}{'first':>10}   ({ROUNDS} requests each; target {TARGET_MS} ms)")
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"{name:34}{median:7.1f} ms{taken[0]:7.1f} ms{'   over the target' if median > TARGET_MS else ''}")


if __name__ == "__main__":
    main()
