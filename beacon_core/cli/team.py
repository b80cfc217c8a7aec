"""`beacon memory export|import|check`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from beacon_core.cli.output import note, row
from beacon_core.cli.run import Run, command
from beacon_core.errors import BeaconError
from beacon_core.memory import check as checking
from beacon_core.memory import team
from beacon_core.memory.team_files import FOLDER, Problem
from beacon_core.memory.views import candidate_json
from beacon_core.model.codec import present
from beacon_core.text.cleaning import count
from beacon_core.traces.views import Json


@command("export", project=True)
@click.option("--force", is_flag=True, help="Overwrite files that have changes which you have not imported.")
def export(run: Run, force: bool) -> None:
    """Write this project's lessons to .agents/memory/, for you to commit."""
    root, outbound = _root(run), run.beacon.registry.redaction(outbound=True)
    with run.beacon.reviewer() as reviewer:
        done = team.export(reviewer, run.scope(reviewer.store), root, outbound, force=force)
    data = {
        "written": list(map(str, done.written)),
        "removed": list(map(str, done.removed)),
        "unchanged": done.unchanged,
    }
    lines = [
        *(f"Wrote {path}" for path in done.written),
        *(f"Removed {path}, whose lesson you forgot" for path in done.removed),
        f"{count(len(done.written), 'file')} written, {done.unchanged} unchanged, in {root / FOLDER}",
    ]
    _finish(run, data, lines, done.problems)


@command("import", project=True)
@click.option("--approve", is_flag=True, help="Approve all of them without a review.")
def import_(run: Run, approve: bool) -> None:
    """Bring new and changed files from .agents/memory/ in as candidates."""
    root, outbound = _root(run), run.beacon.registry.redaction(outbound=True)
    with run.beacon.reviewer() as reviewer:
        done = team.import_(reviewer, run.scope(reviewer.store), root, outbound, approve=approve)
    data = {"candidates": [candidate_json(each) for each in done.candidates], "superseded": done.superseded}
    outcome = "approved" if approve else "to review with `beacon memory review`"
    lines = [
        *(row(each.id, each.state, each.lesson.kind, each.lesson.title) for each in done.candidates),
        *(f"Superseded {each}" for each in done.superseded),
        f"{len(done.candidates)} {outcome}; {done.unchanged} unchanged, in {root / FOLDER}",
    ]
    _finish(run, data | {"unchanged": done.unchanged}, lines, done.problems)


@command("check", project=True)
def check(run: Run) -> None:
    """List stale lessons and outdated skills, and exit 1 if there are any. Works in CI, from committed files."""
    beacon, root = run.beacon, _root(run)
    redactions = beacon.registry.redaction(), beacon.registry.redaction(outbound=True)
    with beacon.store() as store:
        problems = checking.problems(store, run.scope(store), root, *redactions, beacon.environment.home)
    lines = [row(each.path.relative_to(root) if each.path else each.memory_id, each.problem) for each in problems]
    run.emit({"problems": [_problem_json(each) for each in problems]}, lines or ["No problems found."])
    if problems:
        raise click.exceptions.Exit(1)


def _root(run: Run) -> Path:
    if root := run.beacon.tree_at(run.project):
        return root
    raise BeaconError(
        f"{run.project or Path.cwd()} is not a project's folder; run it in a repository, or give --project"
    )


def _problem_json(problem: Problem) -> Json:
    return present(memory_id=problem.memory_id, path=problem.path and str(problem.path)) | {"problem": problem.problem}


def _finish(run: Run, data: Json, lines: Iterable[str], problems: Sequence[Problem]) -> None:
    run.emit(data | {"problems": [_problem_json(each) for each in problems]}, lines)
    for each in problems:
        note(f"error: {each.path}: {each.problem}")
    if problems:
        raise click.exceptions.Exit(1)
