"""Beacon beside agentsview and the floor (read plus orjson parse), in one run. Use `make bench`.

usage: speed.py WORK_FOLDER AGENTSVIEW [history] [mcp] [scale]
"""

import itertools
import json
import re
import shutil
import sys
from functools import partial
from pathlib import Path

from measure import Timed, mcp, medians, timed
from stage import BEACON, ask

from beacon_core import Environment, Lesson
from beacon_core.memory.lessons import Wording
from beacon_core.services.app import Beacon

HERE = Path(__file__).parent
FLOOR = (
    "import orjson, pathlib; [all(map(orjson.loads, p.open('rb', 1 << 20))) for p in pathlib.Path().rglob('*.jsonl')]"
)
SYNC = (*BEACON, "endpoint", "sync")


def row(work: str, ours: float, peer: str, theirs: float, target: str, met: bool, unit: str = "s") -> None:
    figures = [f"{each:,.{2 if unit == 's' else 1 if unit == 'ms' else 0}f} {unit}".strip() for each in (ours, theirs)]
    cells = (work, figures[0], f"{peer}: {figures[1]}", f"{ours / theirs:.2f}", target, "yes" if met else "**no**")
    print(f"| {' | '.join(cells)} |", flush=True)


def race(work: str, measure, peer: str, measure_peer) -> None:
    ours, theirs = medians(11, measure, measure_peer)
    row(work, ours.seconds, peer, theirs.seconds, "no slower", ours.seconds <= theirs.seconds)


def floor(home: Path) -> Timed:
    return timed(home, sys.executable, "-c", FLOOR)


def cold(home: Path) -> Timed:
    shutil.rmtree(home / ".beacon", ignore_errors=True)
    return timed(home, *SYNC)


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def add_memories(home: Path, number: int = 1000) -> list[dict]:
    """The recall benchmark's lessons, varied. Returns queries for them."""
    data = json.loads((HERE / "recall.json").read_text(encoding="utf-8"))
    (project := home / "shop").joinpath(".git").mkdir(parents=True, exist_ok=True)
    beacon = Beacon(Environment(home=home), print)
    beacon.store_path.unlink(missing_ok=True)
    with beacon.reviewer() as reviewer, reviewer.store.transaction():
        for index in range(number):
            each = data["lessons"][index % len(data["lessons"])]
            text = {"title": f"{each['title']} in service{index}", "body": each["body"], "kind": each["kind"]}
            lesson = Lesson(**text, applicability=each["applicability"], tags=tuple(each["tags"]))
            reviewer.approve(reviewer.create(lesson, beacon.project_at(project), []).id, Wording())
    return [{"task": each["text"], "project": str(project)} for each in data["queries"]]


def history(home: Path, summary: dict, agentsview: str) -> None:
    base, ours = medians(3, partial(floor, home), partial(cold, home))
    shutil.rmtree(home / ".agentsview", ignore_errors=True)
    theirs = timed(home, agentsview, "sync", AGENTSVIEW_NO_DAEMON="1")
    size, whole = megabytes(home / ".beacon"), summary["bytes"] / 1e6
    row("Cold index", ours.seconds, "floor", base.seconds, "5 × floor", ours.seconds <= 5 * base.seconds)
    row("Cold index", ours.seconds, "agentsview", theirs.seconds, "faster", ours.seconds < theirs.seconds)
    row("Largest process", ours.megabytes, "agentsview", theirs.megabytes, "150 MB", ours.megabytes <= 150, "MB")
    row(
        "Index size",
        size,
        "agentsview",
        megabytes(home / ".agentsview"),
        f"{whole / 10:.0f} MB",
        size < whole / 10,
        "MB",
    )

    planted = next(each for each in summary["planted"] if each["harness"] == "claude")

    def after_append() -> Timed:
        with (home / planted["file"]).open("a") as stream:
            print(
                json.dumps({"type": "user", "sessionId": planted["session"], "message": {"content": "more"}}),
                file=stream,
            )
        return timed(home, *SYNC)

    theirs_again = partial(timed, home, agentsview, "sync", AGENTSVIEW_NO_DAEMON="1")
    for work, measure in (("Sync, no change", partial(timed, home, *SYNC)), ("Sync, one append", after_append)):
        race(work, measure, "agentsview, no change", theirs_again)

    queries = add_memories(home)
    commands = {
        "`traces search`": ("endpoint", "traces", "search", planted["term"]),
        "`memory recall`, 1,000 memories": ("memory", "recall", queries[0]["task"], "--project", home / "shop"),
    }
    everything = ("--json", "--include-one-shot", "--include-automated")
    search = partial(timed, home, agentsview, "session", "search", planted["term"], *everything)
    timed(home, agentsview, "daemon", "start")
    try:
        for work, arguments in commands.items():
            race(work, partial(timed, home, *BEACON, *arguments), "agentsview search", search)
    finally:
        timed(home, agentsview, "daemon", "stop")
    found = sum(
        each["session"] in timed(home, *BEACON, "endpoint", "traces", "search", each["term"]).output
        for each in summary["planted"]
    )
    row("Planted terms found", found, "planted", len(summary["planted"]), "all", found == len(summary["planted"]), "")
    suggest = partial(timed, home, *BEACON, "memory", "suggest", "--all-projects")
    base, ours = medians(5, partial(floor, home), suggest)
    row("`memory suggest`", ours.seconds, "floor", base.seconds, "1 × floor", ours.seconds <= base.seconds)


def serving(home: Path) -> None:
    home.mkdir(exist_ok=True)
    calls = add_memories(home)
    script = "from mcp.server import MCPServer; import os; os._exit(0)"
    (sdk, *_), (first, call, ping) = medians(
        7, partial(timed, home, sys.executable, "-c", script), partial(mcp, home, [*BEACON, "mcp", "serve"], calls)
    )
    row("MCP, first answer, 1,000 memories", first, "SDK import", sdk, "0.4 s more", first <= sdk + 0.4)
    row("MCP, each later call", call * 1000, "ping", ping * 1000, "15 ms", call <= 0.015, "ms")


def renumbered(data: bytes, copy: int) -> bytes:
    """The same session under other ids, so that it is not taken for a fork."""
    return re.sub(rb"-[0-9a-f]{2}(?=[0-9a-f]{10}\")", b"-%02x" % copy, data)


def many_sessions(home: Path, target: Path) -> None:
    for path in sorted(home.rglob("*.jsonl")):
        data = path.read_bytes()
        for copy in range(10):
            file = target / path.relative_to(home).with_stem(f"{path.stem[:-12]}{copy:02x}{path.stem[-10:]}")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(renumbered(data, copy))


def one_long_session(home: Path, target: Path) -> None:
    (file := target / ".codex/sessions/rollout-long.jsonl").parent.mkdir(parents=True)
    with file.open("wb") as stream:
        for number, path in enumerate(itertools.cycle(sorted(home.glob(".codex/**/*.jsonl")))):
            data = renumbered(path.read_bytes(), number % 256)
            stream.write(data.partition(b"\n")[2] if number else data)
            if stream.tell() >= 1e9:
                break


def scale(home: Path, large: Path) -> None:
    # One file cannot be shared between processes, so its time is doubled as well as scaled by size.
    cases = (
        ("10,000 sessions", many_sessions, 10_000, "10 × the time for 1,000", 10),
        ("One 1 GB session", one_long_session, 1, "the same rate in one process", 2 * 1000 / 516),
    )
    for name, write, traces, peer, factor in cases:
        shutil.rmtree(large, ignore_errors=True)
        write(home, large)
        before, ours, after = cold(home), cold(large), cold(home)
        base, linear = floor(large), factor * (before.seconds + after.seconds) / 2
        assert ask(large, "endpoint", "traces", "status")["traces"] == traces
        row(name, ours.seconds, peer, linear, "linear, within 20%", ours.seconds <= 1.2 * linear)
        row(f"{name}, memory", ours.megabytes, "floor", base.megabytes, "300 MB", ours.megabytes < 300, "MB")
    shutil.rmtree(large)


def main() -> None:
    work, agentsview = Path(sys.argv[1]).absolute(), str(Path(sys.argv[2]).absolute())
    parts = sys.argv[3:] or ["history", "mcp", "scale"]
    home, record = work / "home", work / "summary.json"
    if not record.exists():
        shutil.rmtree(home, ignore_errors=True)
        work.mkdir(parents=True, exist_ok=True)
        record.write_text(
            timed(work, sys.executable, HERE / "make_corpus.py", home, "--sessions", 1000, "--seed", 1).output
        )
    print("| Work | Beacon | Beside | Ratio | Target | Met |\n|---|--:|---|--:|---|---|")
    if "history" in parts:
        history(home, json.loads(record.read_text()), agentsview)
    if "mcp" in parts:
        serving(work / "mcp")
    if "scale" in parts:
        scale(home, work / "large")


if __name__ == "__main__":
    main()
