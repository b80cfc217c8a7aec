"""`beacon memory projects`, with `link` and `unlink`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from beacon_core.app import App
from beacon_core.cli.command import PATH, command
from beacon_core.memory.projects import linking, project_list
from beacon_core.memory.projects.linking import Outcome
from beacon_core.memory.projects.project_list import Folder, Listing, Summary
from beacon_core.model.codec import present
from beacon_core.system.output import note, row
from beacon_core.text.cleaning import count
from beacon_core.traces import projects as identity
from beacon_core.traces.views import Json, project_json

Redact = Callable[[str], str]
_REMARKS = {"link": "linked", "name": "placed by its name", "work": "placed by the paths that were used"}
_folder = click.argument("folder", type=PATH)


@command("link", project=True, traces=True)
@_folder
def link(app: App, folder: Path) -> None:
    """Put FOLDER, with its sessions and lessons, in this project. FOLDER may be gone."""
    _refresh(app)
    outcome = linking.link(app, folder.expanduser(), app.folder)
    _report(app, outcome, f"{outcome.folder} is now in")


@command("unlink", traces=True)
@_folder
def unlink(app: App, folder: Path) -> None:
    """Remove FOLDER's link. If it has none, make it a project of its own."""
    _refresh(app)
    outcome = linking.unlink(app, folder.expanduser())
    _report(app, outcome, f"By the rules, {outcome.folder} is still in")


class _Projects(click.Group):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, [link, unlink], invoke_without_command=True, **options)


@command("projects", project=True, traces=True, cls=_Projects)
def projects(app: App) -> None:
    """List projects with their folders and counts, or link and unlink folders."""
    context = click.get_current_context()
    if subcommand := context.invoked_subcommand:
        if any(context.params.values()):
            raise click.UsageError(f"give the flags after `{subcommand}`")
        return
    with app.fresh_index() as index, app.store() as store:
        listing = project_list.list_projects(app, index, store, app.folder)
    redact = app.registry.redaction()
    data = {
        "projects": [_summary_json(each, redact) for each in listing.projects],
        "unplaced": [_folder_json(each, redact) for each in listing.unplaced],
    }
    app.emit(data, map(redact, _lines(listing)))
    if app.as_json:
        return
    is_new_here = listing.projects and not any(each.current and each.sessions for each in listing.projects)
    if is_new_here or any(each.path for each in listing.unplaced):
        note("\nPut a folder in a project with `beacon memory projects link FOLDER --project PATH`.")
    elif not (listing.projects or listing.unplaced):
        note(f"No session or lesson is {'of that project' if app.folder else 'stored yet'}; see `beacon doctor`.")


def _refresh(app: App) -> None:
    if app.needs_sync:
        app.refresh_with_progress()


def _report(app: App, outcome: Outcome, joined: str) -> None:
    project = identity.redacted(outcome.project, app.registry.redaction())
    data = {
        "folder": outcome.folder,
        "project": project_json(project),
        "sessions": outcome.sessions,
        "memories": outcome.memories,
        "memories_left": outcome.memories_left,
    }
    holds = f"{count(outcome.sessions, 'session')} from this folder, {count(outcome.memories, 'lesson')} in all"
    if project.path == outcome.folder:
        lines = [f"{outcome.folder} is in no other folder's project now ({holds})"]
    else:
        lines = [f"{joined} the project of {project.path or project.remote_url} ({holds})"]
    if outcome.memories_left:
        lines.append(f"Its earlier project keeps {count(outcome.memories_left, 'lesson')}")
    app.emit(data, lines)


def _lines(listing: Listing) -> Iterator[str]:
    for each in listing.projects:
        counts = [count(each.sessions, "session"), count(each.memories, "lesson")]
        if each.candidates:
            counts.append(f"{each.candidates:,} to review")
        name = f"{each.project.name or each.project.remote_url}{' (here)' if each.current else ''}"
        yield row(name, ", ".join(counts), *filter(None, [each.project.remote_url]))
        yield from map(_folder_line, each.folders)
    if listing.unplaced:
        yield row("No project", count(sum(each.sessions for each in listing.unplaced), "session"))
        yield from map(_folder_line, listing.unplaced)


def _folder_line(folder: Folder) -> str:
    remarks = [
        count(folder.sessions, "session"),
        *(text for rule, text in _REMARKS.items() if rule in folder.placed_by),
    ]
    if folder.path and not folder.exists:
        remarks.append("gone")
    return f"    {row(folder.path or '(no folder recorded)', ', '.join(remarks))}"


def _summary_json(summary: Summary, redact: Redact) -> Json:
    project = identity.redacted(summary.project, redact)
    return project_json(project) | {
        "name": project.name or project.remote_url,
        "ids": sorted(summary.ids),
        "current": summary.current,
        "sessions": summary.sessions,
        "memories": summary.memories,
        "candidates": summary.candidates,
        "folders": [_folder_json(each, redact) for each in summary.folders],
        **present(last_session_at=summary.last_session),
    }


def _folder_json(folder: Folder, redact: Redact) -> Json:
    return {
        "path": redact(folder.path),
        "exists": folder.exists,
        "sessions": folder.sessions,
        "placed_by": sorted(folder.placed_by),
    }
