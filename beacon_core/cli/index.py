"""`beacon endpoint traces status|reindex|reset|forget`."""

import click

from beacon_core.app import App
from beacon_core.cli.command import command, yes_option
from beacon_core.memory.upkeep import forgetting
from beacon_core.model.codec import present
from beacon_core.system import database
from beacon_core.system.output import confirm, note, row, warn
from beacon_core.text.cleaning import count
from beacon_core.traces import upkeep, writing
from beacon_core.traces.views import status_json

_MEGABYTE = 1 << 20


@command("status", traces=True)
def status(app: App) -> None:
    """Say what the index holds."""
    with app.fresh_index() as index:
        data = status_json(index)
    app.emit(
        data,
        [
            f"Index: {data['path']} ({_size(data['size_bytes'])})",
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
    help="Drop the oldest traces whose source has gone, until the index fits this size.",
)
@click.option("--dry-run", is_flag=True, help="List the traces that would be dropped, and drop none.")
def reindex(app: App, rebuild: bool, retention_days: int, max_size_mb: int, dry_run: bool) -> None:
    """Read every source again. Traces whose source has gone are kept."""
    with app.index(write=True) as index:
        index.check()
        if not dry_run:
            writing.mark_all_changed(index)
        app.refresh_with_progress(strict=True)
        if rebuild and not dry_run:
            writing.rebuild_search(index)
            writing.erase(index)
        pruning = upkeep.plan_pruning(index, retention_days, max_size_mb * _MEGABYTE)
        dropped = index.traces(pruning.ids)
        if not dry_run:
            upkeep.prune(index, pruning)
        data = status_json(index)
    data |= {"dropped_traces": 0 if dry_run else len(dropped), "dry_run": dry_run, "selected_trace_ids": pruning.ids}
    which = f"{len(dropped):,} of {count(data['kept_traces'] + data['dropped_traces'], 'trace')} whose source has gone"
    if dry_run:
        lines = [*(row(each.id, each.ended_at, each.title) for each in dropped), f"Would drop {which}"]
    else:
        lines = [f"Indexed {count(data['traces'], 'trace')} with {count(data['events'], 'event')}"]
        lines[0] += f"; dropped the oldest {which}, leaving {_size(data['size_bytes'])}" if dropped else ""
    app.emit(data | present(least_size_bytes=pruning.least_size or None), lines)
    if pruning.least_size:
        warn(
            f"the index would take {_size(pruning.least_size)} even without the traces whose source has gone, so "
            "none is dropped for size; give a larger --max-size-mb, or --retention-days"
        )


def _size(size: int) -> str:
    return f"{size / _MEGABYTE:.1f} MB"


@command("reset")
@yes_option
def reset(app: App, yes: bool) -> None:
    """Empty the index, losing the traces whose source has gone. Memory is not touched."""
    with app.index() as index:
        kept = len(index.kept()) + index.count_partly_kept()
    set_aside = database.copies_beside(index.path)
    for path in set_aside:
        note(f"This also deletes {path}, a damaged index that may hold traces which could not be saved.")
    confirm(f"Empty the trace index? {count(kept, 'trace')} can no longer be read whole from a source.", yes)
    with app.index(write=True) as index:
        writing.clear(index)
    for path in set_aside:
        path.unlink(missing_ok=True)
    data = {"reset": True, "path": str(index.path), "deleted_files": list(map(str, set_aside))}
    app.emit(data, [f"Emptied {index.path}"])


@command("forget", traces=True)
@click.argument("trace_id")
@click.option("--undo", is_flag=True, help="Let later syncs read this trace again.")
@yes_option
def forget(app: App, trace_id: str, undo: bool, yes: bool) -> None:
    """Erase a session and its subagents from the index, and keep them out of it."""
    if undo:
        with app.index(write=True) as index:
            allowed = writing.allow_again(index, trace_id)
        app.emit({"allowed": allowed}, [f"The next sync reads {allowed} again"])
        return
    if app.needs_sync:
        app.refresh_with_progress()
    target = forgetting.find(app, trace_id)
    confirm(f"Erase {target.trace_id} ({target.title}) from the index, with its evaluations?", yes)
    forgotten = forgetting.forget(app, target.trace_id)
    app.emit(
        {"forgotten": forgotten.trace_ids, "forgotten_records": forgotten.record_ids},
        (f"Forgot {each}" for each in (*forgotten.trace_ids, *forgotten.record_ids)),
    )
    note("The harness's own file is untouched.")
    for path in forgotten.copies:
        note(f"{path} may still hold it; delete that too.")
    for record_id in forgotten.citing_ids:
        note(f"{record_id} keeps excerpts of it and its title; `beacon memory forget` erases those, but no skill.")
    if forgotten.held_by_original:
        note(f"The original Beacon's own tables in {app.store_path} still hold its title, and are never changed.")
