"""`beacon memory candidates ...`."""

import re

import click
from attrs import evolve

from beacon_core.app import App
from beacon_core.cli.command import command, page_of, page_size, paging
from beacon_core.cli.effects import effect_lines, effects_json, origin_lines, quote_lines
from beacon_core.cli.lesson_options import kind_filter, lesson_lines, reason_option, wording_options
from beacon_core.memory import effects, lessons, proposals
from beacon_core.memory.distilling.drafted import best_first
from beacon_core.memory.effects import Effects
from beacon_core.memory.lessons import Wording
from beacon_core.memory.proposals import Citation, Request
from beacon_core.memory.repository.absence import lacking
from beacon_core.memory.repository.contents import Repository
from beacon_core.memory.review import candidate_of
from beacon_core.memory.views import candidate_json, memory_json
from beacon_core.model.codec import present
from beacon_core.model.memory import STATES, Candidate
from beacon_core.system.output import row, warn

_candidate_id = click.argument("candidate_id")


def _numbers(value: str | None) -> list[range]:
    ranges = []
    for part in value.split(",") if value else ():
        found = re.fullmatch(r"\s*#?(\d{1,9})\s*(?:[-–]\s*#?(\d{1,9})\s*)?", part)
        if not found or not (numbers := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise click.BadParameter("give event numbers such as 14-19 or 3,7-9")
        ranges.append(numbers)
    return ranges


@command("create", project=True, traces=True)
@click.option("--suggestion", "suggestion_id", default="", help="Start from this suggestion's draft and evidence.")
@click.option(
    "--pattern", "pattern_id", default="", help="Or write the lesson of this pattern, which it stays linked to."
)
@click.option("--trace", "trace_ids", multiple=True, help="Or cite this session, as ID or ID#14-19; may be repeated.")
@click.option(
    "--events",
    callback=lambda ctx, param, value: _numbers(value),
    help="With one --trace, the events that show it, such as 14-19.",
)
@click.option("--from", "source", metavar="FILE|-", help="Or check and file a model's batch of drafts, as JSON.")
@wording_options
def create(
    app: App,
    suggestion_id: str,
    pattern_id: str,
    trace_ids: tuple[str, ...],
    events: list[range],
    source: str | None,
    wording: Wording,
) -> None:
    """Put a lesson up for review. A rule that you simply state needs no evidence."""
    if source is not None:
        if suggestion_id or pattern_id or trace_ids or events or wording != Wording():
            raise click.UsageError("--from takes each lesson and its evidence from the batch; drop the other flags")
        from beacon_core.cli.batches import file_batch

        file_batch(app, source)
        return
    if suggestion_id and (pattern_id or trace_ids):
        raise click.UsageError("give either --suggestion ID, or any of --pattern ID and --trace ID")
    cited = _citations(trace_ids, events)
    if not (suggestion_id or pattern_id):
        _require_whole_lesson(wording)
    request = Request(
        suggestion_id=suggestion_id, pattern_id=pattern_id, cited=cited, wording=wording, folder=app.folder
    )
    if app.needs_sync and (suggestion_id or pattern_id or cited):
        app.refresh_with_progress()
    candidate = proposals.propose(app, request)
    line = row(candidate.id, candidate.state, candidate.lesson.kind, candidate.project.path)
    app.emit(candidate_json(candidate), [line])


@command("list", project=True)
@paging(25)
@click.option("--state", type=click.Choice(STATES), help="Only candidates in this state.")
@kind_filter
@click.option("--ranked", is_flag=True, help="Those that wait, best first as in `review`, with their marks.")
def list_candidates(
    app: App, limit: int, page: int, query: str, state: str | None, kind: str | None, ranked: bool
) -> None:
    """List this project's candidates, in every state."""
    with app.store() as store:
        found = [each for each in store.all(Candidate, app.project_scope(store).ids) if state in (None, each.state)]
    if ranked:
        found = best_first(each for each in found if each.state == "candidate")
    shown = page_of(lessons.containing(found, query, kind or ""), page_size(limit), page)
    lines = []
    for each in shown:
        lines.append(row(each.id, each.state, each.lesson.kind, each.lesson.title))
        if ranked:
            lines += (f"    {line}" for line in origin_lines(each))
    app.emit([candidate_json(each) for each in shown], lines)


@command("show", project=True)
@_candidate_id
def show(app: App, candidate_id: str) -> None:
    """Print a candidate, what approving it would change, and the history of its review."""
    with app.store() as store:
        candidate = candidate_of(store, candidate_id)
        history = store.history(candidate.id)
        ids = app.scope(candidate.project, store).ids
        found = effects.of(store, candidate, ids) if candidate.state == "candidate" else Effects()
    redact = app.registry.redaction()
    found, lesson = found.redacted(redact), lessons.redacted(candidate.lesson, redact)
    lines = [row(candidate.id, candidate.state, lesson.kind), *lesson_lines(lesson, candidate.evidence, history)]
    lines += [*quote_lines(candidate.evidence), *origin_lines(candidate)]
    if changes := list(effect_lines(found, lesson)):
        lines += ["", *changes] if found.obstacle else ["", "If it is approved:", *changes]
    app.emit(candidate_json(evolve(candidate, lesson=lesson), history) | effects_json(candidate, found, lesson), lines)


@command("approve", project=True)
@_candidate_id
@wording_options
@reason_option
def approve(app: App, candidate_id: str, wording: Wording, reason: str) -> None:
    """Make a candidate or a suggestion a memory, in your words if you give any."""
    candidate_id = _taken_into_review(app, candidate_id)
    with app.reviewer() as reviewer:
        approval = reviewer.approve(candidate_id, wording, reason)
        root = None if approval.candidate.retirement else reviewer.tree_of(approval.memory.project)
    candidate, memory, done = approval.candidate, approval.memory, approval.effects.redacted(reviewer.redact)
    absent = lacking(memory.lesson, Repository(root)) if root else []
    for problem in absent:
        warn(f"in today's repository, {problem}; mend the lesson with `beacon memory edit {memory.id[:15]}`")
    for other in approval.near_duplicates:
        warn(
            f"this is a near-duplicate of {other.id} ({other.lesson.title}); to keep only the new one, run "
            f"`beacon memory candidates supersede {other.candidate_id} --replacement {memory.id}`"
        )
    described = candidate_json(candidate) | effects_json(candidate, done, memory.lesson)
    data = {"candidate": described, "memory": memory_json(memory)}
    data |= present(near_duplicates=[other.id for other in approval.near_duplicates], absent=absent)
    heading = f"Approved {candidate.id}" + ("" if candidate.retirement else f" as memory {memory.id}")
    app.emit(data, [heading, *effect_lines(done, memory.lesson)])


@command("reject", project=True)
@_candidate_id
@reason_option
def reject(app: App, candidate_id: str, reason: str) -> None:
    """Turn a candidate or a suggestion down."""
    candidate_id = _taken_into_review(app, candidate_id)
    with app.reviewer() as reviewer:
        candidate = reviewer.reject(candidate_id, reason)
    app.emit(candidate_json(candidate), [f"Rejected {candidate.id}"])


@command("reopen", project=True)
@_candidate_id
@reason_option
def reopen(app: App, candidate_id: str, reason: str) -> None:
    """Put a rejected candidate back up for review."""
    with app.reviewer() as reviewer:
        candidate = reviewer.reopen(candidate_id, reason)
    app.emit(candidate_json(candidate), [f"Reopened {candidate.id}; it waits in `beacon memory review`"])


@command("supersede", project=True)
@_candidate_id
@click.option("--replacement", required=True, metavar="MEMORY_ID", help="The live memory that takes its place.")
@reason_option
def supersede(app: App, candidate_id: str, replacement: str, reason: str) -> None:
    """Retire a candidate, and its memory if it has one, in favour of another memory."""
    with app.reviewer() as reviewer:
        candidate = reviewer.supersede(candidate_id, replacement, reason)
    app.emit(candidate_json(candidate), [f"Superseded {candidate.id} with {candidate.superseded_by}"])


def _citations(trace_ids: tuple[str, ...], events: list[range]) -> list[Citation]:
    if events and len(trace_ids) != 1:
        raise click.UsageError("--events goes with one --trace; with several, write each as ID#14-19")
    parts = (each.partition("#") for each in trace_ids)
    return [Citation(name, events or _numbers(numbers)) for name, _, numbers in parts]


def _require_whole_lesson(wording: Wording) -> None:
    if missing := [f"--{name}" for name in ("kind", "title", "body") if getattr(wording, name) is None]:
        raise click.UsageError(f"a lesson of your own needs {' and '.join(missing)}; or start from --suggestion ID")


def _taken_into_review(app: App, wanted: str) -> str:
    """Return a candidate's id as it is, and for a suggestion's, that of its candidate."""
    if not wanted.startswith(("suggestion_", "pattern_")):
        return wanted
    return proposals.propose(app, Request(suggestion_id=wanted, wording=Wording(), folder=app.folder)).id
