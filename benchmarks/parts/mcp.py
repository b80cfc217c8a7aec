"""The MCP server's first answer, and its later ones."""

import json
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from measure import middle, timed
from stage import BEACON, variables
from table import row
from workplace import QUERIES, Workplace, add_memories

_HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
_SDK = "from mcp.server import MCPServer; import os; os._exit(0)"


def run(place: Workplace) -> None:
    project = add_memories(home := place.empty_home("mcp"), number := place.sized(1000))
    rounds = [(timed(home, sys.executable, "-c", _SDK).seconds, *_serve(home, project)) for _ in range(7)]
    sdk, first, call, ping = map(middle, zip(*rounds, strict=True))
    row(f"MCP, first answer, {number:,} memories", first, "SDK import", sdk, "0.4 s more", first <= sdk + 0.4)
    row("MCP, each later call", call * 1000, "ping", ping * 1000, "15 ms", call <= 0.015, "ms")


def _serve(home: Path, project: Path) -> tuple[float, float, float]:
    """Seconds from the start to the first answer; then the median of a call, and of a ping."""
    calls = [{"name": "get_memory_context", "arguments": {"task": each, "project": str(project)}} for each in QUERIES]
    command, pipe, start = [*BEACON, "mcp", "serve"], subprocess.PIPE, time.perf_counter()
    with subprocess.Popen(command, cwd=home, env=variables(home), stdin=pipe, stdout=pipe) as server:
        ask = partial(_ask, server)
        ask("initialize", _HELLO)
        ask("tools/call", calls[0])
        first = time.perf_counter() - start
        later = [ask("tools/call", each) for each in calls[1:]]
        return first, statistics.median(later), statistics.median(ask("ping", {}) for _ in later)


def _ask(server: subprocess.Popen, method: str, params: dict) -> float:
    start = time.perf_counter()
    server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
    server.stdin.flush()
    assert not json.loads(server.stdout.readline())["result"].get("isError")
    return time.perf_counter() - start
