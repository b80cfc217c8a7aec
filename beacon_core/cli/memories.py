"""`beacon memory list|show|edit|retire|forget`."""

import click

from beacon_core.app import App
from beacon_core.cli.check import offer_fix
from beacon_core.cli.command import command, page_of, page_size, paging, yes_option
from beacon_core.cli.lesson_options import kind_filter, lesson_lines, reason_option, wording_options
from beacon_core.errors import NotFoundError
from beacon_core.memory import lessons, review
from beacon_core.memory.lessons import Wording
from beacon_core.memory.recall import serving
from beacon_core.memory.showing import shown_history, shown_memory
from beacon_core.memory.storage import team_folder, team_notes
from beacon_core.memory.upkeep import forgetting, retiring
from beacon_core.memory.views import memory_json
from beacon_core.model.codec import present
from beacon_core.system.output import confirm, note, row

_memory_id = click.argument("memory_id")
_fix_option = click.option("--yes", "-y", is_flag=True, help="Update its pins, rules, skills and shared file unasked.")


@command("list", project=True)
@paging(25)
@kind_filter
def list_memories(app: App, limit: int, page: int, query: str, kind: str | None) -> None:
    """List this project's approved lessons, newest first."""
    with app.store() as store:
        scope = app.project_scope(store)
        found = store.live_memories(scope.ids)
    redact = app.registry.redaction()
    chosen = page_of(lessons.containing(found, query, kind or ""), page_size(limit), page)
    shown = [shown_memory(each, redact) for each in chosen]
    app.emit(
        [memory_json(each) for each in shown],
        (row(each.id, each.lesson.kind, each.lesson.title) for each in shown),
    )
    if not found and not app.as_json:
        note(f"No approved lessons for {scope.project.path} yet.")


@command("show", project=True)
@_memory_id
def show(app: App, memory_id: str) -> None:
    """Print a lesson with its evidence and history."""
    redact = app.registry.redaction()
    with app.store() as store:
        try:
            memory, stale = serving.served(app, store, memory_id)
        except NotFoundError:
            _point_to_shared_file(app, memory_id, known=team_notes.memory_ids(store, app.project_scope(store).ids))
            raise
        memory, stale = shown_memory(memory, redact), redact(stale)
        history = shown_history(store.history(memory.candidate_id), redact)
    heading = row(memory.id, memory.lesson.kind) + (f"\nStale: {stale}" if stale else "")
    app.emit(
        memory_json(memory, history) | present(stale=stale),
        [heading, *lesson_lines(memory.lesson, memory.evidence, history)],
    )


def _point_to_shared_file(app: App, wanted: str, known: set[str]) -> None:
    """Raise with the name of the shared file that has this id, if one does, as in a fresh clone."""
    if not (root := app.root()):
        return
    start = "memory_" + wanted.removeprefix("memory_")
    for name in team_folder.names(root):
        path = f"{team_folder.FOLDER}/{name}"
        if any(each.startswith(start) for each in team_folder.stated_ids(root / path) - known):
            raise NotFoundError(f"{wanted} is not in your memory; read {path}, or run `beacon memory import`")


@command("edit", project=True)
@_memory_id
@wording_options
@reason_option
@_fix_option
def edit(app: App, memory_id: str, wording: Wording, reason: str, yes: bool) -> None:
    """Reword a lesson. It keeps its id, and its history keeps the earlier text."""
    if wording == Wording():
        raise click.UsageError("say what to change, as with --title, --body, --short or --path; see --help")
    with app.reviewer() as reviewer:
        memory = reviewer.edit(memory_id, wording, reason)
        root = reviewer.tree_of(memory.project)
    data, lines = offer_fix(app, root, memory.id, yes)
    app.emit(memory_json(shown_memory(memory, reviewer.redact)) | data, [f"Edited {memory.id}", *lines])


@command("retire", project=True)
@_memory_id
@click.option("--undo", is_flag=True, help="Bring a retired lesson back.")
@reason_option
@_fix_option
def retire(app: App, memory_id: str, undo: bool, reason: str, yes: bool) -> None:
    """Stop serving a lesson. Its text and history stay, so this can be undone."""
    with app.reviewer() as reviewer:
        memory = (retiring.bring_back if undo else retiring.retire)(reviewer, memory_id, reason)
        root = reviewer.tree_of(memory.project)
    data, lines = offer_fix(app, root, memory.id, yes)
    done = (
        f"Brought back {memory.id}; pin or export it again" if undo else f"Retired {memory.id}; --undo brings it back"
    )
    app.emit(memory_json(shown_memory(memory, reviewer.redact)) | data, [done, *lines])


@command("forget", project=True)
@click.argument("record_id", metavar="MEMORY_OR_CANDIDATE_ID")
@yes_option
def forget(app: App, record_id: str, yes: bool) -> None:
    """Erase a lesson with its candidate, evidence and history, and from this repository. This cannot be undone."""
    with app.store() as store:
        candidate = review.candidate_of(store, record_id)
        root = app.tree_of(candidate.project, store)
    confirm(f"Erase {candidate.memory_id or candidate.id} ({candidate.lesson.title}) for good?", yes)
    for place in forgetting.forget_lesson(app, candidate.id):
        note(place)
    ids = [each for each in (candidate.memory_id, candidate.id) if each]
    data, lines = offer_fix(app, root, ids[0], yes)
    if lines:
        note("Any commit of those files, and any other clone or branch, still holds it.")
    app.emit({"forgotten": ids} | data, [*(f"Forgot {each}" for each in ids), *lines])
