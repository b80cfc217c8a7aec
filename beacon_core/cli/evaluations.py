"""`beacon memory evaluations list|show`."""

import click

from beacon_core.app import App
from beacon_core.cli.command import command, page_of, page_size, paging
from beacon_core.evaluation import rubric
from beacon_core.memory.views import evaluation_json
from beacon_core.model.evaluation import Evaluation
from beacon_core.system.output import row


@command("list", project=True)
@paging(25)
def list_evaluations(app: App, limit: int, page: int, query: str) -> None:
    """List this project's evaluations, newest first."""
    words = query.casefold().split()
    with app.store() as store:
        found = [
            each
            for each in store.all(Evaluation, app.project_scope(store).ids)
            if all(word in f"{_summary(each)} {each.trace_title} {each.evaluator}".casefold() for word in words)
        ]
    shown = page_of(found, page_size(limit), page)
    app.emit([evaluation_json(each) for each in shown], (f"{_summary(each)}\t{each.trace_title}" for each in shown))


@command("show", project=True)
@click.argument("evaluation_id")
def show(app: App, evaluation_id: str) -> None:
    """Print an evaluation's answers."""
    with app.store() as store:
        evaluation = store.find(Evaluation, evaluation_id)
    answers = evaluation.verdict.answers
    lines = [
        row(
            each.id, f"{each.probability:.2f}", "" if each.confidence is None else f"{each.confidence:.2f}", each.reason
        )
        for each in answers
    ]
    if reason := rubric.shortfall(answers):
        lines.append(f"Not promoted: {reason}")
    app.emit(evaluation_json(evaluation), [_summary(evaluation), *lines])


def _summary(evaluation: Evaluation) -> str:
    return row(evaluation.id, evaluation.trace_id, evaluation.status, f"{rubric.score(evaluation.verdict.answers):.2f}")
