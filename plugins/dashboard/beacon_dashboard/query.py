"""Reading a request's parameters, and paging."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from starlette.requests import Request

from beacon_core import BeaconError
from beacon_core.browse import Browser

Json: TypeAlias = dict[str, Any]
MOST_ROWS = 500


class QueryError(BeaconError):
    """A parameter makes no sense."""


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


def project_filter(browser: Browser, request: Request) -> Json:
    """With no parameter, the working directory's project if Beacon knows it. A blank one means every project."""
    projects = browser.projects()
    if wanted := text(request, "project_id") or text(request, "project"):
        chosen = browser.find_project(wanted)
    elif request.query_params.keys() & {"project_id", "project"}:
        chosen = ""
    else:
        chosen = next((each["id"] for each in projects if each["current"]), "")
    return {
        "projects": projects,
        "project_id": chosen,
        "project": next((each for each in projects if each["id"] == chosen), None),
    }


def carried(request: Request, project_id: str, filters: Mapping[str, str]) -> dict[str, str]:
    """The parameters that a link to another page of the same list keeps."""
    given = {**filters, "limit": text(request, "limit")}
    return {"project_id": project_id} | {name: value for name, value in given.items() if value}
