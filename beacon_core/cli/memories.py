"""`beacon memory list|show|edit|forget`."""

import click

from beacon_core.cli.lesson_options import kind_filter, lesson_lines, reason_option, wording_options
from beacon_core.cli.output import confirm, note, row
from beacon_core.cli.run import Run, command, page_of, page_size, paging, yes_option
from beacon_core.memory import lessons, review
from beacon_core.memory.lessons import Wording
from beacon_core.memory.showing import shown_history, shown_memory
from beacon_core.memory.views import memory_json
from beacon_core.model.codec import present
from beacon_core.services import forgetting, recall

_memory_id = click.argument("memory_id")


@command("list", project=True)
@paging(25)
@kind_filter
def list_memories(run: Run, limit: int, page: int, query: str, kind: str | None) -> None:
    """List this project's approved lessons, newest first."""
    with run.beacon.store() as store:
        scope = run.scope(store)
        found = store.live_memories(scope.ids)
    redact = run.beacon.registry.redaction()
    chosen = page_of(lessons.containing(found, query, kind or ""), page_size(limit), page)
    shown = [shown_memory(each, redact) for each in chosen]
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
    redact = run.beacon.registry.redaction()
    with run.beacon.store() as store:
        memory, stale = recall.served(run.beacon, store, memory_id)
        memory, stale = shown_memory(memory, redact), redact(stale)
        history = shown_history(store.history(memory.candidate_id), redact)
    heading = row(memory.id, memory.lesson.kind) + (f"\nStale: {stale}" if stale else "")
    run.emit(
        memory_json(memory, history) | present(stale=stale),
        [heading, *lesson_lines(memory.lesson, memory.evidence, history)],
    )


@command("edit", project=True)
@_memory_id
@wording_options
@reason_option
def edit(run: Run, memory_id: str, wording: Wording, reason: str) -> None:
    """Reword a lesson. It keeps its id, and its history keeps the earlier text."""
    if wording == Wording():
        raise click.UsageError("say what to change, as with --title, --body, --short or --path; see --help")
    with run.beacon.reviewer() as reviewer:
        memory = shown_memory(reviewer.edit(memory_id, wording, reason), reviewer.redact)
    run.emit(memory_json(memory), [f"Edited {memory.id}"])


@command("forget", project=True)
@click.argument("record_id", metavar="MEMORY_OR_CANDIDATE_ID")
@yes_option
def forget(run: Run, record_id: str, yes: bool) -> None:
    """Erase a lesson with its candidate, evidence and history. This cannot be undone."""
    with run.beacon.store() as store:
        candidate = review.candidate_of(store, record_id)
    confirm(f"Erase {candidate.memory_id or candidate.id} ({candidate.lesson.title}) for good?", yes)
    for place in forgetting.forget_lesson(run.beacon, candidate.id):
        note(place)
    ids = [each for each in (candidate.memory_id, candidate.id) if each]
    run.emit({"forgotten": ids}, (f"Forgot {each}" for each in ids))
