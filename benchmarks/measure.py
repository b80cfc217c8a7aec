"""Timing whole commands, and MCP calls, in a throwaway HOME."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from stage import variables

_QUIET = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory of its largest process."""
    output: str


def timed(home: Path, *command: object, **extra: str) -> Timed:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        environment = variables(home) | _QUIET | extra
        process = subprocess.Popen(list(map(str, command)), cwd=home, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        text = output.read().decode()
    if status:
        raise SystemExit(f"{command} failed:\n{text}")
    return Timed(seconds, usage.ru_maxrss / 1000, text)


def medians(runs: int, *measures) -> list:
    """Each measure's median. They take turns, so that a change in the machine's speed falls on all of them alike."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [sorted(results)[runs // 2] for results in zip(*rounds, strict=True)]


def mcp(home: Path, command: list[str], calls: list[dict]) -> tuple[float, float, float]:
    """Seconds from the start to the first answer; then the median of a call, and of a ping."""
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    start = time.perf_counter()
    with subprocess.Popen(command, env=variables(home), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def ask(method: str, params: dict) -> float:
            began = time.perf_counter()
            server.stdin.write(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
            )
            server.stdin.flush()
            assert not json.loads(server.stdout.readline())["result"].get("isError")
            return time.perf_counter() - began

        ask("initialize", hello)
        ask("tools/call", {"name": "get_memory_context", "arguments": calls[0]})
        first = time.perf_counter() - start
        later = [ask("tools/call", {"name": "get_memory_context", "arguments": each}) for each in calls[1:]]
        return first, statistics.median(later), statistics.median(ask("ping", {}) for _ in later)
