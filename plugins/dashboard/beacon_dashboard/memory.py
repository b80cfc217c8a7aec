"""The Memory page."""

from collections import Counter

from starlette.requests import Request

from beacon_core.browse import KINDS, STATES, Browser
from beacon_dashboard import query
from beacon_dashboard.query import Json, Pager


def memory_page(browser: Browser, request: Request) -> Json:
    filters = {
        "q": query.text(request, "q"),
        "state": query.choice(request, "state", STATES),
        "kind": query.choice(request, "kind", KINDS),
    }
    scope = query.project_filter(browser, request)
    overview = browser.overview(scope["project_id"])
    lessons = _lessons(overview)
    shown = [each for each in lessons if filters["state"] in ("", each["state"]) and _matches(each, filters)]
    pager = Pager(query.number(request, "page", 1), query.limit(request, 25), len(shown))
    return scope | {
        "overview": overview,
        "counts": Counter(each["state"] for each in lessons),
        "lessons": shown[pager.start : pager.end],
        "suggestions": [each for each in overview["suggestions"] if _matches(each, filters)],
        "stale": [each for each in overview["memories"] if "stale" in each],
        "names": {each["id"]: each["name"] for each in scope["projects"]},
        "filters": filters,
        "carried": query.carried(request, scope["project_id"], filters),
        "pager": pager,
        "states": STATES,
        "kinds": KINDS,
    }


def _lessons(overview: Json) -> list[Json]:
    """One row a lesson, by state and then newest first. An approved one has its memory's wording."""
    approved = [each | {"state": "approved"} for each in overview["memories"]]
    others = [each for each in overview["candidates"] if each["state"] != "approved"]
    return approved + sorted(others, key=lambda each: STATES.index(each["state"]))


def _matches(lesson: Json, filters: dict[str, str]) -> bool:
    parts = (lesson["id"], lesson["title"], lesson["body"], lesson.get("applicability", ""), *lesson.get("tags", ()))
    text = "\n".join(parts).casefold()
    return filters["kind"] in ("", lesson["kind"]) and all(word in text for word in filters["q"].casefold().split())
