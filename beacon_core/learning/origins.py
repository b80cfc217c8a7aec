"""Which traces count as one session."""

import re
from collections.abc import Sequence
from datetime import datetime

from beacon_core.model.trace import Trace, trace_id
from beacon_core.traces.projects.folders import are_spellings

_SAME_LAUNCH_SECONDS = 180
_MACHINE_WRITTEN = 120
"""Characters of an opening prompt that nobody types twice in a few minutes."""


def origins(traces: Sequence[Trace]) -> dict[str, str]:
    """For each trace, the first of those that it counts with. `traces` come oldest first."""
    earlier = {trace.id: _started_by(trace) for trace in traces}
    launches: dict[str, Trace] = {}
    for trace in traces:
        if trace.started_at and trace.preview and not earlier[trace.id]:
            opening = re.sub(r"\d+", "", trace.preview)[:_MACHINE_WRITTEN]
            if (last := launches.get(opening)) and _are_workers(last, trace):
                earlier[trace.id] = last.id
            launches[opening] = trace
    found: dict[str, str] = {}
    for trace in traces:
        chain = dict.fromkeys([first := trace.id])
        while first not in found and earlier.get(first) and earlier[first] not in chain:
            chain[first := earlier[first]] = None
        found |= dict.fromkeys(chain, found.get(first, first))
    return found


def _started_by(trace: Trace) -> str:
    return trace.parent or (trace.info.forked_from and trace_id(trace.harness, trace.info.forked_from))


def _are_workers(one: Trace, other: Trace) -> bool:
    """Of two traces that open with the same words but for numbers: whether one program started both."""
    apart = datetime.fromisoformat(other.started_at) - datetime.fromisoformat(one.started_at)
    launched = not are_spellings(one.info.cwd, other.info.cwd) or len(one.preview) >= _MACHINE_WRITTEN
    return launched and apart.total_seconds() <= _SAME_LAUNCH_SECONDS
