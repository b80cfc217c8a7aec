"""The Memory page."""

from functools import partial

from starlette.requests import Request

from beacon_core.browse import KINDS, STATES, Browser
from beacon_dashboard import query
from beacon_dashboard.query import Json

_STATES = (*STATES, "stale")
_GLIMPSE = 4
"""How many rows are shown of a list that has a page of its own."""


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
