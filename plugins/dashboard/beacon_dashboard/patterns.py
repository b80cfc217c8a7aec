"""What recurs in a project, and the page of one pattern or suggestion."""

from functools import partial

from starlette.requests import Request

from beacon_core.browse import PATTERN_STATES, Browser
from beacon_dashboard import query
from beacon_dashboard.query import Json


def patterns_page(browser: Browser, request: Request) -> Json:
    state, kind = query.choice(request, "state", PATTERN_STATES), query.text(request, "kind")
    page = query.listing(browser, request, state=state, kind=kind)
    fetch = partial(browser.patterns, query=page["q"], project_id=page["project_id"], state=state, kind=kind)
    page |= query.paged(query.number(request, "page", 1), query.limit(request, 25), fetch)
    project = page["projects"][0] if len(page["projects"]) == 1 else page["project"]
    return page | {"audit": browser.audit(project["id"]) if project else None}


def pattern_page(browser: Browser, request: Request) -> Json:
    return _page(browser, request, request.path_params["id"])


def suggestion_page(browser: Browser, request: Request) -> Json:
    wanted = "suggestion_" + request.path_params["id"].removeprefix("suggestion_")
    return _page(browser, request, wanted) | {"as_suggestion": True}


def _page(browser: Browser, request: Request, wanted: str) -> Json:
    page, size = query.number(request, "page", 1), query.limit(request, 20)
    found = query.paged(page, size, partial(browser.pattern, wanted), lambda each: each["pattern"]["occurrences"])
    pattern = found["pattern"]
    audited = browser.audit(pattern["project"]["id"])["findings"] if pattern["project"]["id"] else []
    return found | {
        "findings": [each for each in audited if each.get("pattern_id") == pattern["id"]],
        "filters": query.given(limit=query.text(request, "limit")),
    }
