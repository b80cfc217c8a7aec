"""The writer's half of `beacon memory evaluations run`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import evolve

from beacon_core.app import App
from beacon_core.cli.batches import filed_json, filed_lines
from beacon_core.memory.distilling.project_history import ProjectHistory
from beacon_core.memory.distilling.unread import Choice
from beacon_core.memory.distilling.writing import Writing
from beacon_core.model.codec import present
from beacon_core.model.trace import Trace
from beacon_core.system import output
from beacon_core.text.cleaning import count
from beacon_core.traces.projects import Scope
from beacon_core.traces.views import Json


def write(app: App, writing: Writing, choice: Choice, traces: Sequence[Trace] | None, *, dry_run: bool) -> None:
    """Distil these traces, each under its own project; or, given None, all of this project that `choice` selects."""
    if not dry_run:
        with app.store(write=True) as store:
            store.prove_writable()
    with app.fresh_index() as index, app.store() as store:
        chosen = {app.project_scope(store, index): choice} if traces is None else {}
        by_project: dict[Scope, list[str]] = defaultdict(list)
        for trace in traces or ():
            if trace.project.id:
                by_project[app.scope(trace.project, store, index)].append(trace.id)
            else:
                output.warn(f"{trace.id} is in no known repository and was left out; see `beacon memory projects`")
        chosen |= {scope: evolve(choice, traces=tuple(ids)) for scope, ids in by_project.items()}
        for scope, own in chosen.items():
            history = ProjectHistory(app, index, store, scope)
            if dry_run:
                writing.plan(history, own)
            else:
                with output.progress(f"Distilling {scope.project.name}") as progress:
                    writing.run(history, own, progress)


def writing_json(writing: Writing, *, dry_run: bool, show_payload: bool) -> Json:
    written = writing.written
    data = {"writer": writing.writer.name, "destination": writing.destination, "remote": writing.writer.remote}
    data |= filed_json(written.filed) | {"token_cap_reached": written.capped}
    if not dry_run:
        usage = {"input_tokens": written.input_tokens, "output_tokens": written.output_tokens}
        failures = [{"part": part, "error": error} for part, error in written.failures.items()]
        data |= {"parts": written.answered, "usage": usage | present(cost_usd=written.cost_usd or None)}
        return data | {"failures": failures} | present(stopped=written.stopped)
    previews = [
        {"part": str(each.part), "estimated_tokens": each.tokens, "payload_bytes": len(each.preview.payload.encode())}
        | present(payload=show_payload and each.preview.payload and json.loads(each.preview.payload))
        for each in written.planned
    ]
    estimates = {
        "estimated_calls": len(previews),
        "estimated_tokens": written.input_tokens,
        "estimated_cost_usd": round(sum(each.preview.cost_usd for each in written.planned), 9),
    }
    return data | writing.settings.readiness() | estimates | {"previews": previews, "failures": []}


def writing_lines(writing: Writing, *, dry_run: bool, show_payload: bool) -> Iterator[str]:
    written = writing.written
    if dry_run:
        where = f"to {writing.destination}" if writing.writer.remote else "on this machine"
        yield f"Dry run: {count(len(written.planned), 'part')} {where}, about {written.input_tokens:,} tokens in"
        readiness = writing.settings.readiness()
        if "retention" in readiness:
            yield f"Retention: {readiness['retention']}"
        if not readiness["ready"]:
            yield f"A real run would not start: {readiness['not_ready_reason']}"
        if show_payload:
            yield from (each.preview.payload for each in written.planned)
    else:
        yield from filed_lines(written.filed)
        yield (
            f"Distilled {count(written.answered, 'part')} with {written.input_tokens:,} tokens in and "
            f"{written.output_tokens:,} out: {count(len(written.filed.created), 'draft')} for `beacon memory review`, "
            f"{len(written.filed.refused)} refused"
        )
    if written.capped:
        yield "More is left than --max-tokens allows; another run continues from there."
