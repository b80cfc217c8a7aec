"""`beacon memory evaluations run`."""

import json
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import cache

import click
from attrs import evolve
from click.core import ParameterSource

from beacon_core.app import App
from beacon_core.cli.command import command, page_size, paging
from beacon_core.cli.time_options import DURATION, period_options
from beacon_core.cli.writing import write, writing_json, writing_lines
from beacon_core.environment import Environment
from beacon_core.evaluation import rubric
from beacon_core.interfaces import Evaluator, Writer
from beacon_core.memory.distilling.unread import Choice
from beacon_core.memory.distilling.writing import Writing
from beacon_core.memory.evaluating.evaluations import Job, Outcome, Scoring
from beacon_core.memory.evaluating.plugin_settings import variables_of
from beacon_core.memory.evaluating.trace_choice import TraceChoice, traces_to_score
from beacon_core.memory.views import candidate_json, evaluation_json
from beacon_core.model.codec import present
from beacon_core.model.project import Project
from beacon_core.model.trace import Trace
from beacon_core.registry import Registry
from beacon_core.system import output
from beacon_core.system.output import row
from beacon_core.text.cleaning import count
from beacon_core.traces.views import Json, project_json

_SETTINGS = "beacon.settings"


@cache
def _setting_options() -> list[click.Parameter]:
    options: list[click.Parameter] = []
    registry = Registry(Environment.current(), output.warn)
    with redirect_stdout(sys.stderr):
        plugins: list[Evaluator | Writer] = [*registry.all(Evaluator).values(), *registry.all(Writer).values()]
    for plugin in plugins:
        for setting in plugin.settings:

            def keep(ctx: click.Context, _: object, value: str, key: object = (plugin.name, setting.name)) -> None:
                if value is not None:
                    ctx.meta.setdefault(_SETTINGS, {})[key] = value

            sources = ", then ".join(filter(None, (*variables_of(plugin, setting), setting.default)))
            flag = f"--{plugin.name}-{setting.name}".replace("_", "-")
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
@click.option("--writer", default="", help="Have this writer's model draft lessons. Alone, it calls no evaluator.")
@click.option(
    "--max-tokens", type=click.IntRange(1), default=500_000, show_default=True, help="The most that a writer may use."
)
@click.option("--dry-run", is_flag=True, help="Show what would be sent, where and at what cost; send nothing.")
@click.option("--show-payload", is_flag=True, help="Print each exact request body. Implies --dry-run.")
@click.option("--force", is_flag=True, help="Score or distil unchanged traces again.")
@click.option("--concurrency", type=click.IntRange(1, 32), default=4, show_default=True, help="Calls at once.")
@click.option("--timeout", type=DURATION, help="For each attempt. [10s; 5m for a writer]")
@click.option(
    "--cost-per-trace", "--jev-cost-per-trace", "cost", type=click.FloatRange(0, 1e6), help="Estimate in USD."
)
def run_evaluations(
    app: App,
    trace_ids: tuple[str, ...],
    harness: str,
    since: str,
    until: str,
    all_projects: bool,
    limit: int,
    page: int,
    query: str,
    evaluator: str,
    writer: str,
    max_tokens: int,
    dry_run: bool,
    show_payload: bool,
    force: bool,
    concurrency: int,
    timeout: float | None,
    cost: float | None,
) -> None:
    """Score traces, or have a writer draft lessons from them. No other command sends anything.

    It selects this project's newest traces. A remote evaluator is sent a redacted extract of each.
    A writer is sent the digest of all that nobody has distilled or, with --evaluator, of the traces that pass.
    With --trace, --project says where the results are filed.
    """
    if all_projects and app.folder:
        raise click.UsageError("give --project or --all-projects, not both")
    dry_run = dry_run or show_payload
    flags = click.get_current_context().meta.get(_SETTINGS, {})
    scoring = Scoring(app, evaluator, flags, timeout or 10) if evaluator or not writer else None
    writing = Writing(app, writer, flags, timeout or 300, max_tokens) if writer else None
    for each in (scoring, writing):
        if each and not dry_run:
            each.settings.check()
    choice = TraceChoice(
        trace_ids=trace_ids,
        harness=harness,
        since=since,
        until=until,
        query=query,
        project=app.folder,
        all_projects=all_projects,
        page=page,
        page_size=page_size(limit, unlimited=500, cap=2000),
    )
    traces = _chosen_traces(app, choice, for_scoring=bool(scoring))
    data: Json = {"dry_run": dry_run, "store_path": str(app.store_path)}
    lines: list[str] = []
    if scoring:
        chosen = app.project_at(app.folder) if app.folder else None
        with app.fresh_index() as index:
            outcome = scoring.plan(index, traces or [], chosen if trace_ids else None, force=force, cost=cost)
        if not dry_run:
            with output.progress("Scoring") as progress:
                scoring.run(outcome, concurrency, progress)
        data |= _scoring_json(chosen, scoring, outcome, len(traces or []), dry_run, show_payload)
        lines += _preview_lines(data, outcome, show_payload) if dry_run else _result_lines(data, outcome)
        traces = _may_pass(outcome) if dry_run else _passed(outcome)
    if writing and not data.get("stopped"):
        harness = harness and app.harness_name(harness)
        write(app, writing, Choice(harness=harness, since=since, until=until, again=force), traces, dry_run=dry_run)
        data = _joined(data, writing_json(writing, dry_run=dry_run, show_payload=show_payload))
        lines += writing_lines(writing, dry_run=dry_run, show_payload=show_payload)
    app.emit(data, lines)
    _report_failures(data)


def _chosen_traces(app: App, choice: TraceChoice, *, for_scoring: bool) -> list[Trace] | None:
    """Return the traces that the flags select, or None for a writer alone, which reads the project's whole history."""
    has_limit = click.get_current_context().get_parameter_source("limit") != ParameterSource.DEFAULT
    is_paged = for_scoring or choice.page > 1 or has_limit
    if not (is_paged or choice.trace_ids or choice.query or choice.all_projects):
        return None
    with app.fresh_index() as index, app.store() as store:
        return traces_to_score(app, index, store, choice if is_paged else evolve(choice, page_size=10**9))


def _passed(outcome: Outcome) -> list[Trace]:
    evaluations = (*outcome.evaluations, *(job.earlier for job in outcome.jobs if job.earlier))
    passed = {each.trace_id for each in evaluations if not rubric.shortfall(each.verdict.answers)}
    return [job.trace for job in outcome.jobs if job.trace.id in passed]


def _may_pass(outcome: Outcome) -> list[Trace]:
    return [*_passed(outcome), *(job.trace for job in outcome.calls)]


def _joined(scored: Json, written: Json) -> Json:
    """Return both halves' keys. Where both have one, lists and estimates add up, and the writer's other is renamed."""
    data = dict(scored)
    for key, value in written.items():
        if key in ("previews", "failures", "estimated_calls", "estimated_cost_usd") and key in data:
            data[key] += value
        else:
            data[f"writer_{key}" if key in data else key] = value
    return data


def _report_failures(data: Json) -> None:
    for failure in data["failures"]:
        if failure["error"] != data.get("stopped"):
            output.note(f"error: {failure.get('trace_id') or failure['part'][:40]}: {failure['error']}")
    if "stopped" in data:
        output.fail(data["stopped"])
    if data["failures"] or data.get("refused"):
        raise click.exceptions.Exit(1)


def _scoring_json(
    chosen: Project | None, scoring: Scoring, outcome: Outcome, traces: int, dry_run: bool, show_payload: bool
) -> Json:
    return {
        **present(project=chosen and project_json(chosen)),
        "evaluator": scoring.label,
        "destination": scoring.destination,
        "remote": scoring.evaluator.remote,
        **(scoring.settings.readiness() if dry_run else {}),
        "trace_count": traces,
        "estimated_calls": len(outcome.calls),
        "estimated_cost_usd": round(sum(job.preview.cost_usd for job in outcome.calls), 9),
        **({"previews": [_preview_json(job, show_payload) for job in outcome.jobs]} if dry_run else {}),
        "evaluations": [evaluation_json(each) for each in outcome.evaluations],
        "candidates": [candidate_json(each) for each in outcome.candidates],
        "unchanged": [evaluation_json(job.earlier) for job in outcome.jobs if job.earlier],
        "failures": [{"trace_id": trace, "error": error} for trace, error in outcome.failures.items()],
    } | present(stopped=outcome.stopped)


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
