"""The list of traces, and one trace's timeline."""

import json

from starlette.requests import Request

from beacon_core import NotFoundError
from beacon_core.browse import Browser
from beacon_dashboard import query
from beacon_dashboard.query import Json, Pager

EVENTS_PER_PAGE = 200


def traces_page(browser: Browser, request: Request) -> Json:
    filters = {"q": query.text(request, "q"), "harness": query.text(request, "harness")}
    scope = query.project_filter(browser, request)
    page, size = query.number(request, "page", 1), query.limit(request, 50)

    def fetch(offset: int) -> Json:
        return browser.traces(
            query=filters["q"], project_id=scope["project_id"], harness=filters["harness"], offset=offset, limit=size
        )

    found = fetch((page - 1) * size)
    pager = Pager(page, size, found["total_matched"])
    if pager.page != page:
        found = fetch(pager.start)
    carried = query.carried(request, scope["project_id"], filters)
    return scope | found | {"filters": filters, "carried": carried, "pager": pager}


def trace_page(browser: Browser, request: Request) -> Json:
    """`event` picks the page that holds that event."""
    target = query.number(request, "event", 0)
    page = (target - 1) // EVENTS_PER_PAGE + 1 if target else query.number(request, "page", 1)

    def fetch(offset: int) -> Json:
        return browser.trace(request.path_params["id"], offset=offset, limit=EVENTS_PER_PAGE)

    found = fetch((page - 1) * EVENTS_PER_PAGE)
    pager = Pager(page, EVENTS_PER_PAGE, found["trace"]["event_count"])
    if target > pager.total:
        raise NotFoundError(f"This trace has no event {target}; it ends at {pager.total}.")
    if pager.page != page:
        found = fetch(pager.start)
    return {"trace": found["trace"], "events": list(map(_row, found["events"])), "pager": pager, "target": target}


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
        "operation": call.get("operation", ""),
        "blocks": {name: text for name, text in blocks.items() if text},
    }
