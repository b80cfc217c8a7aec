"""The list of evaluations."""

from functools import partial

from starlette.requests import Request

from beacon_core.browse import Browser
from beacon_dashboard import query
from beacon_dashboard.query import Json

_OUTCOMES = {"passed": True, "not_promoted": False}


def evaluations_page(browser: Browser, request: Request) -> Json:
    outcome = query.choice(request, "outcome", _OUTCOMES)
    page = query.listing(browser, request, outcome=outcome)
    fetch = partial(browser.evaluations, query=page["q"], project_id=page["project_id"], passed=_OUTCOMES.get(outcome))
    found = query.paged(query.number(request, "page", 1), query.limit(request, 25), fetch)
    return page | found | {"outcomes": list(_OUTCOMES)}
