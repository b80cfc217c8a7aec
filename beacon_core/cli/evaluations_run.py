"""`beacon memory evaluations run`."""

import json
from collections.abc import Iterator
from functools import cache

import click

from beacon_core.cli import output
from beacon_core.cli.duration import DURATION
from beacon_core.cli.output import row
from beacon_core.cli.period import period_options
from beacon_core.cli.run import Run, command, page_size, paging
from beacon_core.environment import Environment
from beacon_core.evaluation import rubric
from beacon_core.interfaces import Evaluator
from beacon_core.memory.views import candidate_json, evaluation_json
from beacon_core.model.codec import present
from beacon_core.registry import Registry
from beacon_core.services.evaluations import Job, Outcome, Scoring, variables_of
from beacon_core.services.trace_choice import TraceChoice, traces_to_score
from beacon_core.text.cleaning import count
from beacon_core.traces.views import Json, project_json

_SETTINGS = "beacon.settings"


@cache
def _setting_options() -> list[click.Parameter]:
    options: list[click.Parameter] = []
    for evaluator in Registry(Environment.current(), output.warn).all(Evaluator).values():
        for setting in evaluator.settings:

            def keep(ctx: click.Context, _: object, value: str, key: object = (evaluator.name, setting.name)) -> None:
                if value is not None:
                    ctx.meta.setdefault(_SETTINGS, {})[key] = value

            sources = ", then ".join(filter(None, (*variables_of(evaluator, setting), setting.default)))
            flag = f"--{evaluator.name}-{setting.name}".replace("_", "-")
            options.append(click.Option([flag], help=f"{setting.help} [{sources}]", callback=keep, expose_value=False))
    return options


class _WithSettings(click.Command):
    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *_setting_options()]


@command("run", project=True, traces=True, cls=_WithSettings)
@click.option("--trace", "trace_ids", multiple=True, help="Score just this trace; may be repeated.")
@click.option("--harness", default="", help="Only this harness's traces.")
@period_options
@click.option("--all-projects", is_flag=True, help="Not just the working directory's project, or --project's.")
@click.option("--this-project", is_flag=True, hidden=True, expose_value=False)
@paging(25)
@click.option("--evaluator", default="", help="Which evaluator. [BEACON_EVALUATOR, then jev]")
@click.option("--dry-run", is_flag=True, help="Show what would be sent, where and at what cost; send nothing.")
@click.option("--show-payload", is_flag=True, help="Print each exact request body. Implies --dry-run.")
@click.option("--force", is_flag=True, help="Score unchanged traces again.")
@click.option("--concurrency", type=click.IntRange(1, 32), default=4, show_default=True, help="Calls at once.")
@click.option("--timeout", type=DURATION, default="10s", show_default=True, help="For each attempt.")
@click.option(
    "--cost-per-trace", "--jev-cost-per-trace", "cost", type=click.FloatRange(0, 1e6), help="Estimate in USD."
)
def run_evaluations(
    run: Run,
    trace_ids: tuple[str, ...],
    harness: str,
    since: str,
    until: str,
    all_projects: bool,
    limit: int,
    page: int,
    query: str,
    evaluator: str,
    dry_run: bool,
    show_payload: bool,
    force: bool,
    concurrency: int,
    timeout: float,
    cost: float | None,
) -> None:
    """Score traces, and put those that pass up for review.

    It selects this project's newest traces. A remote evaluator is sent a redacted extract of each.
    With --trace, --project says where the results are filed.
    """
    if all_projects and run.project:
        raise click.UsageError("give --project or --all-projects, not both")
    beacon, chosen, dry_run = run.beacon, run.chosen_project(), dry_run or show_payload
    scoring = Scoring(beacon, evaluator, click.get_current_context().meta.get(_SETTINGS, {}), timeout)
    if not dry_run:
        scoring.check()
    with run.index() as index, beacon.store() as store:
        choice = TraceChoice(
            trace_ids=trace_ids,
            harness=harness,
            since=since,
            until=until,
            query=query,
            project=run.project,
            all_projects=all_projects,
            page=page,
            page_size=page_size(limit, unlimited=500, cap=2000),
        )
        traces = traces_to_score(beacon, index, store, choice)
        outcome = scoring.plan(index, traces, chosen if trace_ids else None, force=force, cost=cost)
    if not dry_run:
        with output.progress("Scoring") as progress:
            scoring.run(outcome, concurrency, progress)
    data = {
        "dry_run": dry_run,
        **present(project=chosen and project_json(chosen)),
        "store_path": str(beacon.store_path),
        "evaluator": scoring.label,
        "destination": scoring.destination,
        "remote": scoring.evaluator.remote,
        **(scoring.readiness() if dry_run else {}),
        "trace_count": len(traces),
        "estimated_calls": len(outcome.calls),
        "estimated_cost_usd": round(sum(job.preview.cost_usd for job in outcome.calls), 9),
        **({"previews": [_preview_json(job, show_payload) for job in outcome.jobs]} if dry_run else {}),
        "evaluations": [evaluation_json(each) for each in outcome.evaluations],
        "candidates": [candidate_json(each) for each in outcome.candidates],
        "unchanged": [evaluation_json(job.earlier) for job in outcome.jobs if job.earlier],
        "failures": [{"trace_id": trace, "error": error} for trace, error in outcome.failures.items()],
    } | present(stopped=outcome.stopped)
    run.emit(data, _preview_lines(data, outcome, show_payload) if dry_run else _result_lines(data, outcome))
    for trace_id, error in outcome.failures.items():
        if error != outcome.stopped:
            output.note(f"error: {trace_id}: {error}")
    if outcome.stopped:
        output.fail(outcome.stopped)
    if outcome.failures:
        raise click.exceptions.Exit(1)


def _preview_json(job: Job, show_payload: bool) -> Json:
    return {
        "trace_id": job.trace.id,
        "title": job.trace.title,
        "event_count": job.trace.event_count,
        "estimated_calls": 0 if job.earlier else 1,
        "estimated_cost_usd": 0 if job.earlier else job.preview.cost_usd,
        "payload_bytes": len(job.preview.payload.encode()),
        "project": project_json(job.project),
    } | present(
        reason=job.earlier and "already scored and unchanged",
        payload=show_payload and job.preview.payload and json.loads(job.preview.payload),
    )


def _preview_lines(data: Json, outcome: Outcome, show_payload: bool) -> Iterator[str]:
    where = f"to {data['destination'] or data['evaluator']}" if data["remote"] else "on this machine"
    yield (
        f"Dry run: {count(data['trace_count'], 'trace')}, {count(data['estimated_calls'], 'call')} {where}, "
        f"about ${data['estimated_cost_usd']:.6f}"
    )
    if data.get("retention"):
        yield f"Retention: {data['retention']}"
    for job in outcome.jobs:
        cost = "already scored" if job.earlier else f"${job.preview.cost_usd:.6f}"
        yield row(job.trace.id, job.trace.title, job.project.path, cost)
        if show_payload and job.preview.payload:
            yield job.preview.payload


def _result_lines(data: Json, outcome: Outcome) -> Iterator[str]:
    yield f"Scored {count(len(outcome.evaluations), 'trace')}; stored in {data['store_path']}"
    for each in outcome.evaluations:
        yield row(each.id, each.trace_id, f"{rubric.score(each.verdict.answers):.2f}", each.status)
    for each in (*outcome.evaluations, *(job.earlier for job in outcome.jobs if job.earlier)):
        if reason := rubric.shortfall(each.verdict.answers):
            yield f"Not promoted: {each.id} ({reason})"
    yield from (row(each.id, each.state, each.lesson.kind) for each in outcome.candidates)
    if data["unchanged"]:
        yield f"{count(len(data['unchanged']), 'trace')} already scored and unchanged; --force scores them again"
