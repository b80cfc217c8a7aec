"""`beacon memory candidates create --from`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click
from attrs import asdict

from beacon_core.app import App
from beacon_core.cli.command import read_text
from beacon_core.errors import BeaconError
from beacon_core.learning.digest.parts import PartId
from beacon_core.learning.drafts import parse_batch
from beacon_core.memory.distilling.filing import Filed, Filing
from beacon_core.memory.distilling.project_history import ProjectHistory
from beacon_core.memory.views import candidate_json
from beacon_core.system.output import row
from beacon_core.text.cleaning import count

_LONGEST_BATCH = 2_000_000


@contextmanager
def project_history(app: App, trace_ids: Sequence[str] = (), part: PartId | None = None) -> Iterator[ProjectHistory]:
    """Open the project that `--project` names, else the part's or the first trace's, else the current one."""
    with app.store() as store:
        may_be_elsewhere = trace_ids or (part and not part.is_of(app.project_scope(store).ids))
    with app.fresh_index() if may_be_elsewhere else app.project_index() as index, app.store() as store:
        scope = app.project_scope(store, index)
        if not app.folder:
            origins = [index.find(trace_ids[0]).project] if trace_ids else []
            if part and not part.is_of(scope.ids):
                origins = [each for each in index.projects() if part.is_of([each.id])]
            if origins and origins[0].id:
                scope = app.scope(origins[0], store, index)
        yield ProjectHistory(app, index, store, scope)


def file_batch(app: App, source: str) -> None:
    try:
        text = read_text(source, _LONGEST_BATCH, errors="strict")
    except UnicodeError:
        raise BeaconError("the batch is not UTF-8, so nothing was stored; save it as that") from None
    if len(text) > _LONGEST_BATCH:
        raise BeaconError(f"the batch has over {_LONGEST_BATCH:,} characters, so nothing was stored; split it")
    batch = parse_batch(text)
    part = PartId.parse(batch.part) if batch.part else None
    with project_history(app, part=part) as history:
        filed = Filing(history).file(batch.lessons, part, "agent")
    summary = f"{count(len(filed.created), 'draft')} filed, {len(filed.refused)} refused."
    if part:
        summary += " The part is marked as read."
    if filed.refused:
        summary += " Mend the refused ones and send them again, or drop them."
    app.emit(filed_json(filed), [*filed_lines(filed), summary])
    if filed.refused:
        raise click.exceptions.Exit(1)


def filed_json(filed: Filed) -> dict[str, object]:
    return {"created": [candidate_json(each) for each in filed.created], "refused": list(map(asdict, filed.refused))}


def filed_lines(filed: Filed) -> Iterator[str]:
    for candidate in filed.created:
        yield row(candidate.id[:18], count(candidate.sessions, "session"), candidate.lesson.title)
        yield from (f"    Check: {each.text}" for each in candidate.marks)
    for refusal in filed.refused:
        yield row("refused", refusal.title)
        yield f"    {refusal.reason}"
