"""`beacon memory candidates ...`."""

import re

import click

from beacon_core.cli.lesson_options import kind_filter, lesson_lines, reason_option, wording_options
from beacon_core.cli.output import row, warn
from beacon_core.cli.run import Run, command, page_of, page_size, paging
from beacon_core.memory import drafts, lessons
from beacon_core.memory.lessons import Wording
from beacon_core.memory.views import candidate_json, memory_json
from beacon_core.model.codec import present
from beacon_core.model.memory import STATES, Candidate
from beacon_core.services import suggestions

_candidate_id = click.argument("candidate_id")


def _ranges(ctx: click.Context, param: click.Parameter, value: str | None) -> list[range]:
    ranges = []
    for part in value.split(",") if value else ():
        found = re.fullmatch(r"\s*#?(\d{1,9})\s*(?:[-–]\s*#?(\d{1,9})\s*)?", part)
        if not found or not (numbers := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise click.BadParameter("give event numbers such as 14-19 or 3,7-9")
        ranges.append(numbers)
    return ranges


@command("create", project=True, traces=True)
@click.option("--suggestion", "suggestion_id", help="Start from this suggestion's draft and evidence.")
@click.option("--trace", "trace_id", help="Or write your own, from this session.")
@click.option("--events", callback=_ranges, help="The events of --trace that show it, such as 14-19.")
@wording_options
def create(run: Run, suggestion_id: str | None, trace_id: str | None, events: list[range], wording: Wording) -> None:
    """Put a lesson up for review."""
    if bool(suggestion_id) == bool(trace_id) or (suggestion_id and events):
        raise click.UsageError("give either --suggestion ID, or --trace ID with any --events")
    if trace_id and (missing := [f"--{n}" for n in ("kind", "title", "body") if getattr(wording, n) is None]):
        raise click.UsageError(f"a lesson from a trace needs {' and '.join(missing)}")
    suggestion = None
    with run.index() as index, run.beacon.store() as store:
        if suggestion_id:
            suggestion = suggestions.find(run.beacon, index, store, suggestion_id)
            lesson, evidence = wording.over(suggestion.draft), drafts.evidence_of(index, suggestion)
            project = drafts.project_for(suggestion, run.chosen_project())
        else:
            trace = index.find(trace_id or "")
            lesson, evidence = drafts.authored(wording, trace), [drafts.cited(index, trace, events)]
            project = drafts.project_for(trace, run.chosen_project())
    with run.beacon.reviewer() as reviewer:
        candidate = reviewer.create(lesson, project, evidence, suggestion)
    line = row(candidate.id, candidate.state, candidate.lesson.kind, candidate.project.path)
    run.emit(candidate_json(candidate), [line])


@command("list", project=True)
@paging(25)
@click.option("--state", type=click.Choice(STATES), help="Only candidates in this state.")
@kind_filter
def list_candidates(run: Run, limit: int, page: int, query: str, state: str | None, kind: str | None) -> None:
    """List this project's candidates, in every state."""
    with run.beacon.store() as store:
        found = [each for each in store.all(Candidate, run.scope(store).ids) if state in (None, each.state)]
    shown = page_of(lessons.containing(found, query, kind or ""), page_size(limit), page)
    run.emit(
        [candidate_json(each) for each in shown],
        (row(each.id, each.state, each.lesson.kind, each.lesson.title) for each in shown),
    )


@command("show", project=True)
@_candidate_id
def show(run: Run, candidate_id: str) -> None:
    """Print a candidate and the history of its review."""
    with run.beacon.store() as store:
        candidate = store.find(Candidate, candidate_id)
        history = store.history(candidate.id)
    heading = row(candidate.id, candidate.state, candidate.lesson.kind)
    run.emit(
        candidate_json(candidate, history),
        [heading, *lesson_lines(candidate.lesson, candidate.evidence, history)],
    )


@command("approve", project=True)
@_candidate_id
@wording_options
@reason_option
def approve(run: Run, candidate_id: str, wording: Wording, reason: str) -> None:
    """Make a candidate a memory, in your words if you give any."""
    with run.beacon.reviewer() as reviewer:
        approval = reviewer.approve(candidate_id, wording, reason)
    candidate, memory = approval.candidate, approval.memory
    for other in approval.near_duplicates:
        warn(
            f"this is a near-duplicate of {other.id} ({other.lesson.title}); to keep only the new one, run "
            f"`beacon memory candidates supersede {other.candidate_id} --replacement {memory.id}`"
        )
    data = {"candidate": candidate_json(candidate), "memory": memory_json(memory)}
    data |= present(near_duplicates=[other.id for other in approval.near_duplicates])
    run.emit(data, [f"Approved {candidate.id} as memory {memory.id}"])


@command("reject", project=True)
@_candidate_id
@reason_option
def reject(run: Run, candidate_id: str, reason: str) -> None:
    """Turn a candidate down."""
    with run.beacon.reviewer() as reviewer:
        candidate = reviewer.reject(candidate_id, reason)
    run.emit(candidate_json(candidate), [f"Rejected {candidate.id}"])


@command("supersede", project=True)
@_candidate_id
@click.option("--replacement", required=True, metavar="MEMORY_ID", help="The live memory that takes its place.")
@reason_option
def supersede(run: Run, candidate_id: str, replacement: str, reason: str) -> None:
    """Retire a candidate, and its memory if it has one, in favour of another memory."""
    with run.beacon.reviewer() as reviewer:
        candidate = reviewer.supersede(candidate_id, replacement, reason)
    run.emit(candidate_json(candidate), [f"Superseded {candidate.id} with {candidate.superseded_by}"])
