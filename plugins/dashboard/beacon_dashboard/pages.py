"""What each page shows, but for those of traces."""

import shlex
from functools import partial

from starlette.requests import Request

from beacon_core.browse import KINDS, PATTERN_STATES, STATES, Browser
from beacon_dashboard import query
from beacon_dashboard.changes import with_changes
from beacon_dashboard.chart import chart
from beacon_dashboard.query import Json

_STATES = (*STATES, "stale")
_GLIMPSE = 4
"""How many rows are shown of a list that has a page of its own."""
_OUTCOMES = {"passed": True, "not_promoted": False}


def status_page(browser: Browser, request: Request) -> Json:
    """Status is of one project. With several and none chosen, the page lists them."""
    page = query.listing(browser, request)
    project = _sole_project(page)
    project_id = page["project_id"]
    todo = browser.status(project["id"])["todo"] if project else []
    return page | {
        "subject": project,
        "todo": [each | {"arguments": shlex.split(each["command"])[1:]} for each in todo],
        "drafts": browser.lessons(project_id=project_id, state="candidate", limit=_GLIMPSE),
        "patterns": browser.patterns(project_id=project_id, limit=0),
        "scored": browser.evaluations(project_id=project_id, limit=0),
    }


def memory_page(browser: Browser, request: Request) -> Json:
    state, kind = query.choice(request, "state", _STATES), query.choice(request, "kind", KINDS)
    page = query.listing(browser, request, state=state, kind=kind)
    words, project_id = page["q"], page["project_id"]
    fetch = partial(browser.lessons, query=words, project_id=project_id, state=state, kind=kind)
    page |= query.paged(query.number(request, "page", 1), query.limit(request, 25), fetch)
    warns = page["counts"]["stale"] and state != "stale"
    return page | {
        "stale": browser.lessons(project_id=project_id, state="stale", limit=_GLIMPSE)["lessons"] if warns else [],
        "waiting": browser.patterns(query=words, project_id=project_id, state="suggested", limit=_GLIMPSE),
        "scored": browser.evaluations(query=words, project_id=project_id, limit=_GLIMPSE),
        "states": _STATES,
        "kinds": KINDS,
    }


def lesson_page(browser: Browser, request: Request) -> Json:
    found = browser.lesson(request.path_params["id"])
    candidate, impact = found["candidate"], found.get("impact", {})
    return found | {
        "lesson": found.get("memory", candidate),
        "history": with_changes(candidate.get("history", [])),
        "chart": chart(found["sessions"], impact["approved_at"]) if "before" in impact else None,
    }


def patterns_page(browser: Browser, request: Request) -> Json:
    state, kind = query.choice(request, "state", PATTERN_STATES), query.text(request, "kind")
    page = query.listing(browser, request, state=state, kind=kind)
    fetch = partial(browser.patterns, query=page["q"], project_id=page["project_id"], state=state, kind=kind)
    page |= query.paged(query.number(request, "page", 1), query.limit(request, 25), fetch)
    project = _sole_project(page)
    return page | {"audit": browser.audit(project["id"]) if project else None}


def pattern_page(browser: Browser, request: Request) -> Json:
    return _pattern(browser, request, request.path_params["id"])


def suggestion_page(browser: Browser, request: Request) -> Json:
    wanted = "suggestion_" + request.path_params["id"].removeprefix("suggestion_")
    return _pattern(browser, request, wanted) | {"as_suggestion": True}


def _sole_project(page: Json) -> Json | None:
    """Return the chosen project, or the only one that there is."""
    project: Json | None = page["projects"][0] if len(page["projects"]) == 1 else page["project"]
    return project


def _pattern(browser: Browser, request: Request, wanted: str) -> Json:
    page, size = query.number(request, "page", 1), query.limit(request, 20)
    found = query.paged(page, size, partial(browser.pattern, wanted), lambda each: each["pattern"]["occurrences"])
    pattern = found["pattern"]
    audited = browser.audit(pattern["project"]["id"])["findings"] if pattern["project"]["id"] else []
    return found | {
        "findings": [each for each in audited if each.get("pattern_id") == pattern["id"]],
        "filters": query.given(limit=query.text(request, "limit")),
    }


def evaluations_page(browser: Browser, request: Request) -> Json:
    outcome = query.choice(request, "outcome", _OUTCOMES)
    page = query.listing(browser, request, outcome=outcome)
    fetch = partial(browser.evaluations, query=page["q"], project_id=page["project_id"], passed=_OUTCOMES.get(outcome))
    found = query.paged(query.number(request, "page", 1), query.limit(request, 25), fetch)
    return page | found | {"outcomes": list(_OUTCOMES)}
