"""`beacon memory export|import`."""

from collections.abc import Iterable, Iterator, Sequence

import click

from beacon_core import App, Problem, command
from beacon_core.toolkit.sharing import FOLDER, Offer, exporting, importing, standing
from beacon_core.toolkit.terminal import (
    candidate_json,
    effect_lines,
    effects_json,
    indented,
    lesson_lines,
    note,
    origin_lines,
    problem_json,
    row,
    warn,
)
from beacon_core.toolkit.text import Json, count


@command("export", project=True)
@click.option("--force", is_flag=True, help="Undo changes that you have not imported, and write deleted files again.")
@click.option("--redact", is_flag=True, help="Accept redactions in your lessons, and in files that others wrote.")
def export(app: App, force: bool, redact: bool) -> None:
    """Write this project's lessons to .agents/memory/, for you to commit."""
    root, outbound = app.required_root(), app.registry.redaction(outbound=True)
    with app.reviewer() as reviewer:
        consent = exporting.Consent(force=force, redact=redact)
        done = exporting.export(reviewer, app.project_scope(reviewer.store), root, outbound, consent)
    data = {
        "written": list(map(str, done.written)),
        "removed": list(map(str, done.removed)),
        "unchanged": done.unchanged,
        "left_out": [each.id for each in done.left_out],
    }
    lines = [
        *(f"Wrote {path}" for path in done.written),
        *(f"Removed {path}, whose lesson you forgot or retired" for path in done.removed),
        *(f"Left out {each.id}, whose file is no longer here" for each in done.left_out),
        f"{count(len(done.written), 'file')} written, {done.unchanged} unchanged, in {root / FOLDER}",
    ]
    if done.left_out:
        lines.append("`beacon memory import` offers to retire what was left out; export with --force writes it again.")
    _finish(app, data, lines, done.warnings, done.problems)


@command("import", project=True)
@click.option("--approve", is_flag=True, help="Approve all of them without a review, and print what that changed.")
@click.option(
    "--trust/--no-trust", default=None, help="From now on serve the default branch's files with no review, or stop."
)
def import_(app: App, approve: bool, trust: bool | None) -> None:
    """Bring new, changed and deleted files from .agents/memory/ in as candidates."""
    root, outbound = app.required_root(), app.registry.redaction(outbound=True)
    with app.reviewer() as reviewer, reviewer.store.transaction():
        store, scope = reviewer.store, app.project_scope(reviewer.store)
        if trust is not None:
            standing.set_trust(app, store, root, trusted=trust)
        taken_back = importing.take_back_trusted(store, scope) if trust is False else []
        committed, trusted = standing.committed(app, store, root), standing.trust_of(app, store, root)
        done = importing.import_(reviewer, scope, root, outbound, approve=approve, committed=committed)
    offers = [Offer(each.candidate, each.effects.redacted(reviewer.redact)) for each in done.offers]
    data = {
        "candidates": [_offer_json(each) for each in offers],
        "superseded": done.superseded,
        "unchanged": done.unchanged,
        "trusted_branch": trusted and trusted.branch,
    }
    pending = sum(each.candidate.state == "candidate" for each in offers)
    outcomes = [f"{len(offers) - pending} approved"] if approve or trusted else []
    outcomes += [f"{pending} to review with `beacon memory review`"] if pending or not outcomes else []
    lines = [line for each in offers for line in _offer_lines(each)]
    lines.append(f"{', '.join(outcomes)}; {done.unchanged} unchanged, in {root / FOLDER}")
    if trusted:
        lines.append(f"What {trusted.branch} has there is served with no review, until you give --no-trust.")
    elif trust is False:
        lines.append(
            f"No branch is trusted; {count(len(taken_back), 'lesson')} that you never reviewed went out of use."
        )
    _finish(app, data, lines, done.warnings, done.problems)


def _offer_json(offer: Offer) -> Json:
    return candidate_json(offer.candidate) | effects_json(offer.candidate, offer.effects, offer.candidate.lesson)


def _offer_lines(offer: Offer) -> Iterator[str]:
    """Describe an imported change. One that was approved unread is printed whole; the rest are read in review."""
    candidate, lesson = offer.candidate, offer.candidate.lesson
    yield row(candidate.id, candidate.state, lesson.kind, lesson.title)
    details: list[str] = []
    if candidate.retirement:
        details.append(lesson.body)
    elif candidate.state == "approved" and not offer.effects.rewords:
        details += [*filter(None, list(lesson_lines(lesson, candidate.evidence, ()))[1:]), *origin_lines(candidate)]
    yield from indented("\n".join((*details, *effect_lines(offer.effects, lesson))))


def _finish(
    app: App, data: Json, lines: Iterable[str], warnings: Sequence[Problem], problems: Sequence[Problem]
) -> None:
    found = {"warnings": warnings, "problems": problems}
    app.emit(data | {key: [problem_json(each) for each in group] for key, group in found.items()}, lines)
    for each in warnings:
        warn(f"{each.path}: {each.problem}")
    for each in problems:
        note(f"error: {each.path}: {each.problem}")
    if problems:
        raise click.exceptions.Exit(1)
