"""`beacon endpoint traces list|search|show`."""

import re
from itertools import islice
from typing import NamedTuple

import click

from beacon_core.app import App
from beacon_core.cli.command import command, page_of, page_size, paging
from beacon_core.cli.event_lines import event_lines, hit_lines
from beacon_core.cli.time_options import period_options
from beacon_core.learning.endings import ending_in, ending_json
from beacon_core.learning.runs import with_status
from beacon_core.model.codec import present
from beacon_core.model.event import EVENT_TYPES, STATUSES
from beacon_core.system.output import note, row, warn
from beacon_core.text.cleaning import count
from beacon_core.traces import search as searching
from beacon_core.traces import windows
from beacon_core.traces.index import Index, Selection
from beacon_core.traces.views import Json, event_json, trace_json

_TYPE_ALIASES = {
    "agent_text": "agent_message",
    "agent_thinking": "agent_reasoning",
    "tool_result": "tool_call",
}
# The original Beacon's types that nothing here has; scripts may still ask for them.
_UNUSED_TYPES = frozenset(("approval", "token_usage", "other"))
_EXCERPTS = 2
"""Of each trace that a search lists."""


def _event_types(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> frozenset[str]:
    names = {name.strip().lower() for value in values for name in value.split(",")} - {""}
    types = frozenset(_TYPE_ALIASES.get(name, name) for name in names)
    if unknown := types - EVENT_TYPES - _UNUSED_TYPES:
        raise click.BadParameter(f"{min(unknown)!r} is not one of {', '.join(sorted(EVENT_TYPES))}")
    return types


def _statuses(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> frozenset[str]:
    statuses = frozenset(name.strip().lower() for value in values for name in value.split(",")) - {""}
    if unknown := statuses - STATUSES:
        raise click.BadParameter(f"{min(unknown)!r} is not one of {', '.join(sorted(STATUSES))}")
    return statuses


_types = click.option(
    "--event-type",
    "types",
    multiple=True,
    callback=_event_types,
    help="Only events of these comma-separated types.",
)
_harness = click.option("--harness", default="", help="Only this harness's traces.")


def _size(limit: int) -> int:
    return page_size(limit, unlimited=500, cap=2000)


def _selection(app: App, index: Index, harness: str, since: str, until: str) -> Selection:
    project_ids = None
    if app.folder:
        with app.store() as store:
            project_ids = app.project_scope(store, index).ids
    return Selection(harness=harness and app.harness_name(harness), project_ids=project_ids, since=since, until=until)


@command("list", project=True, traces=True)
@paging(100)
@_harness
@period_options
@click.option("--state", default="", help="Sharing state; every trace is local_only.")
@click.option("--visibility", default="", help="Sharing visibility; every trace is private.")
@click.option("--event-type", expose_value=False, multiple=True, help="Accepted for older scripts; no effect.")
def list_traces(
    app: App, limit: int, page: int, query: str, harness: str, since: str, until: str, state: str, visibility: str
) -> None:
    """List the sessions of all projects, newest first."""
    size = _size(limit)
    with app.fresh_index() as index:
        selection = _selection(app, index, harness, since, until)
        matched = searching.ranked(index, query, selection)
        shown = state.lower() in ("", "local_only") and visibility.lower() in ("", "private")
        ids = [each for each in index.ids(selection) if shown and each in matched]
        traces = index.traces(page_of(ids, size, page))
    data = {
        "traces": [trace_json(trace) for trace in traces],
        "total_matched": len(ids),
        "returned": len(traces),
        "limit": size,
        "page": max(page, 1),
        "truncated": max(page, 1) * size < len(ids),
    } | present(
        filters=present(
            q=query, harness=selection.harness, state=state, visibility=visibility, since=since, until=until
        )
    )
    app.emit(data, (row(trace.id, trace.harness, trace.ended_at, trace.title) for trace in traces))
    if not ids and not app.as_json:
        note("No trace matches." if "filters" in data else "No traces. `beacon doctor` shows where Beacon looked.")


@command("search", project=True, traces=True)
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=int, help="Most results to print.  [default: 10, or 100 with --json]")
@click.option("--result-level", type=click.Choice(["trace", "event"]), default="trace", help="What to list.")
@_types
@_harness
@period_options
def search(
    app: App,
    words: tuple[str, ...],
    limit: int | None,
    result_level: str,
    types: frozenset[str],
    harness: str,
    since: str,
    until: str,
) -> None:
    """Find sessions by their prompts, replies, commands, edited paths and errors, best first.

    Those with the words as a phrase come first. Words in "double quotes" must be one.
    """
    query, size = " ".join(words), _size((100 if app.as_json else 10) if limit is None else limit)
    if flags := [word for word in words if re.fullmatch(r"--?[A-Za-z][\w-]*(?:=.*)?", word)]:
        warn(f"{flags[0]} is not a flag of this command, so it was taken as a word to search for; see --help")
    with app.fresh_index() as index:
        selection = _selection(app, index, harness, since, until)
        find = _find_events if result_level == "event" else _find_traces
        found = find(index, query, selection, types, size)
    data = {
        f"{result_level}s": found.results,
        "result_level": result_level,
        "total_matched": found.total,
        "returned": len(found.results),
        "limit": size,
        "partial": found.partial,
        "filters": present(
            q=query, harness=selection.harness, event_type=",".join(sorted(types)), since=since, until=until
        ),
    }
    if app.as_json:
        app.emit(data, [])
    elif not found.results:
        note("Nothing matches.")
    else:
        if found.partial:
            note("No session holds all of those words. These hold the most:")
        app.emit(data, found.lines)
        if more := found.total - len(found.results):
            note(f"{more:,} more; --limit {found.total} lists all.")
        note("To read on: beacon endpoint traces show ID --around-event N")


class _Found(NamedTuple):
    results: list[Json]
    lines: list[str]
    total: int
    partial: bool = False


def _find_traces(index: Index, query: str, selection: Selection, types: frozenset[str], size: int) -> _Found:
    hits: dict[str, list[searching.EventHit]] = {}
    if types:
        scores, partial = searching.ranked(index, query, selection), False
        for hit in searching.matching_events(index, query, [*scores, *index.ids(selection)], types):
            hits.setdefault(hit.trace_id, []).append(hit)
        ids = list(hits)
    else:
        scores, query, partial = searching.best_traces(index, query, selection)
        ids = list(scores)
        hits = searching.best_events(index, query, ids[:size], _EXCERPTS)
    results, lines = [], []
    for trace in index.traces(ids[:size]):
        snippets = []
        lines.append(row(trace.id, trace.harness, trace.title, trace.ended_at[:10]))
        for hit in hits.get(trace.id, [])[:_EXCERPTS]:
            ending = ending_in(index, trace.id, hit.event)
            snippets.append(searching.snippet_json(hit) | ending_json(ending))
            lines += hit_lines(hit, ending)
        results.append(trace_json(trace) | {"score": scores.get(trace.id, 0.0), "snippets": snippets})
    return _Found(results, lines, len(ids), partial)


def _find_events(index: Index, query: str, selection: Selection, types: frozenset[str], size: int) -> _Found:
    scores = searching.ranked(index, query, selection)
    remaining = searching.matching_events(index, query, [*scores, *index.ids(selection)], types)
    hits = list(islice(remaining, size))
    traces = {each.id: trace_json(each) for each in index.traces(list({hit.trace_id for hit in hits}))}
    results = []
    for hit in hits:
        event = event_json(hit.trace_id, hit.event) | ending_json(ending_in(index, hit.trace_id, hit.event))
        score = scores.get(hit.trace_id, 0.0)
        results.append({"trace": traces[hit.trace_id], "event": event, "snippet": hit.snippet, "score": score})
    lines = [row(hit.trace_id, f"#{hit.event.number}", hit.event.type, hit.snippet) for hit in hits]
    return _Found(results, lines, len(hits) + sum(1 for _ in remaining))


search.context_settings["ignore_unknown_options"] = True


@command("show", traces=True)
@click.argument("trace_id")
@click.option("--limit", default=100, show_default=True, help="Most events to print.")
@click.option("--offset", default=1, help="The first event to print, from 1.")
@click.option("--around-event", default=0, help="Print the events around this number instead.")
@click.option("--before", type=click.IntRange(0, 2000), default=3, help="Events before --around-event.")
@click.option("--after", type=click.IntRange(0, 2000), default=3, help="Events after --around-event.")
@_types
@click.option(
    "--status", "statuses", multiple=True, callback=_statuses, help="Only calls that ended so: failed,denied."
)
@click.option("--full", is_flag=True, help="Do not shorten long texts. The event of --around-event never is.")
@click.option("--brief", is_flag=True, help="Prompts, failures with what followed and the ending, in 6,000 tokens.")
def show(
    app: App,
    trace_id: str,
    limit: int,
    offset: int,
    around_event: int,
    before: int,
    after: int,
    types: frozenset[str],
    statuses: frozenset[str],
    full: bool,
    brief: bool,
) -> None:
    """Print a session's events."""
    if brief:
        if around_event or types or offset != 1:
            raise click.UsageError("--brief chooses the events itself; of the other filters it takes only --status")
        _show_brief(app, trace_id, statuses)
        return
    size, keep = _size(limit), with_status(statuses) if statuses else None
    with app.fresh_index() as index:
        trace = index.find(trace_id)
        if around_event:
            window = windows.window_around(index, trace.id, trace.event_count, types, around_event, before, after, keep)
        else:
            offset = min(max(offset, 1), trace.event_count + 1)
            window = windows.window(index, trace.id, trace.event_count, types, offset, size, keep)
        children = index.children(trace.id)
        ended = [(event, ending_in(index, trace.id, event)) for event in window.events]
    shown = {"total_events": window.total, "returned_events": len(window.events), "offset": window.offset}
    data = {
        "trace": trace_json(trace) | present(child_trace_ids=children),
        "events": [event_json(trace.id, event) | ending_json(ending) for event, ending in ended],
        "range": shown | ({"around_event": around_event} if around_event else {"limit": size}),
    }
    lines = [row(trace.id, trace.title)]
    for event, ending in ended:
        lines += event_lines(event, ending, trace.info.cwd, whole=full or event.number == around_event)
    app.emit(data, lines)
    if not app.as_json and not around_event and (following := window.offset + len(window.events)) <= window.total:
        note(f"{window.total - following + 1:,} more events; continue with --offset {following}.")


def _show_brief(app: App, trace_id: str, statuses: frozenset[str]) -> None:
    from beacon_core.memory.distilling.brief import brief

    with app.fresh_index() as index:
        trace = index.find(trace_id)
        lines, shown = brief(trace, index.events(trace.id), statuses)
        children = index.children(trace.id)
    facts = (
        trace.started_at[:10],
        count(trace.event_count, "event"),
        count(len(children), "subagent") * bool(children),
    )
    data = {
        "trace": trace_json(trace) | present(child_trace_ids=children[:20]),
        "brief": lines,
        "range": {"total_events": trace.event_count, "returned_events": shown},
    }
    app.emit(data, [row(trace.id, ", ".join(filter(None, facts))), *lines])
