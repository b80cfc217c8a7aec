"""`beacon memory list|show|edit|forget|recall`."""

from collections.abc import Iterator

import click

from beacon_core.cli.lesson_options import kind_filter, lesson_lines, reason_option, wording_options
from beacon_core.cli.output import confirm, indented, note, row, warn
from beacon_core.cli.run import Run, command, page_of, page_size, paging, read_text, yes_option
from beacon_core.errors import BeaconError
from beacon_core.memory import lessons, original, review
from beacon_core.memory.lessons import Wording
from beacon_core.memory.recall import CONTEXT_LIMIT, MAX_QUERY
from beacon_core.memory.views import memory_json
from beacon_core.services import recall
from beacon_core.traces.views import Json

_memory_id = click.argument("memory_id")


@command("list", project=True)
@paging(25)
@kind_filter
def list_memories(run: Run, limit: int, page: int, query: str, kind: str | None) -> None:
    """List this project's approved lessons, newest first."""
    with run.beacon.store() as store:
        scope = run.scope(store)
        found = store.live_memories(scope.ids)
    shown = page_of(lessons.containing(found, query, kind or ""), page_size(limit), page)
    run.emit(
        [memory_json(each) for each in shown],
        (row(each.id, each.lesson.kind, each.lesson.title) for each in shown),
    )
    if not found and not run.as_json:
        note(f"No approved lessons for {scope.project.path} yet.")


@command("show", project=True)
@_memory_id
def show(run: Run, memory_id: str) -> None:
    """Print a lesson with its evidence and history."""
    with run.beacon.store() as store:
        memory = review.live_memory(store, memory_id)
        history = store.history(memory.candidate_id)
    heading = row(memory.id, memory.lesson.kind)
    run.emit(memory_json(memory, history), [heading, *lesson_lines(memory.lesson, memory.evidence, history)])


@command("edit", project=True)
@_memory_id
@wording_options
@reason_option
def edit(run: Run, memory_id: str, wording: Wording, reason: str) -> None:
    """Reword a lesson. It keeps its id, and its history keeps the earlier text."""
    if wording == Wording():
        raise click.UsageError("say what to change with --title, --body, --body-file, --applicability, --kind or --tag")
    with run.beacon.reviewer() as reviewer:
        memory = reviewer.edit(memory_id, wording, reason)
    run.emit(memory_json(memory), [f"Edited {memory.id}"])


@command("forget", project=True)
@click.argument("record_id", metavar="MEMORY_OR_CANDIDATE_ID")
@yes_option
def forget(run: Run, record_id: str, yes: bool) -> None:
    """Erase a lesson with its candidate, evidence and history. This cannot be undone."""
    with run.beacon.store() as store:
        candidate = review.candidate_of(store, record_id)
    confirm(f"Erase {candidate.memory_id or candidate.id} ({candidate.lesson.title}) for good?", yes)
    with run.beacon.store(write=True) as store:
        candidate = review.forget(store, candidate.id)
        if original.holds(store, candidate.id):
            warn(f"the original Beacon's own tables in {store.path} still hold this lesson, and are never changed here")
    ids = [each for each in (candidate.memory_id, candidate.id) if each]
    run.emit({"forgotten": ids}, (f"Forgot {each}" for each in ids))


@command("recall", project=True)
@click.argument("words", metavar="TEXT|-", nargs=-1, required=True)
@click.option("--limit", default=CONTEXT_LIMIT, show_default=True, help="Most lessons to print, up to 5.")
@kind_filter
def recall_memories(run: Run, words: tuple[str, ...], limit: int, kind: str | None) -> None:
    """Get the lessons that bear on a task or a pasted error."""
    text = read_text("-", MAX_QUERY) if words == ("-",) else " ".join(words)
    try:
        data = recall.context(run.beacon, recall.Query(text=text, kind=kind or "", project=run.project, limit=limit))
    except recall.NoProjectError as error:
        raise BeaconError(f"{error}; run it in a repository, or give --project PATH") from None
    run.emit(data, (line for entry in data["context"] for line in _entry_lines(entry)))
    if not data["context"] and not run.as_json:
        note(data.get("note", "no approved lesson bears on that").capitalize() + ".")


recall_memories.context_settings["ignore_unknown_options"] = True


def _entry_lines(entry: Json) -> Iterator[str]:
    yield row(entry["id"], entry["kind"], entry["title"])
    yield f"    {entry['match'].capitalize()} match: {entry['why']}"
    if "stale" in entry:
        yield f"    Stale: {entry['stale']}"
    if "applicability" in entry:
        yield f"    Applies {entry['applicability']}"
    yield from indented(entry["body"])
