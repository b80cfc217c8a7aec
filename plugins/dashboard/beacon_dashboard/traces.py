"""The list of traces, and one trace's timeline."""

import json
from bisect import bisect_left, bisect_right
from functools import partial
from typing import get_args

from starlette.requests import Request

from beacon_core import EventType, NotFoundError
from beacon_core.browse import Browser
from beacon_dashboard import query, wording
from beacon_dashboard.links import trace_path
from beacon_dashboard.query import Json

EVENTS_PER_PAGE = 200
_TYPES = get_args(EventType)
_MARKS = ("failure", "change", "fix", "correction")


def traces_page(browser: Browser, request: Request) -> Json:
    harness = query.text(request, "harness")
    page = query.listing(browser, request, harness=harness)
    fetch = partial(browser.traces, query=page["q"], project_id=page["project_id"], harness=harness)
    return page | query.paged(query.number(request, "page", 1), query.limit(request, 20 if page["q"] else 50), fetch)


def trace_page(browser: Browser, request: Request) -> Json:
    """Filters hide the other events, unless `event` or `view=all` asks to see the matches in their place.

    `q`, the query of the list that led here, only ever highlights, and any filter takes its place.
    """
    target = query.number(request, "event", 0)
    event_type, mark = query.choice(request, "type", _TYPES), query.choice(request, "mark", _MARKS)
    filters = query.given(find=query.text(request, "find"), type=event_type, mark=mark)
    words = filters.get("find", "") if filters else query.text(request, "q")
    narrowed = bool(filters) and not target and not query.choice(request, "view", ["all"])
    fetch = partial(
        browser.trace, request.path_params["id"], query=words, event_type=event_type, mark=mark, only_matches=narrowed
    )
    page = (target - 1) // EVENTS_PER_PAGE + 1 if target else query.number(request, "page", 1)
    found = query.paged(page, EVENTS_PER_PAGE, fetch)
    trace = found["trace"]
    if target > trace["event_count"]:
        raise NotFoundError(f"This trace has no event {target}; it ends at {trace['event_count']}.")
    matches = set(found.get("matches", ()))
    rows = [_row(each) | {"matches": each["number"] in matches} for each in found["events"]]
    return (
        found
        | browser.trace_context(trace["id"])
        | _neighbours(found.get("matches", []), target)
        | {"events": _with_days(rows), "path": trace_path(trace["id"])}
        | {"target": target, "filters": filters, "words": words, "narrowed": narrowed, "types": _TYPES, "marks": _MARKS}
        | {"carried": filters or query.given(q=words)}
    )


def _neighbours(matches: list[int], target: int) -> Json:
    """The matches on either side of the event, and its own place among them."""
    earlier, later = matches[: bisect_left(matches, target)], matches[bisect_right(matches, target) :]
    return {
        "previous_match": earlier[-1] if earlier else 0,
        "next_match": later[0] if later else 0,
        "match_place": len(earlier) + 1 if target in matches else 0,
    }


def _with_days(rows: list[Json]) -> list[Json]:
    """The first row of each date gains it as `day`."""
    latest = ""
    for row in rows:
        if (day := wording.moment(row["timestamp"], "%A, %Y-%m-%d")) and day != latest:
            row["day"] = latest = day
    return rows


def _row(event: Json) -> Json:
    """Every type of event in one shape: a `line` of code, `prose`, and named `blocks` that fold away."""
    call = event.get("command") or event.get("file") or event.get("tool") or {}
    arguments = call.get("arguments", "")
    blocks = {
        "Arguments": arguments if isinstance(arguments, str) else json.dumps(arguments, indent=2, ensure_ascii=False),
        "Diff": call.get("diff", {}).get("text"),
        "Output": call.get("output", {}).get("text") or call.get("result") or call.get("error"),
    }
    return event | {
        "line": call.get("command") or (call["path"] if "file" in event else event["title"] if call else ""),
        "prose": event.get("content", {}).get("text", ""),
        "status": call.get("status", ""),
        "exit_code": call.get("exit_code"),
        "folder": call.get("cwd", ""),
        "escalated": call.get("escalated", False),
        "operation": call.get("operation", ""),
        "blocks": {name: text for name, text in blocks.items() if text},
    }
