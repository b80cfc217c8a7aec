"""The page of one memory or candidate."""

from starlette.requests import Request

from beacon_core.browse import Browser
from beacon_dashboard.changes import with_changes
from beacon_dashboard.chart import chart
from beacon_dashboard.query import Json


def lesson_page(browser: Browser, request: Request) -> Json:
    found = browser.lesson(request.path_params["id"])
    candidate, impact = found["candidate"], found.get("impact", {})
    return found | {
        "lesson": found.get("memory", candidate),
        "history": with_changes(candidate.get("history", [])),
        "chart": chart(found["sessions"], impact["approved_at"]) if "before" in impact else None,
    }
