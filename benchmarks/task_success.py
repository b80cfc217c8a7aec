"""Measure how well the local evaluator's task_success tells passed runs from failed ones.

BEACON_SHARED_DIR=DIR python benchmarks/task_success.py [--development]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from beacon_harness_atif.trajectory import session_name


class Run(NamedTuple):
    harness: str
    task: str
    passed: bool
    success: float
    length: int
    candidate: bool


def beacon(home: str, *arguments: str) -> Any:
    command = [sys.executable, "-m", "beacon_core", *arguments, "--json"]
    environment = {"HOME": home, "USERPROFILE": home, "PATH": os.defpath}
    return json.loads(subprocess.run(command, env=environment, cwd=home, stdout=subprocess.PIPE, check=True).stdout)


def measure(corpus: Path) -> list[Run]:
    labels = [each for each in json.loads((corpus / "labels.json").read_bytes()) if each["outcome"] is not None]
    everything = ("--limit", str(len(labels)))
    with tempfile.TemporaryDirectory() as home:
        beacon(home, "endpoint", "sync", "--harness", "atif", "--path", str(corpus / "labelled"))
        traces = beacon(home, "endpoint", "traces", "list", *everything)["traces"]
        (project := Path(home, "project")).mkdir()  # ATIF names no repository.
        scoring = ("--evaluator", "local", "--project", str(project), *(f"--trace={each['id']}" for each in traces))
        scored = beacon(home, "memory", "evaluations", "run", *scoring)["evaluations"]
    lengths = {trace["id"]: trace["event_count"] for trace in traces}
    evaluations = {each["trace"]["id"]: each for each in scored}
    runs = []
    for label in labels:
        trace = f"session:atif:{session_name(corpus / label['file'], label['session_id'])}"
        evaluation = evaluations[trace]
        success = next(each["probability"] for each in evaluation["questions"] if each["id"] == "task_success")
        candidate = "not_promoted_reason" not in evaluation
        runs.append(Run(label["harness"], label["task"], bool(label["outcome"]), success, lengths[trace], candidate))
    return runs


def auroc(runs: Sequence[Run], score: Callable[[Run], float], within_task: bool) -> float:
    """The share of (passed, failed) pairs that are in the right order, a tie counting half."""
    return fmean(
        (score(good) > score(bad)) + (score(good) == score(bad)) / 2
        for good in runs
        for bad in runs
        if good.passed and not bad.passed and (not within_task or (good.harness, good.task) == (bad.harness, bad.task))
    )


def row(name: str, runs: Sequence[Run]) -> str:
    cells = [name, str(len(runs))]
    for within_task in (False, True):
        cells += [f"{auroc(runs, score, within_task):.3f}" for score in (lambda r: r.success, lambda r: -r.length)]
    for passed in (False, True):
        promoted = [run.candidate for run in runs if run.passed == passed]
        cells.append(f"{sum(promoted)}/{len(promoted)} ({fmean(promoted):.0%})")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="keep the held-out tasks out of sight")
    options = parser.parse_args()
    if not (shared := os.environ.get("BEACON_SHARED_DIR")):
        parser.error("set BEACON_SHARED_DIR to the folder that holds corpus/")
    runs = measure(Path(shared).resolve() / "corpus")
    seen = sorted({run.task for run in runs})[::2]
    groups = {"Development tasks": [run for run in runs if run.task in seen]}
    if options.development:
        runs = groups["Development tasks"]
    else:
        groups |= {"Held-out tasks": [run for run in runs if run.task not in seen], "All": runs}
    groups |= {name: [run for run in runs if run.harness == name] for name in sorted({run.harness for run in runs})}
    print(
        "| Runs | Count | AUROC | Length alone | Within task | Length, within task "
        "| Failed runs promoted | Passed runs promoted |\n" + "| --- " * 8 + "|"
    )
    for name, members in groups.items():
        print(row(name, members))


if __name__ == "__main__":
    main()
