"""What a session is, wherever Beacon counts them: a top-level trace, with its subagents' traces folded in."""

from collections.abc import Sequence

from beacon_core.model.trace import Trace


def origins(traces: Sequence[Trace]) -> dict[str, str]:
    """Return the id of each trace's session, by the trace's id. One whose parent is not among them is top-level."""
    parents = {trace.id: trace.parent for trace in traces}
    found: dict[str, str] = {}
    for trace in traces:
        chain = dict.fromkeys([top := trace.id])
        while top not in found and parents[top] in parents and parents[top] not in chain:
            chain[top := parents[top]] = None
        found |= dict.fromkeys(chain, found.get(top, top))
    return found
