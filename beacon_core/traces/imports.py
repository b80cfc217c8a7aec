"""History that one harness copied from another's session counts once, in that session."""

from collections.abc import Callable, Container

from attrs import evolve

from beacon_core.model.trace import TraceInfo
from beacon_core.traces import chunks, merging, writing
from beacon_core.traces.assemble.builder import Assembled
from beacon_core.traces.assemble.summary import summarise
from beacon_core.traces.index import Index


def are_copies(index: Index, info: TraceInfo) -> bool:
    """Whether a trace's imported events count elsewhere. They do unless their original is named and was never read."""
    if not info.imported_from:
        return True
    indexed = index.query(
        "SELECT 1 FROM traces WHERE session_id = ? AND harness != ?", info.imported_from, info.harness
    )
    return bool(indexed) or any(each.endswith(f":{info.imported_from}") for each in index.forgotten())


def left_out(assembled: Assembled) -> Assembled:
    return evolve(assembled.with_events(assembled.trace.info, _own(assembled.blobs)), has_imports=False)


def leave_out_where_the_original_came(index: Index, cited: Callable[[str], Container[int]]) -> None:
    """Drop imported events whose original has since been read, unless that would renumber a cited event."""
    for (trace_id,) in index.query("SELECT id FROM traces WHERE imported_from != ''"):
        if any(are_copies(index, trace.info) for trace in index.traces([trace_id])):
            with writing.changing(index):
                _leave_out(index, trace_id, cited(trace_id))


def _leave_out(index: Index, trace_id: str, cited: Container[int]) -> None:
    if not (stored := index.stored(trace_id)):
        return
    blobs = index.blobs(trace_id)
    with index.decoding():
        own = _own(blobs)
        if any(number in cited for number in merging.renumbered(blobs, own)):
            own = blobs
    if own:
        writing.put_trace(index, evolve(stored, trace=summarise(stored.trace.info, own), imported_from=""), own)
    else:
        writing.delete_trace(index, trace_id, "copy")


def _own(blobs: list[bytes]) -> list[bytes]:
    return chunks.pack_all(row for row in chunks.rows(blobs) if "imported" not in row)
