"""`beacon endpoint traces status|reindex|reset|forget`."""

import click

from beacon_core.cli.output import confirm, note
from beacon_core.cli.run import Run, command, yes_option
from beacon_core.model.memory import Candidate
from beacon_core.text.cleaning import count
from beacon_core.traces import upkeep, writing
from beacon_core.traces.views import status_json


@command("status", traces=True)
def status(run: Run) -> None:
    """Say what the index holds."""
    with run.index() as index:
        data = status_json(index)
    run.emit(
        data,
        [
            f"Index: {data['path']} ({data['size_bytes'] / 1e6:.1f} MB)",
            f"Traces: {data['traces']:,} ({data['kept_traces']:,} whose source has gone)",
            *(f"  {harness}: {number:,}" for harness, number in data["harnesses"].items()),
            f"Events: {data['events']:,}",
            f"Oldest event: {data.get('oldest_event_at', 'none')}",
            f"Newest event: {data.get('newest_event_at', 'none')}",
        ],
    )


@command("reindex")
@click.option("--rebuild", is_flag=True, help="Also rebuild the search table and compact the file.")
@click.option(
    "--retention-days",
    type=click.IntRange(0, 36500),
    default=0,
    help="Drop older traces whose source has gone.",
)
@click.option(
    "--max-size-mb",
    type=click.IntRange(0),
    default=0,
    help="Drop traces whose source has gone to fit this size.",
)
def reindex(run: Run, rebuild: bool, retention_days: int, max_size_mb: int) -> None:
    """Read every source again. Traces whose source has gone are kept."""
    with run.beacon.index(write=True) as index:
        writing.mark_all_changed(index)
        run.refresh(strict=True)
        dropped = upkeep.prune(index, retention_days, max_size_mb)
        if rebuild:
            writing.rebuild_search(index)
            writing.erase(index)
        data = status_json(index) | {"dropped_traces": dropped}
    line = f"Indexed {count(data['traces'], 'trace')} with {count(data['events'], 'event')}"
    run.emit(data, [line + (f"; dropped {dropped:,}" if dropped else "")])


@command("reset")
@yes_option
def reset(run: Run, yes: bool) -> None:
    """Empty the index, losing the traces whose source has gone. Memory is not touched."""
    with run.beacon.index() as index:
        kept = len(index.kept())
    confirm(f"Empty the trace index? {count(kept, 'trace')} can no longer be read from a source.", yes)
    with run.beacon.index(write=True) as index:
        writing.clear(index)
    for aside in index.path.parent.glob(f"{index.path.name}.damaged-*"):
        aside.unlink()
    run.emit({"reset": True, "path": str(index.path)}, [f"Emptied {index.path}"])


@command("forget", traces=True)
@click.argument("trace_id")
@click.option("--undo", is_flag=True, help="Let later syncs read this trace again.")
@yes_option
def forget(run: Run, trace_id: str, undo: bool, yes: bool) -> None:
    """Erase a session and its subagents from the index, and keep them out of it."""
    if undo:
        with run.beacon.index(write=True) as index:
            allowed = writing.allow_again(index, trace_id)
        run.emit({"allowed": allowed}, [f"The next sync reads {allowed} again"])
        return
    with run.index() as index:
        trace = index.find(trace_id)
    confirm(f"Erase {trace.id} ({trace.title}) from the index?", yes)
    with run.beacon.index(write=True) as index:
        ids = upkeep.forget(index, trace.id)
    run.emit({"forgotten": ids}, (f"Forgot {each}" for each in ids))
    note("The harness's own file is untouched.")
    for aside in index.path.parent.glob(f"{index.path.name}.damaged-*"):
        note(f"{aside} may still hold it; delete that file too.")
    with run.beacon.store() as store:
        for candidate in store.all(Candidate):
            if any(each.trace_id in ids for each in candidate.evidence):
                note(f"{candidate.id} keeps excerpts of it; `beacon memory forget` erases those.")
