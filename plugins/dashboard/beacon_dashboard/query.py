"""Reading a request's parameters, and paging."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeAlias

from starlette.requests import Request

from beacon_core import BeaconError, NotFoundError
from beacon_core.browse import Browser
from beacon_dashboard.links import Links

Json: TypeAlias = dict[str, Any]
MOST_ROWS = 500
_PROJECT = ("project_id", "project")
_MATCHED = itemgetter("total_matched")


class QueryError(BeaconError):
    """A parameter makes no sense."""


class UnknownProjectError(NotFoundError):
    """Unlike any other choice, this one must not be carried on to the next page."""


@dataclass(frozen=True)
class Pager:
    wanted: int
    size: int
    total: int

    @property
    def pages(self) -> int:
        return max(-(-self.total // self.size), 1)

    @property
    def page(self) -> int:
        return min(self.wanted, self.pages)

    @property
    def start(self) -> int:
        return (self.page - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)


def text(request: Request, name: str) -> str:
    return request.query_params.get(name, "").strip()


def number(request: Request, name: str, default: int) -> int:
    if not (given := text(request, name)):
        return default
    if not (given.isascii() and given.isdigit() and len(given) < 10 and int(given)):
        raise QueryError(f"`{name}` must be a whole number from 1 to 999,999,999.")
    return int(given)


def limit(request: Request, default: int) -> int:
    return min(number(request, "limit", default), MOST_ROWS)


def choice(request: Request, name: str, choices: Collection[str]) -> str:
    if (given := text(request, name)) and given not in choices:
        raise QueryError(f"`{name}` must be one of {', '.join(choices)}.")
    return given


def paged(page: int, size: int, fetch: Callable[..., Json], total: Callable[[Json], int] = _MATCHED) -> Json:
    """What `fetch` gives for this page, or for the last if there are fewer, with its `pager`."""
    found = fetch(offset=(page - 1) * size, limit=size)
    pager = Pager(page, size, total(found))
    return (found if pager.page == page else fetch(offset=pager.start, limit=size)) | {"pager": pager}


def links(request: Request) -> Links:
    """A blank project is kept too: it means every project, whatever the working directory."""
    return Links({name: text(request, name) for name in _PROJECT if name in request.query_params})


def listing(browser: Browser, request: Request, **filters: str) -> Json:
    """What every list starts from. With no project named, it is of the working directory's, if Beacon knows that."""
    projects = browser.projects()
    if wanted := text(request, "project_id") or text(request, "project"):
        chosen = wanted if any(each["id"] == wanted for each in projects) else _find_project(browser, wanted)
    elif request.query_params.keys() & _PROJECT:
        chosen = ""
    else:
        chosen = next((each["id"] for each in projects if each["current"]), "")
    kept = {"project_id": chosen} if chosen or request.query_params.keys() & _PROJECT else {}
    return {
        "projects": projects,
        "project_id": chosen,
        "project": next((each for each in projects if each["id"] == chosen), None),
        "labels": {} if chosen or len(projects) < 2 else {each["id"]: each["label"] for each in projects},
        "q": text(request, "q"),
        "links": Links(kept),
        "filters": given(**filters, q=text(request, "q"), limit=text(request, "limit")),
    }


def _find_project(browser: Browser, wanted: str) -> str:
    try:
        return browser.find_project(wanted)
    except NotFoundError as error:
        raise UnknownProjectError(str(error)) from None


def given(**parameters: str) -> dict[str, str]:
    return {name: value for name, value in parameters.items() if value}
