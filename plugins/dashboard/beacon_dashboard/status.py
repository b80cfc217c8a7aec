"""The first page: what needs attention."""

import shlex

from starlette.requests import Request

from beacon_core.browse import Browser
from beacon_dashboard import query
from beacon_dashboard.query import Json

_DRAFTS = 5


def status_page(browser: Browser, request: Request) -> Json:
    """Status is of one project. With several and none chosen, the page lists them."""
    page = query.listing(browser, request)
    project = page["projects"][0] if len(page["projects"]) == 1 else page["project"]
    project_id = page["project_id"]
    todo = browser.status(project["id"])["todo"] if project else []
    return page | {
        "subject": project,
        "todo": [each | {"arguments": shlex.split(each["command"])[1:]} for each in todo],
        "drafts": browser.lessons(project_id=project_id, state="candidate", limit=_DRAFTS),
        "patterns": browser.patterns(project_id=project_id, limit=0),
        "scored": browser.evaluations(project_id=project_id, limit=0),
    }
